/* A *team* is some workers on one host, which settle a matter among themselves before it crosses
 * the network. Its first worker is its *leader*. Where all share one host, each is a team alone. */
#ifndef TUTTI_COMM_TEAMS_H
#define TUTTI_COMM_TEAMS_H

#include "base/arena.h"
#include "base/array.h"

/* Teams are in the order of their leaders, and members in that of their ranks. */
typedef struct tt_teams {
    size_t count;
    size_t smallest, largest;  /* in workers */
    size_t *team_of, *seat_of; /* each worker's team, and its place in it */
    size_t *starts, *members;  /* team t is members[starts[t]] up to members[starts[t + 1]] */
    bool are_subtrees;         /* of the tree over all ranks, in base/slices.h */
} tt_teams;

/* The ways to form teams. */
typedef struct tt_placement {
    tt_teams alone, hosts;
    tt_teams subtrees; /* the largest that lie on one host */
} tt_placement;

/* `host_of` numbers the hosts from 0, in the order of their first workers. */
TT_MUST_USE tutti_status tt_placement_make(const size_t *host_of, size_t workers, tt_arena *arena,
                                           tt_placement *placement);

static inline size_t tt_team_size(const tt_teams *teams, size_t team) {
    return teams->starts[team + 1] - teams->starts[team];
}

static inline size_t tt_team_member(const tt_teams *teams, size_t team, size_t seat) {
    return teams->members[teams->starts[team] + seat];
}

static inline bool tt_are_mates(const tt_teams *teams, size_t a, size_t b) {
    return teams->team_of[a] == teams->team_of[b];
}

/* Where the tree of a sum divides a run of two or more teams. */
size_t tt_teams_middle(const tt_teams *teams, tt_range run);

#endif
