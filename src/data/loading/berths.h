/* Memory for chunks: berths of one size, which are reused and never given back. So the window's
 * memory neither fragments nor faults in again, and it can lie on huge pages, which halves the time
 * of copying rows from random places. */
#ifndef TUTTI_DATA_LOADING_BERTHS_H
#define TUTTI_DATA_LOADING_BERTHS_H

#include "base/array.h"

/* Set the first two members, and zero the rest. */
typedef struct tt_berths {
    size_t size, most; /* of one in bytes, and how many can ever be in use */
    TT_ARRAY(char *) blocks;
    char *unused; /* in the newest block */
    size_t n_unused;
    void *last_given; /* each free one starts with a pointer to the next */
} tt_berths;

/* NULL if memory runs out. */
void *tt_berth_take(tt_berths *berths);
void tt_berth_give(tt_berths *berths, void *berth);
void tt_berths_free(tt_berths *berths);

#endif
