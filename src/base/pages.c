#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/array.h"

void *tt_pages_alloc(size_t bytes) {
    size_t huge_bytes = bytes / TT_HUGE_PAGE * TT_HUGE_PAGE;
    size_t alignment = huge_bytes ? TT_HUGE_PAGE : TT_CACHE_LINE;
    void *memory = aligned_alloc(alignment, tt_round_up(bytes, alignment));
    if (memory && huge_bytes) madvise(memory, huge_bytes, MADV_HUGEPAGE);
    return memory;
}
