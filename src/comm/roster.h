/* Where the workers sit, and so how many cores each should use. */
#ifndef TUTTI_COMM_ROSTER_H
#define TUTTI_COMM_ROSTER_H

#include "base/arena.h"
#include "comm/cores.h"
#include "comm/health/watch.h"

typedef struct tt_seat {
    uint64_t build;
    char host[TT_HOST_SIZE];
    cpu_set_t cores;
    double quota;
} tt_seat;

void tt_seat_find(tt_seat *seat);

/* Fails unless all run the same build. */
TT_MUST_USE tutti_status tt_roster_check_builds(const tt_seat *seats, int workers);
/* Fills in the hosts, cores and threads of `info`, from the seats of all its workers. */
TT_MUST_USE tutti_status tt_roster_describe(const tt_seat *seats, tt_arena *arena,
                                            tutti_job_info *info);
/* How many of the workers before this one are on its host. */
int tt_roster_place_on_host(const tt_seat *seats, int rank);
/* Forms the teams, once `info` has the hosts. */
TT_MUST_USE tutti_status tt_roster_place(const tt_seat *seats, const tutti_job_info *info,
                                         tt_arena *arena, tt_placement *placement);

#endif
