/* A setting that changes from epoch to epoch. */
#ifndef TUTTI_SCHEDULE_H
#define TUTTI_SCHEDULE_H

#include "tutti/status.h"

/* A value for each epoch. The last holds from then on; with none, the default holds. */
typedef struct tutti_schedule {
    const double *values;
    size_t count;
} tutti_schedule;

#endif
