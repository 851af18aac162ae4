#include "comm/teams.h"

#include "base/slices.h"

/* Fills in the rest from `team_of`. */
static tutti_status seat_workers(tt_teams *teams, size_t workers, tt_arena *arena) {
    teams->seat_of = TT_ARENA_NEW(arena, size_t, workers);
    teams->members = TT_ARENA_NEW(arena, size_t, workers);
    teams->starts = TT_ARENA_NEW(arena, size_t, workers + 1);
    if (!teams->seat_of || !teams->members || !teams->starts) return TT_NO_MEMORY();
    for (size_t worker = 0; worker < workers; worker++) {
        teams->seat_of[worker] = teams->starts[teams->team_of[worker] + 1]++;
        teams->count = tt_max(teams->count, teams->team_of[worker] + 1);
    }
    teams->smallest = workers;
    for (size_t team = 0; team < teams->count; team++) {
        teams->smallest = tt_min(teams->smallest, teams->starts[team + 1]);
        teams->largest = tt_max(teams->largest, teams->starts[team + 1]);
        teams->starts[team + 1] += teams->starts[team];
    }
    for (size_t worker = 0; worker < workers; worker++)
        teams->members[teams->starts[teams->team_of[worker]] + teams->seat_of[worker]] = worker;
    return TUTTI_OK;
}

static bool share_a_host(const size_t *host_of, tt_range workers) {
    for (size_t worker = workers.begin; worker < workers.end; worker++)
        if (host_of[worker] != host_of[workers.begin]) return false;
    return true;
}

/* Numbers the teams from `next` on, and returns the number after the last. */
static size_t find_subtrees(const size_t *host_of, tt_range workers, size_t next, size_t *team_of) {
    if (share_a_host(host_of, workers)) {
        for (size_t worker = workers.begin; worker < workers.end; worker++)
            team_of[worker] = next;
        return next + 1;
    }
    size_t middle = tt_tree_middle(workers);
    next = find_subtrees(host_of, (tt_range){workers.begin, middle}, next, team_of);
    return find_subtrees(host_of, (tt_range){middle, workers.end}, next, team_of);
}

tutti_status tt_placement_make(const size_t *host_of, size_t workers, tt_arena *arena,
                               tt_placement *p) {
    tt_range all = {0, workers};
    p->alone = (tt_teams){.team_of = TT_ARENA_NEW(arena, size_t, workers), .are_subtrees = true};
    if (!p->alone.team_of) return TT_NO_MEMORY();
    for (size_t worker = 0; worker < workers; worker++)
        p->alone.team_of[worker] = worker;
    TT_TRY(seat_workers(&p->alone, workers, arena));
    p->hosts = p->subtrees = p->alone;
    if (share_a_host(host_of, all)) return TUTTI_OK;

    p->hosts = (tt_teams){.team_of = tt_arena_copy(arena, host_of, workers, sizeof *host_of)};
    p->subtrees = (tt_teams){.team_of = TT_ARENA_NEW(arena, size_t, workers), .are_subtrees = true};
    if (!p->hosts.team_of || !p->subtrees.team_of) return TT_NO_MEMORY();
    find_subtrees(host_of, all, 0, p->subtrees.team_of);
    TT_TRY(seat_workers(&p->hosts, workers, arena));
    return seat_workers(&p->subtrees, workers, arena);
}

size_t tt_teams_middle(const tt_teams *teams, tt_range run) {
    if (!teams->are_subtrees) return tt_tree_middle(run);
    tt_range workers = {teams->starts[run.begin], teams->starts[run.end]};
    return teams->team_of[tt_tree_middle(workers)];
}
