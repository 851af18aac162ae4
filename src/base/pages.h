/* Large buffers, on huge pages where the system has them. */
#ifndef TUTTI_BASE_PAGES_H
#define TUTTI_BASE_PAGES_H

#include <stddef.h>

enum { TT_CACHE_LINE = 64, TT_HUGE_PAGE = 2 * 1024 * 1024 };

/* Aligned to a cache line at least, and not zeroed; free() takes it back. Only whole huge pages
 * within `bytes` are asked for, so no more memory is used than with small ones. */
void *tt_pages_alloc(size_t bytes);

#endif
