/* The argument checks that the public functions share. */
#ifndef TUTTI_API_CHECK_H
#define TUTTI_API_CHECK_H

#include "base/error.h"
#include "tutti/array.h"
#include "tutti/job.h"

#define TT_REQUIRE(condition)                                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return TT_FAIL(TUTTI_ERR_USAGE, "%s: bad argument; it needs %s", __func__,             \
                           #condition);                                                            \
    } while (0)

/* Whether there are so many, and none is NULL. */
bool tt_are_texts(const char *const *texts, size_t count);

bool tt_job_is_open(const tutti_job *job);
TT_MUST_USE tutti_status tt_check_job(const tutti_job *job);
/* As tutti_job_open, but joins no launcher's job. */
TT_MUST_USE tutti_status tt_job_open_alone(tutti_job **job);

/* Whether its pointers, types and sizes can be followed at all. */
TT_MUST_USE tutti_status tt_check_batch(const tutti_batch *batch);

#endif
