/* The transport table over MPI 3, and the only file that knows MPI. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "comm/transport.h"

static MPI_Comm world;
static bool is_open;
static bool started_mpi; /* as opposed to the program that tutti is part of */

/* The pending transfers, in the parallel arrays that MPI_Testsome takes. */
static struct {
    MPI_Request *requests;
    tt_transfer **transfers;
    int *finished;
    MPI_Status *statuses;
    int count, capacity;
} pending;

static const char *explain(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (code == MPI_SUCCESS) return NULL;
    return MPI_Error_string(code, text, &length) == MPI_SUCCESS ? text : "an unknown MPI error";
}

static bool make_room(void) {
    if (pending.count < pending.capacity) return true;
    size_t capacity = 2 * (size_t)pending.capacity + 64;
    MPI_Request *requests = realloc(pending.requests, capacity * sizeof(MPI_Request));
    if (requests) pending.requests = requests;
    tt_transfer **transfers = realloc(pending.transfers, capacity * sizeof(tt_transfer *));
    if (transfers) pending.transfers = transfers;
    int *finished = realloc(pending.finished, capacity * sizeof *finished);
    if (finished) pending.finished = finished;
    MPI_Status *statuses = realloc(pending.statuses, capacity * sizeof *statuses);
    if (statuses) pending.statuses = statuses;
    if (!requests || !transfers || !finished || !statuses) return false;
    pending.capacity = (int)capacity;
    return true;
}

/* Over TCP, Open MPI holds a message beyond 64 KiB back until the receiver has answered. That
 * answer queues behind the receiver's own data, and meanwhile the link runs dry. The lanes bound
 * what is on its way, so all their packets can go unasked. The environment's own setting stands. */
static void send_packets_unasked(void) {
#if defined(OPEN_MPI)
    enum { HEADERS = 1024 };
    char limit[16];
    snprintf(limit, sizeof limit, "%d", TT_LARGEST_PACKET + HEADERS);
    setenv("OMPI_MCA_btl_tcp_eager_limit", limit, 0);
    setenv("OMPI_MCA_btl_tcp_max_send_size", limit, 0);
#endif
}

static const char *start_mpi(bool must_be_started) {
    int started = 0, ended = 0, level = 0;
    MPI_Finalized(&ended);
    if (ended) return "MPI can start only once in a process, and a job has already been closed";
    MPI_Initialized(&started);
    if (started) {
        MPI_Query_thread(&level);
        return level == MPI_THREAD_MULTIPLE ? NULL : "MPI was started without MPI_THREAD_MULTIPLE";
    }
    if (must_be_started) return "a communicator was given, but MPI has not been started";
    started_mpi = true;
    send_packets_unasked();
    const char *problem = explain(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level));
    if (problem) return problem;
    return level >= MPI_THREAD_FUNNELED ? NULL : "this MPI does not allow threads";
}

static const char *open_world(const int64_t *communicator, int *rank, int *workers) {
    if (is_open) return "this process is already in a job; close that one first";
    const char *problem = start_mpi(communicator != NULL);
    if (problem) return problem;
    MPI_Comm chosen = communicator ? MPI_Comm_f2c((MPI_Fint)*communicator) : MPI_COMM_WORLD;
    if (!chosen || chosen == MPI_COMM_NULL) return "the handle is that of no communicator";
    problem = explain(MPI_Comm_dup(chosen, &world));
    if (problem) return problem;
    is_open = true;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_rank(world, rank);
    MPI_Comm_size(world, workers);
    return NULL;
}

static const char *track(int code, tt_transfer *transfer) {
    if (code != MPI_SUCCESS) return explain(code);
    transfer->pending = true;
    pending.transfers[pending.count++] = transfer;
    return NULL;
}

static const char *start_send(int to, int channel, const void *bytes, size_t size,
                              tt_transfer *transfer) {
    if (!make_room()) return "out of memory";
    MPI_Request *request = &pending.requests[pending.count];
    return track(MPI_Isend(bytes, (int)size, MPI_BYTE, to, channel, world, request), transfer);
}

static const char *start_receive(int from, int channel, void *bytes, size_t capacity,
                                 tt_transfer *transfer) {
    if (!make_room()) return "out of memory";
    MPI_Request *request = &pending.requests[pending.count];
    int source = from == TT_ANY_WORKER ? MPI_ANY_SOURCE : from;
    return track(MPI_Irecv(bytes, (int)capacity, MPI_BYTE, source, channel, world, request),
                 transfer);
}

static void finish(tt_transfer *transfer, const MPI_Status *status) {
    int size = 0;
    MPI_Get_count(status, MPI_BYTE, &size);
    *transfer = (tt_transfer){.peer = status->MPI_SOURCE, .size = (size_t)size};
}

static void forget_finished(void) {
    int kept = 0;
    for (int i = 0; i < pending.count; i++) {
        if (pending.requests[i] == MPI_REQUEST_NULL) continue;
        pending.requests[kept] = pending.requests[i];
        pending.transfers[kept++] = pending.transfers[i];
    }
    pending.count = kept;
}

static const char *test_all(bool *any_finished) {
    int n = 0;
    /* Open MPI looks before it makes progress, so only a second call sees what the first did. */
    for (int attempt = 0; attempt < 2 && n == 0 && pending.count > 0; attempt++) {
        int code =
            MPI_Testsome(pending.count, pending.requests, &n, pending.finished, pending.statuses);
        if (code != MPI_SUCCESS) return explain(code);
    }
    for (int i = 0; i < n; i++)
        finish(pending.transfers[pending.finished[i]], &pending.statuses[i]);
    if (n > 0) forget_finished();
    *any_finished = n > 0;
    return NULL;
}

static void close_world(void) {
    int ended = 0;
    MPI_Finalized(&ended);
    is_open = false;
    if (!ended) MPI_Comm_free(&world);
    if (!ended && started_mpi) MPI_Finalize();
    free(pending.requests);
    free(pending.transfers);
    free(pending.finished);
    free(pending.statuses);
    pending = (__typeof__(pending)){0};
}

__attribute__((visibility("default"))) const tt_transport tutti_transport = {
    .version = TT_TRANSPORT_VERSION,
#if defined(OPEN_MPI)
    .name = "Open MPI",
#elif defined(MPICH_VERSION)
    .name = "MPICH",
#else
    .name = "MPI",
#endif
    .open = open_world,
    .send = start_send,
    .receive = start_receive,
    .test = test_all,
    .close = close_world,
};
