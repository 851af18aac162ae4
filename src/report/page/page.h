/* The page of `tutti report`. */
#ifndef TUTTI_REPORT_PAGE_PAGE_H
#define TUTTI_REPORT_PAGE_PAGE_H

#include "base/error.h"

/* As tutti_report_write. */
TT_MUST_USE tutti_status tt_page_write(const char *const *paths, size_t n_paths, const char *path);

#endif
