/* A copy reads its source when it runs, not when it is queued. */
#include "machine.h"

using namespace standin;

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
    locked here;
    if (width == 0 || height == 0) return fault;
    STANDIN_REQUIRE(width <= to_pitch && width <= from_pitch, "a copy is wider than its pitch");
    STANDIN_REQUIRE(height == 1 || (to_pitch <= INT32_MAX && from_pitch <= INT32_MAX),
                    "a copy's pitch is too large");
    bool is_up = kind == cudaMemcpyHostToDevice, is_down = kind == cudaMemcpyDeviceToHost;
    (is_down ? require_pinned_memory : require_device_memory)(to, (height - 1) * to_pitch + width,
                                                              "a copy's target");
    (is_up ? require_pinned_memory : require_device_memory)(from, (height - 1) * from_pitch + width,
                                                            "a copy's source");
    return submit(stream, [=] {
        standin_counts &c = tutti_standin_counts;
        if (is_up) c.uploads++, c.bytes_up += width * height;
        if (is_down) c.downloads++, c.bytes_down += width * height;
        for (size_t row = 0; row < height; row++)
            memcpy(static_cast<char *>(to) + row * to_pitch,
                   static_cast<const char *>(from) + row * from_pitch, width);
        return true;
    });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    locked here;
    require_device_memory(memory, bytes, "what is to be set");
    return submit(stream, [=] { return memset(memory, value, bytes) != nullptr; });
}
