/* Device memory is one range of addresses, none of which is used twice, so a stale pointer is
 * always recognised. */
#include <cstdlib>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"

namespace standin {
namespace {

constexpr size_t RANGE = 1ULL << 38, ALIGNMENT = 256, GUARD = 1024;
constexpr size_t MOST_POISON = 1 << 20; /* every page that is touched slows each wait down */
constexpr int POISON = 0xFF, HOST = -1;

struct allocation {
    size_t bytes;
    int device;
};

/* Never destroyed: the library may free memory while the process exits. */
auto &allocations = *new std::map<uintptr_t, allocation>;
char *range;
size_t range_used;

size_t page_size() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

/* The pages of an allocation, which begin with one guard and end with the other. */
size_t extent(size_t bytes) {
    return (GUARD + bytes + GUARD + page_size() - 1) / page_size() * page_size();
}

const allocation *holder_of(uintptr_t address, size_t bytes) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return nullptr;
    auto &[first, found] = *--after;
    return address + bytes <= first + found.bytes ? &found : nullptr;
}

size_t bytes_left() {
    size_t left = setting("TUTTI_STANDIN_MEGABYTES", 4096) << 20;
    for (auto &[first, a] : allocations)
        if (a.device == current_device()) left -= std::min(left, a.bytes);
    return left;
}

bool is_poison(const char *begin, const char *end) {
    while (begin < end && *begin == static_cast<char>(POISON))
        begin++;
    return begin == end;
}

/* Freeing waits for the whole GPU. */
size_t give_up(void *memory, int device, const char *call) {
    forbid_in_capture(call);
    finish_all_streams();
    auto found = allocations.find(reinterpret_cast<uintptr_t>(memory));
    STANDIN_REQUIRE(found != allocations.end() && found->second.device == device,
                    "%s is given what is not its to free", call);
    size_t bytes = found->second.bytes;
    allocations.erase(found);
    return bytes;
}

} // namespace

void require_device_memory(const void *memory, size_t bytes, const char *what) {
    const allocation *a = holder_of(reinterpret_cast<uintptr_t>(memory), bytes);
    STANDIN_REQUIRE(a && a->device == current_device(),
                    "%s, of %zu bytes, is not within an allocation on this GPU", what, bytes);
}

void require_pinned_memory(const void *memory, size_t bytes, const char *what) {
    const allocation *a = holder_of(reinterpret_cast<uintptr_t>(memory), bytes);
    STANDIN_REQUIRE(a && a->device == HOST, "%s is not pinned, so the copy would wait", what);
}

void vet_argument(uint64_t word, int device) {
    if (word >> 32 == 0 || word >> 48 != 0) return;
    if (const allocation *a = holder_of(word, 0)) {
        STANDIN_REQUIRE(a->device == device || a->device == HOST,
                        "a kernel is given another GPU's memory");
        return;
    }
    STANDIN_REQUIRE(word - reinterpret_cast<uintptr_t>(range) >= RANGE,
                    "a kernel is given device memory that is not allocated");
    STANDIN_REQUIRE(msync(reinterpret_cast<void *>(word - word % page_size()), 1, MS_ASYNC) != 0,
                    "a kernel is given the host's memory");
}

/* Neighbours share one call. What has been freed stays out of reach. */
void expose_device_memory(bool is_exposed) {
    uintptr_t begin = 0, end = 0;
    auto protect = [&] {
        mprotect(reinterpret_cast<void *>(begin), end - begin,
                 is_exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
    };
    for (auto &[first, a] : allocations) {
        if (a.device == HOST) continue;
        if (first - GUARD != end) {
            if (end) protect();
            begin = first - GUARD;
        }
        end = first - GUARD + extent(a.bytes);
    }
    protect();
}

} // namespace standin

using namespace standin;

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    locked here;
    forbid_in_capture("cudaMalloc");
    static_assert(GUARD % ALIGNMENT == 0);
    if (fault) return fault;
    if (bytes > bytes_left()) return cudaErrorMemoryAllocation;
    if (!range)
        range = static_cast<char *>(
            mmap(nullptr, RANGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    STANDIN_REQUIRE(range != MAP_FAILED && range_used + extent(bytes) <= RANGE,
                    "it has run out of addresses");
    char *pages = range + range_used;
    range_used += extent(bytes);
    mprotect(pages, extent(bytes), PROT_READ | PROT_WRITE);
    size_t poisoned = std::min(bytes, MOST_POISON);
    memset(pages, POISON, GUARD + poisoned);
    memset(pages + GUARD + bytes, POISON, extent(bytes) - GUARD - bytes);
    mprotect(pages, extent(bytes), PROT_NONE);
    *memory = pages + GUARD;
    allocations[reinterpret_cast<uintptr_t>(*memory)] = {bytes, current_device()};
    tutti_standin_counts.allocations++;
    tutti_standin_counts.bytes_in_use += bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    locked here;
    if (!memory) return fault;
    size_t bytes = give_up(memory, current_device(), "cudaFree");
    char *pages = static_cast<char *>(memory) - GUARD;
    mprotect(pages, extent(bytes), PROT_READ);
    STANDIN_REQUIRE(is_poison(pages, pages + GUARD) &&
                        is_poison(pages + GUARD + bytes, pages + extent(bytes)),
                    "something wrote outside an allocation of %zu bytes", bytes);
    mprotect(pages, extent(bytes), PROT_NONE);
    madvise(pages, extent(bytes), MADV_DONTNEED);
    tutti_standin_counts.bytes_in_use -= bytes;
    return fault;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    locked here;
    forbid_in_capture("cudaMallocHost");
    if (fault) return fault;
    *memory = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
    if (!*memory) return cudaErrorMemoryAllocation;
    memset(*memory, POISON, std::min(bytes, MOST_POISON));
    allocations[reinterpret_cast<uintptr_t>(*memory)] = {bytes, HOST};
    tutti_standin_counts.allocations++;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    locked here;
    if (!memory) return fault;
    give_up(memory, HOST, "cudaFreeHost");
    free(memory);
    return fault;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    locked here;
    *available = bytes_left();
    *total = setting("TUTTI_STANDIN_MEGABYTES", 4096) << 20;
    return fault;
}
