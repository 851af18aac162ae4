/* The way from the library's C into the module. `entry<f>::call` is `f(gpu &, ...)` as a function
 * for the back end's table: any thread may call it, and no exception leaves it. */
#ifndef TUTTI_BACKEND_CUDA_ENTRY_CUH
#define TUTTI_BACKEND_CUDA_ENTRY_CUH

#include <new>
#include <type_traits>

#include "backend/cuda/gpu.cuh"

namespace tt {

class visit {
  public:
    gpu &g;

    explicit visit(const tt_device *device)
        : g(*static_cast<gpu *>(const_cast<tt_device *>(device))) {
        pthread_mutex_lock(&g.lock);
        check(g, cudaSetDevice(g.index), "select it");
        reuse_scratch(g);
    }
    visit(const visit &) = delete;
    ~visit() {
        pthread_mutex_unlock(&g.lock);
    }
};

template <auto function> struct entry;

template <class Result, class... Arguments, Result (*function)(gpu &, Arguments...)>
struct entry<function> {
    template <class Device> static Result call(Device *device, Arguments... arguments) {
        visit v(device);
        try {
            return function(v.g, arguments...);
        } catch (const std::bad_alloc &) {
            fail(v.g, TUTTI_ERR_MEMORY, "its host is out of memory");
            if constexpr (std::is_same_v<Result, tutti_status>) return status(v.g);
            return Result();
        }
    }
};

} // namespace tt

#endif
