/* The GPUs that there are, errors, and the counts. */
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unistd.h>
#include <vector>

#include "machine.h"

standin_counts tutti_standin_counts;

namespace standin {

cudaError_t fault = cudaSuccess;

static std::mutex lock;
static thread_local int selected = -1;

locked::locked() {
    lock.lock();
}

locked::~locked() {
    lock.unlock();
}

void pause_unlocked() {
    lock.unlock();
    usleep(100);
    lock.lock();
}

void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("the GPU's stand-in refuses: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

size_t setting(const char *name, size_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, nullptr, 10) : otherwise;
}

int current_device() {
    STANDIN_REQUIRE(selected >= 0, "this thread has not called cudaSetDevice");
    return selected;
}

/* As in CUDA, the list ends before the first entry that names no GPU. */
static std::vector<size_t> visible_gpus() {
    size_t count = setting("TUTTI_STANDIN_GPUS", 1);
    std::vector<size_t> visible;
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    while (!list && visible.size() < count)
        visible.push_back(visible.size());
    for (char *end = nullptr; list; list = *end == ',' ? end + 1 : nullptr) {
        size_t number = strtoull(list, &end, 10);
        if (end == list || number >= count) break;
        visible.push_back(number);
    }
    return visible;
}

static bool exists(int device) {
    return device >= 0 && static_cast<size_t>(device) < visible_gpus().size();
}

__attribute__((destructor)) static void write_counts() {
    const char *path = getenv("TUTTI_STANDIN_COUNTS");
    FILE *file = path ? fopen(path, "a") : nullptr;
    if (!file) return;
    const standin_counts &c = tutti_standin_counts;
    fprintf(file,
            "{\"launches\": %zu, \"graphs_made\": %zu, \"graph_launches\": %zu, \"kernels\": %zu, "
            "\"products\": %zu, \"uploads\": %zu, \"bytes_up\": %zu, \"downloads\": %zu, "
            "\"bytes_down\": %zu, \"waits\": %zu, \"allocations\": %zu, \"bytes_in_use\": %zu, "
            "\"sums\": %zu}\n",
            c.launches, c.graphs_made, c.graph_launches, c.kernels, c.products, c.uploads,
            c.bytes_up, c.downloads, c.bytes_down, c.waits, c.allocations, c.bytes_in_use, c.sums);
    fclose(file);
}

struct error_text {
    const char *name, *meaning;
};

static error_text text_of(cudaError_t error) {
    switch (error) {
    case cudaErrorMemoryAllocation: return {"cudaErrorMemoryAllocation", "out of memory"};
    case cudaErrorNoDevice: return {"cudaErrorNoDevice", "no CUDA-capable device is detected"};
    case cudaErrorInvalidDevice: return {"cudaErrorInvalidDevice", "invalid device ordinal"};
    case cudaErrorNotReady: return {"cudaErrorNotReady", "device not ready"};
    case cudaErrorIllegalAddress:
        return {"cudaErrorIllegalAddress", "an illegal memory access was encountered"};
    default: refuse("it never gave the error %d", error);
    }
}

} // namespace standin

using namespace standin;

const char *cudaGetErrorName(cudaError_t error) {
    return text_of(error).name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return text_of(error).meaning;
}

cudaError_t cudaGetLastError() {
    locked here;
    return fault;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = static_cast<int>(visible_gpus().size());
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    if (!exists(device)) return cudaErrorInvalidDevice;
    *properties = {"stand-in", {}, setting("TUTTI_STANDIN_MEGABYTES", 4096) << 20, 8, 0, 2};
    snprintf(properties->uuid.bytes, sizeof properties->uuid, "stand-in %zu",
             visible_gpus()[device]);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (device < 0 || (device != selected && !exists(device))) return cudaErrorInvalidDevice;
    selected = device;
    return cudaSuccess;
}
