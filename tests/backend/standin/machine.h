/* What the stand-in's parts share. One lock covers it all. */
#ifndef TUTTI_TESTS_STANDIN_MACHINE_H
#define TUTTI_TESTS_STANDIN_MACHINE_H

#include <functional>

#include "cuda_runtime.h"
#include "standin.h"

extern "C" __attribute__((visibility("default"))) standin_counts tutti_standin_counts;

#define STANDIN_REQUIRE(condition, ...) ((condition) ? (void)0 : standin::refuse(__VA_ARGS__))

namespace standin {

/* Every function of the runtime begins with one. */
struct locked {
    locked();
    locked(const locked &) = delete;
    ~locked();
};
/* Lets other threads and processes get on, in the middle of a call. */
void pause_unlocked();

size_t setting(const char *name, size_t otherwise);
int current_device();
/* What every call returns once a kernel has failed. */
extern cudaError_t fault;

/* Each refuses unless all the bytes lie in one live allocation of that kind. */
void require_device_memory(const void *memory, size_t bytes, const char *what);
void require_pinned_memory(const void *memory, size_t bytes, const char *what);
/* Refuses a word of a kernel's arguments if it is an address that the kernel may not use. */
void vet_argument(uint64_t word, int device);
/* Device memory can be touched only while queued work runs. */
void expose_device_memory(bool is_exposed);

/* Work returns false if it cannot finish yet, and is then called again. */
using work = std::function<bool()>;
cudaError_t submit(cudaStream_t stream, work w);
/* For launches, which are counted unless they are being captured. */
cudaError_t submit_launch(cudaStream_t stream, work w);
void finish_all_streams();
void forbid_in_capture(const char *call);

} // namespace standin

#endif
