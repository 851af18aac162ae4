/* Settings that change from epoch to epoch. */
#ifndef TUTTI_BASE_SCHEDULE_H
#define TUTTI_BASE_SCHEDULE_H

#include "base/arena.h"
#include "tutti/schedule.h"

/* `epoch` counts from 0. */
double tt_schedule_at(tutti_schedule schedule, uint64_t epoch, double otherwise);

/* Checks that every value is at least `least` and below `bound`, then points the schedule to a
 * copy of them. */
TT_MUST_USE tutti_status tt_schedule_adopt(tutti_schedule *schedule, tt_arena *arena,
                                           const char *what, double least, double bound);
TT_MUST_USE tutti_status tt_check_range(double value, const char *what, double least, double bound);

#endif
