/* Scenarios for several real workers: `mpiexec -n WORKERS test_comm_workers SCENARIO`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"
#include "support/ranks.h"

/* Of very different sizes, so that another order of adding gives other bits. */
static double value_of(int worker, size_t i) {
    uint64_t key = (uint64_t)worker;
    return (tt_random_unit(key, i) - 0.5) * (double)(1U << tt_random(key + 100, i) % 20);
}

static float *make_floats(size_t count) {
    float *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)value_of(rank, i);
    return values;
}

/* Over `count` workers from `first` on, the larger half first. */
static double tree_sum(int first, int count, size_t i, bool in_floats) {
    int left = (count + 1) / 2;
    double sum = count == 1 ? value_of(first, i)
                            : tree_sum(first, left, i, in_floats) +
                                  tree_sum(first + left, count - left, i, in_floats);
    return in_floats ? (float)sum : sum;
}

static bool is_sum(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != tree_sum(0, workers, i, true)) return false;
    return true;
}

static tutti_status start_floats(float *values, size_t count, tt_ticket *ticket) {
    return tt_comm_start_sum(comm, TT_FOR_GRADIENTS, values, count, TT_COMM_FLOAT, ticket);
}

static void sum_floats(size_t count) {
    float *values = make_floats(count);
    tt_ticket ticket;
    OK(start_floats(values, count, &ticket));
    OK(tt_comm_wait(comm, ticket));
    CHECK(is_sum(values, count));
    free(values);
}

static void sum_doubles(size_t count) {
    double *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(rank, i);
    OK(tt_comm_sum(comm, TT_FOR_STATISTICS, values, count));
    for (size_t i = 0; i < count; i++)
        CHECK(values[i] == tree_sum(0, workers, i, false));
    free(values);
}

static void gather_and_broadcast(size_t size) {
    unsigned char *mine = allocate(size), *all = allocate(size * (size_t)workers);
    for (size_t i = 0; i < size; i++)
        mine[i] = (unsigned char)tt_random((uint64_t)rank, i);
    OK(tt_comm_gather(comm, TT_FOR_SETUP, mine, size, all));
    for (size_t i = 0; i < size * (size_t)workers; i++)
        CHECK(all[i] == (unsigned char)tt_random(i / size, i % size));
    OK(tt_comm_broadcast(comm, TT_FOR_SETUP, mine, size));
    CHECK(memcmp(mine, all, size) == 0);
    free(mine);
    free(all);
}

/* From nothing up to `longest`, which some pair of workers reaches. */
static tt_bytes make_message(int from, int to, size_t longest) {
    size_t size = longest * (size_t)((from + 2 * to) % 3) / 2;
    unsigned char *data = allocate(longest);
    for (size_t i = 0; i < size; i++)
        data[i] = (unsigned char)tt_random((uint64_t)from * 100 + (uint64_t)to, i);
    return (tt_bytes){data, size};
}

static void check_message(tt_bytes found, tt_bytes expected) {
    CHECK(found.size == expected.size && memcmp(found.data, expected.data, found.size) == 0);
    free(found.data);
    free(expected.data);
}

/* A mate's own messages count for nothing, so it is given none. */
static void send_messages(size_t longest) {
    const tt_teams *teams = tt_comm_teams(comm);
    int team = (int)teams->team_of[rank];
    bool leads = teams->seat_of[rank] == 0;
    tt_bytes *to = allocate(4 * teams->count * sizeof *to), *from = to + teams->count,
             *shared = from + teams->count, *known = shared + teams->count;
    for (int t = 0; t < (int)teams->count; t++) {
        bool is_mine = leads && t == team;
        to[t] = make_message(team, t, longest);
        from[t] = make_message(t, team, longest);
        known[t] = make_message(t, 2, longest);
        if (t != team && leads) memset(from[t].data, 0, longest);
        if (!is_mine) memset(known[t].data, 0, longest);
        shared[t] = is_mine ? make_message(t, 1, longest) : (tt_bytes){allocate(longest), 99};
    }
    tt_ticket ticket;
    OK(tt_comm_start_share(comm, TT_FOR_SETUP, shared, longest, &ticket));
    OK(tt_comm_start_share_known(comm, TT_FOR_SETUP, known, longest, &ticket));
    OK(tt_comm_start_all_to_all(comm, TT_FOR_SETUP, to, from, longest, &ticket));
    OK(tt_comm_wait(comm, ticket));
    for (int t = 0; t < (int)teams->count; t++) {
        check_message(from[t], make_message(t, team, longest));
        check_message(shared[t], make_message(t, 1, longest));
        check_message(known[t], make_message(t, 2, longest));
        free(to[t].data);
    }
    free(to);
}

/* More buckets than the queue holds, of many sizes, from workers that dawdle at random. */
static void sum_buckets(void) {
    enum { BUCKETS = 600, LARGEST = 9000 };
    float *values = make_floats((size_t)BUCKETS * LARGEST / 2 + (size_t)BUCKETS * 1000);
    tt_ticket ticket = 0;
    size_t at = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        size_t count = bucket * 7919 % LARGEST;
        if (tt_random((uint64_t)rank, bucket) % 200 == 0) usleep(20000);
        OK(start_floats(values + at, count, &ticket));
        at += count;
    }
    OK(tt_comm_wait(comm, ticket));
    CHECK(is_sum(values, at));
    free(values);
}

static void count_bytes(void) {
    const size_t count = 1200000;
    uint64_t before = tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS);
    sum_floats(count);
    double sent = (double)(tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS) - before);
    double least = 2.0 * (double)(count * sizeof(float)) * (workers - 1) / workers;
    CHECK(sent > least && sent < 1.001 * least);
    CHECK(tt_comm_bytes_sent(comm, TT_FOR_CHECKPOINT) == 0);
}

static void collectives(void) {
    const tutti_job_info *info = tt_comm_info(comm);
    CHECK(workers > 1 && info->n_hosts == 1 && info->cores >= 1);
    static const size_t sizes[] = {0, 1, 2, 7, 2049, 4097, 65536, 65537, 262144, 700001};
    for (size_t i = 0; i < TT_COUNT(sizes); i++) {
        sum_floats(sizes[i]);
        sum_doubles(sizes[i]);
        gather_and_broadcast(sizes[i]);
        send_messages(sizes[i]);
    }
    sum_buckets();
    count_bytes();
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* Adds up the terms in the balanced tree, in floats. */
static float add_up(const float *terms, size_t count) {
    size_t left = (count + 1) / 2;
    return count == 1 ? *terms : add_up(terms, left) + add_up(terms + left, count - left);
}

static float sum_on_host(char host, size_t i) {
    float terms[16];
    size_t count = 0;
    for (int w = 0; w < workers; w++)
        if (hosts[w] == host) terms[count++] = (float)value_of(w, i);
    return add_up(terms, count);
}

/* Returns the bytes that crossed hosts, over those of the values. Hosts are named from 'a' on. */
static double sum_with(tt_route route, size_t count) {
    size_t n_hosts = tt_comm_info(comm)->n_hosts;
    float *values = make_floats(count), sums[16];
    uint64_t before = bytes_abroad();
    tt_ticket ticket;
    OK(tt_comm_start_sum_with(comm, TT_FOR_GRADIENTS, route, values, count, TT_COMM_FLOAT,
                              &ticket));
    OK(tt_comm_wait(comm, ticket));
    for (size_t i = 0; i < count && route != TT_BY_RANKS; i++) {
        for (size_t host = 0; host < n_hosts; host++)
            sums[host] = sum_on_host((char)('a' + host), i);
        CHECK(values[i] ==
              (route == TT_BY_HOSTS ? add_up(sums, n_hosts) : sums[hosts[rank] - 'a']));
    }
    CHECK(route != TT_BY_RANKS || is_sum(values, count));
    free(values);
    return (double)(bytes_abroad() - before) / (double)(count * sizeof(float));
}

/* H hosts cannot do with less than 2 (H - 1) times the values. */
static void across_hosts(void) {
    static const size_t sizes[] = {0, 1, 7, 4097, 65537, 300001};
    for (size_t i = 0; i < TT_COUNT(sizes); i++) {
        sum_floats(sizes[i]);
        sum_doubles(sizes[i]);
        send_messages(sizes[i]);
        sum_with(TT_WITHIN_TEAM, sizes[i]);
    }
    double least = 2 * (double)(tt_comm_info(comm)->n_hosts - 1);
    double by_hosts = sum_with(TT_BY_HOSTS, 500001), by_ranks = sum_with(TT_BY_RANKS, 500001);
    CHECK(by_hosts > least && by_hosts < 1.01 * least);
    CHECK(sum_with(TT_WITHIN_TEAM, 500001) < 0.01);
    CHECK(by_ranks > least && (by_ranks < 1.01 * least || !strstr("aabb aaabbb", hosts)));
    OK(tt_comm_close(comm, TUTTI_OK));
}

/* Worker 0 sends all its share without ever waiting. */
static void overlap(void) {
    const size_t count = 3000000;
    float *values = make_floats(count);
    tt_ticket ticket;
    OK(start_floats(values, count, &ticket));
    while (rank == 0 && tt_comm_bytes_sent(comm, TT_FOR_GRADIENTS) < count * sizeof(float))
        usleep(1000);
    OK(tt_comm_wait(comm, ticket));
    CHECK(is_sum(values, count));
    free(values);
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void other_size(void) {
    float *values = make_floats(2000000);
    tt_ticket ticket;
    tutti_status status = start_floats(values, rank == 2 ? 5 : 2000000, &ticket);
    if (status == TUTTI_OK) status = tt_comm_barrier(comm, TT_FOR_STEP);
    free(values);
    ends_with(status, TUTTI_ERR_WORKERS,
              "the workers disagree: worker 0 wants to sum 2000000 floats for gradients, but "
              "worker 2 wants to sum 5 floats for gradients");
}

static void other_purpose(void) {
    double value = 1;
    tutti_status status = tt_comm_sum(comm, rank == 1 ? TT_FOR_EVALUATION : TT_FOR_STEP, &value, 1);
    CHECK(status == TUTTI_ERR_WORKERS && value == 1);
    ends_with(status, TUTTI_ERR_WORKERS,
              "the workers disagree: worker 0 wants to sum 1 doubles for a training step, but "
              "worker 1 wants to sum 1 doubles for evaluation");
}

static void early_close(void) {
    ends_with(rank == 1 ? TUTTI_OK : tt_comm_barrier(comm, TT_FOR_CHECKPOINT), TUTTI_ERR_WORKERS,
              "the workers disagree: worker 0 wants to wait for a checkpoint, but worker 1 wants "
              "to wait for the end of the job");
}

static void all_fail_alike(void) {
    sum_floats(500000);
    if (rank == 0) usleep(100000);
    ends_with(TT_FAIL(TUTTI_ERR_DATA, "a.scp:3: bad"), TUTTI_ERR_DATA, "a.scp:3: bad");
}

/* In the middle of large sums, whose memory is freed at once. */
static void one_fails(void) {
    const size_t count = 1000000;
    float *values = make_floats(8 * count);
    tutti_status status = TUTTI_OK;
    for (size_t bucket = 0; bucket < 8 && status == TUTTI_OK; bucket++) {
        tt_ticket ticket;
        status = start_floats(values + bucket * count, count, &ticket);
        if (rank != 2 || bucket != 4) continue;
        OK(tt_comm_wait(comm, ticket - 3));
        status = tt_comm_fail(comm, TT_FAIL(TUTTI_ERR_DATA, "b.mfc is cut off"));
    }
    if (status == TUTTI_OK) status = tt_comm_barrier(comm, TT_FOR_STEP);
    free(values);
    CHECK(status == TUTTI_ERR_DATA && tt_comm_barrier(comm, TT_FOR_STEP) == TUTTI_ERR_DATA);
    ends_with(tt_error_at("a.scp:7", status), TUTTI_ERR_DATA,
              "worker 2: a.scp:7: b.mfc is cut off");
}

static void busy_worker(void) {
    tt_comm_set_timeout(comm, 1);
    if (rank == 0) sleep(2);
    OK(tt_comm_barrier(comm, TT_FOR_BARRIER));
    OK(tt_comm_close(comm, TUTTI_OK));
}

static void lost_leader(void) {
    tt_comm_set_timeout(comm, 1);
    OK(tt_comm_barrier(comm, TT_FOR_SETUP));
    if (rank == 0) raise(SIGSTOP);
    CHECK(tt_comm_settle(comm, tt_comm_barrier(comm, TT_FOR_STEP)) == TUTTI_ERR_WORKERS);
    CHECK(tt_comm_info(comm)->speaker == 1);
    fprintf(stderr, "worker %d says: %s\n", rank, tt_error_message());
    CHECK(tt_comm_close(comm, TUTTI_OK) == TUTTI_ERR_WORKERS);
    exit(1);
}

int main(int argc, char **argv) {
    static const scenario scenarios[] = {
        {"collectives", collectives}, {"overlap", overlap},
        {"other_size", other_size},   {"other_purpose", other_purpose},
        {"early_close", early_close}, {"all_fail_alike", all_fail_alike},
        {"one_fails", one_fails},     {"busy_worker", busy_worker},
        {"lost_leader", lost_leader}, {"hosts", across_hosts},
    };
    return run_scenario(argc, argv, scenarios, TT_COUNT(scenarios));
}
