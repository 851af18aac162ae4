#include "base/schedule.h"

#include "base/array.h"

double tt_schedule_at(tutti_schedule schedule, uint64_t epoch, double otherwise) {
    return schedule.count ? schedule.values[tt_min(epoch, schedule.count - 1)] : otherwise;
}

tutti_status tt_check_range(double value, const char *what, double least, double bound) {
    if (value >= least && value < bound) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s is %g, but must be at least %g and below %g", what, value,
                   least, bound);
}

tutti_status tt_schedule_adopt(tutti_schedule *schedule, tt_arena *arena, const char *what,
                               double least, double bound) {
    if (schedule->count && !schedule->values)
        return TT_FAIL(TUTTI_ERR_USAGE, "the schedule of %s has no values", what);
    for (size_t i = 0; i < schedule->count; i++)
        TT_TRY(tt_check_range(schedule->values[i], what, least, bound));
    schedule->values = tt_arena_copy(arena, schedule->values, schedule->count, sizeof(double));
    return schedule->values ? TUTTI_OK : TT_NO_MEMORY();
}
