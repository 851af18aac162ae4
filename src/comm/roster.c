#include "comm/roster.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/build_id.h"

void tt_seat_find(tt_seat *seat) {
    seat->build = tt_build_id();
    tt_host_name(seat->host);
    tt_cores_allowed(&seat->cores);
    seat->quota = tt_cores_quota("");
}

tutti_status tt_roster_check_builds(const tt_seat *seats, int workers) {
    for (int worker = 1; worker < workers; worker++)
        if (seats[worker].build != seats[0].build)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "worker %d on %s runs another build of tutti than worker 0 on %s; copy "
                           "one build to all hosts",
                           worker, seats[worker].host, seats[0].host);
    return TUTTI_OK;
}

/* The workers on this one's host that may use `core`; with TT_NOBODY, all on that host. */
static int count_neighbours(const tt_seat *seats, const tutti_job_info *info, int core) {
    int count = 0;
    for (const tt_seat *seat = seats; seat < seats + info->workers; seat++)
        count += (core == TT_NOBODY || CPU_ISSET(core, &seat->cores)) &&
                 strcmp(seat->host, seats[info->rank].host) == 0;
    return count;
}

/* Each core is divided among the workers that may use it, and a quota among all on the host. */
static int fair_share(const tt_seat *seats, const tutti_job_info *info) {
    const tt_seat *mine = &seats[info->rank];
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &mine->cores)) share += 1.0 / count_neighbours(seats, info, core);
    share = fmin(share, mine->quota / count_neighbours(seats, info, TT_NOBODY));
    return (int)fmax(1, floor(share + 1e-6));
}

/* The host's number, or `n_hosts` if it is not listed. */
static size_t find_host(const tutti_job_info *info, const char *host) {
    size_t i = 0;
    while (i < info->n_hosts && strcmp(info->hosts[i], host) != 0)
        i++;
    return i;
}

tutti_status tt_roster_describe(const tt_seat *seats, tt_arena *arena, tutti_job_info *info) {
    const char **hosts = TT_ARENA_NEW(arena, const char *, (size_t)info->workers);
    if (!hosts) return TT_NO_MEMORY();
    info->hosts = hosts;
    info->n_hosts = 0;
    for (const tt_seat *seat = seats; seat < seats + info->workers; seat++) {
        if (find_host(info, seat->host) < info->n_hosts) continue;
        hosts[info->n_hosts] = tt_arena_string(arena, seat->host);
        if (!hosts[info->n_hosts++]) return TT_NO_MEMORY();
    }
    info->host_leader = 0;
    while (strcmp(seats[info->host_leader].host, seats[info->rank].host) != 0)
        info->host_leader++;
    info->cores = fair_share(seats, info);
    const char *chosen = getenv("OMP_NUM_THREADS");
    info->threads = chosen && *chosen ? omp_get_max_threads() : info->cores;
    return TUTTI_OK;
}

int tt_roster_place_on_host(const tt_seat *seats, int rank) {
    return count_neighbours(seats, &(tutti_job_info){rank, .workers = rank}, TT_NOBODY);
}

tutti_status tt_roster_place(const tt_seat *seats, const tutti_job_info *info, tt_arena *arena,
                             tt_placement *placement) {
    size_t workers = (size_t)info->workers, *host_of = TT_ARENA_NEW(arena, size_t, workers);
    if (!host_of) return TT_NO_MEMORY();
    for (size_t worker = 0; worker < workers; worker++)
        host_of[worker] = find_host(info, seats[worker].host);
    return tt_placement_make(host_of, workers, arena, placement);
}
