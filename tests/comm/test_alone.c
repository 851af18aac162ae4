/* One worker, the launcher's variables, and the sharing of cores: all without MPI. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "comm/launcher.h"
#include "comm/roster.h"
#include "support/support.h"

static int clear_environment(void **state) {
    (void)state;
    static const char *const names[] = {
        "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS",     "SLURM_STEP_NUM_TASKS",
        "PMI_SIZE",   "OMP_NUM_THREADS",      "TUTTI_MPI_MODULE", "PMIX_RANK"};
    for (size_t i = 0; i < TT_COUNT(names); i++)
        unsetenv(names[i]);
    return 0;
}

static void one_worker_needs_no_mpi(void **state) {
    (void)state;
    setenv("TUTTI_MPI_MODULE", scratch_path("absent.so"), 1);
    setenv("SLURM_NTASKS", "8", 1); /* as in a batch script */
    tt_comm *comm;
    assert_ok(tt_comm_open(&comm));
    assert_int_equal(tt_comm_info(comm)->workers, 1);
    assert_int_equal(tt_comm_info(comm)->n_hosts, 1);
    double mine = 3, all = 0;
    assert_ok(tt_comm_sum(comm, TT_FOR_STEP, &mine, 1));
    assert_ok(tt_comm_gather(comm, TT_FOR_STEP, &mine, sizeof mine, &all));
    assert_close(all, 3, 0);
    assert_int_equal(tt_comm_bytes_sent(comm, TT_FOR_STEP), 0);
    assert_ok(tt_comm_close(comm, TUTTI_OK));

    setenv("PMI_SIZE", "2", 1);
    assert_fails(tt_comm_open(&comm), TUTTI_ERR_UNSUPPORTED, "absent.so cannot be loaded");
}

static void a_failure_sticks(void **state) {
    (void)state;
    tt_comm *comm;
    assert_ok(tt_comm_open(&comm));
    tt_comm_fail(comm, TT_FAIL(TUTTI_ERR_DATA, "the cause"));
    tt_error_set("something else");
    assert_fails(tt_comm_barrier(comm, TT_FOR_STEP), TUTTI_ERR_DATA, "the cause");
    assert_fails(tt_comm_close(comm, TUTTI_OK), TUTTI_ERR_DATA, "the cause");
}

static void torchrun_is_refused(void **state) {
    (void)state;
    setenv("WORLD_SIZE", "4", 1);
    tt_comm *comm;
    assert_fails(tt_comm_open(&comm), TUTTI_ERR_USAGE, "(WORLD_SIZE=4), but MPI sees 1");
    assert_null(comm);
}

static void the_nearest_launcher_counts(void **state) {
    (void)state;
    setenv("SLURM_STEP_NUM_TASKS", "2", 1);
    tt_launcher launcher = tt_launcher_find();
    assert_fails(tt_launcher_check(&launcher, "MPICH", 1), TUTTI_ERR_USAGE, "srun --mpi=pmix");
    setenv("OMPI_COMM_WORLD_SIZE", "8", 1);
    launcher = tt_launcher_find();
    assert_ok(tt_launcher_check(&launcher, "Open MPI", 8));
    assert_fails(tt_launcher_check(&launcher, "MPICH", 1), TUTTI_ERR_USAGE, "but MPICH sees 1");
}

static tt_seat seat_at(const char *host, int first_core, int n_cores, double quota) {
    tt_seat seat = {.quota = quota};
    snprintf(seat.host, sizeof seat.host, "%s", host);
    for (int core = first_core; core < first_core + n_cores; core++)
        CPU_SET(core, &seat.cores);
    return seat;
}

static void cores_are_shared_fairly(void **state) {
    (void)state;
    const tt_seat seats[] = {
        seat_at("free", 0, 9, INFINITY),  seat_at("free", 0, 9, INFINITY),
        seat_at("bound", 0, 6, INFINITY), seat_at("bound", 6, 2, INFINITY),
        seat_at("quota", 0, 64, 4.5),     seat_at("quota", 0, 64, 4.5),
        seat_at("free", 0, 9, INFINITY),  seat_at("small", 0, 1, 0.5),
    };
    const int expected[] = {3, 3, 6, 2, 2, 2, 3, 1};
    tt_arena arena = {0};
    for (int rank = 0; rank < (int)TT_COUNT(seats); rank++) {
        tutti_job_info info = {.rank = rank, .workers = TT_COUNT(seats)};
        assert_ok(tt_roster_describe(seats, &arena, &info));
        assert_int_equal(info.cores, expected[rank]);
        assert_int_equal(info.threads, expected[rank]);
        assert_int_equal(info.n_hosts, 4);
        assert_string_equal(info.hosts[2], "quota");
    }
    tt_arena_free(&arena);
}

static void put(const char *name, const char *text) {
    assert_ok(tt_make_parent_folders(scratch_path(name)));
    scratch_text(name, text);
}

static void quotas_of_both_cgroup_versions(void **state) {
    (void)state;
    put("v2/proc/self/cgroup", "0::/jobs/mine\n");
    put("v2/sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    assert_true(isinf(tt_cores_quota(scratch_path("v2"))));
    put("v2/sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    assert_close(tt_cores_quota(scratch_path("v2")), 2.5, 0);

    put("v1/proc/self/cgroup", "5:cpuset:/x\n3:cpuacct,cpu:/docker/abc\n");
    put("v1/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    put("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_true(isinf(tt_cores_quota(scratch_path("v1"))));
    put("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    assert_close(tt_cores_quota(scratch_path("v1")), 3, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(one_worker_needs_no_mpi, clear_environment),
        cmocka_unit_test_setup(a_failure_sticks, clear_environment),
        cmocka_unit_test_setup(torchrun_is_refused, clear_environment),
        cmocka_unit_test_setup(the_nearest_launcher_counts, clear_environment),
        cmocka_unit_test_setup(cores_are_shared_fairly, clear_environment),
        cmocka_unit_test(quotas_of_both_cgroup_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
