/* Every call of backend/peers.h in a job of one worker, so that NCCL is tried on a lone GPU too. */
#include <stdio.h>
#include <unistd.h>

#include "sets.h"

static const tt_peer_calls *calls;
static tt_peers *peers;

static void must(const char *problem) {
    if (!problem) return;
    printf("FAILED: %s\n", problem);
    exit(1);
}

static void poll_until(uint64_t n_sums) {
    for (tt_peers_progress now = {true}; now.is_busy || now.n_done < n_sums; usleep(100))
        must(calls->poll(peers, &now));
}

static void join(tt_device *gpu) {
    const char *problem = calls->open(gpu, &peers);
    if (problem) puts("NCCL is missing");
    must(problem);
    tt_venue venue;
    must(calls->make_venue(peers, &venue));
    must(calls->join(peers, &venue, 0, 1));
    poll_until(0);
}

static void add_up(tt_device *gpu) {
    float values[] = {1, -2, 3};
    tt_view on_gpu = {NULL, 1, TT_COUNT(values)};
    if (tt_device_alloc(gpu, on_gpu.cols, "a test", &on_gpu.data) != TUTTI_OK)
        must(tt_error_message());
    gpu->backend->upload(gpu, on_gpu, values, TT_FLOAT);
    must(calls->start_sum(peers, on_gpu.data, on_gpu.cols));
    poll_until(0);
    must(calls->seal_sum(peers));
    must(calls->await(peers, 1));
    gpu->backend->download(gpu, on_gpu, values, TT_FLOAT);
    poll_until(1);
    must(values[0] == 1 && values[1] == -2 && values[2] == 3 ? NULL : "the sum is wrong");
    tt_device_release(gpu, on_gpu.data);
}

int main(void) {
    tt_device *gpu = open_tested_gpu(1);
    must(gpu ? NULL : "set TUTTI_TEST_GPU");
    calls = gpu->backend->peers;
    join(gpu);
    add_up(gpu);
    must(calls->leave(peers));
    poll_until(1);
    calls->close(peers);

    join(gpu);
    calls->abort(peers);
    calls->close(peers);
    tt_device_close(gpu);
    puts("it has joined, added, left and aborted");
    return 0;
}
