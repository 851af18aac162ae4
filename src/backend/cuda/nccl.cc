/* NCCL is loaded when several GPUs first need it, so a host without it still trains.
 *
 * The communicator does not block: a call may answer ncclInProgress, and its work is then on the
 * stream only once ncclCommGetAsyncError says ncclSuccess. Nothing here takes the GPU's lock, whose
 * holder may be waiting for the very sum that is to be aborted.
 *
 * Only its end blocks, even by an abort: until all the host's workers have ended theirs. Those may
 * be stuck, or waiting for this one in MPI, so the end has a thread of its own. */
#include "backend/cuda/nccl.cuh"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

#if defined(NCCL_CONFIG_INITIALIZER)

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>

#define NCCL_FUNCTIONS(X)                                                                          \
    X(ncclGetUniqueId)                                                                             \
    X(ncclCommInitRankConfig)                                                                      \
    X(ncclCommGetAsyncError)                                                                       \
    X(ncclAllReduce)                                                                               \
    X(ncclCommFinalize)                                                                            \
    X(ncclCommDestroy)                                                                             \
    X(ncclCommAbort)                                                                               \
    X(ncclGetErrorString)                                                                          \
    X(ncclGetLastError)

/* A sum's event is taken over by a later one, which only makes a wait for it longer. */
constexpr size_t N_EVENTS = 256;
constexpr time_t LONGEST_END_S = 5;

struct tt_peers {
    tt::gpu *g;
#define DECLARE(name) decltype(&::name) name; // NOLINT(bugprone-macro-parentheses)
    NCCL_FUNCTIONS(DECLARE)
    ncclComm_t comm;
    cudaStream_t stream;
    cudaEvent_t is_ready, is_done[N_EVENTS];
    uint64_t n_sealed, n_done;
    pthread_t ender;
    bool has_ender;
    char problem[512];
};

namespace tt {
namespace {

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (const char *problem = (call)) return problem;                                          \
    } while (0)

const char *judge(tt_peers *p, cudaError_t result, const char *purpose) {
    if (result == cudaSuccess) return nullptr;
    snprintf(p->problem, sizeof p->problem, "cannot %s: %s", purpose, cudaGetErrorString(result));
    return p->problem;
}

const char *judge(tt_peers *p, ncclResult_t result, const char *purpose) {
    if (result == ncclSuccess || result == ncclInProgress) return nullptr;
    const char *detail = p->ncclGetLastError(p->comm);
    snprintf(p->problem, sizeof p->problem, "cannot %s: %s%s%s", purpose,
             p->ncclGetErrorString(result), detail && *detail ? ": " : "", detail ? detail : "");
    return p->problem;
}

const char *select_gpu(tt_peers *p) {
    return judge(p, cudaSetDevice(p->g->index), "select the GPU");
}

/* It stays loaded, since its threads may outlive a communicator. */
const char *load_library(tt_peers *p) {
    const char *chosen = getenv("TUTTI_NCCL");
    if (chosen && strcmp(chosen, "off") == 0) return "TUTTI_NCCL is off";
    void *library = dlopen(chosen && *chosen ? chosen : "libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != nullptr;
#define LOOK_UP(name)                                                                              \
    if (is_whole) is_whole = (p->name = reinterpret_cast<decltype(p->name)>(dlsym(library, #name)));
    NCCL_FUNCTIONS(LOOK_UP)
    if (is_whole) return nullptr;
    snprintf(p->problem, sizeof p->problem, "version 2.14 or later cannot be loaded: %s",
             dlerror());
    return p->problem;
}

const char *make_event(tt_peers *p, cudaEvent_t *event) {
    return judge(p, cudaEventCreateWithFlags(event, cudaEventDisableTiming), "make an event");
}

/* Sums come first when blocks are handed out, or backward's products would starve them. */
const char *open(tt_device *device, tt_peers **peers) {
    tt_peers *p = *peers = new (std::nothrow) tt_peers{static_cast<gpu *>(device)};
    if (!p) return "out of memory";
    TRY(load_library(p));
    TRY(select_gpu(p));
    int lowest = 0, highest = 0;
    TRY(judge(p, cudaDeviceGetStreamPriorityRange(&lowest, &highest), "ask for priorities"));
    TRY(judge(p, cudaStreamCreateWithPriority(&p->stream, cudaStreamNonBlocking, highest),
              "make a stream"));
    for (cudaEvent_t &event : p->is_done)
        TRY(make_event(p, &event));
    return make_event(p, &p->is_ready);
}

static_assert(sizeof(ncclUniqueId) == sizeof(tt_venue));

const char *make_venue(tt_peers *p, tt_venue *venue) {
    ncclUniqueId id = {};
    TRY(judge(p, p->ncclGetUniqueId(&id), "listen for the workers"));
    memcpy(venue, &id, sizeof id);
    return nullptr;
}

const char *join(tt_peers *p, const tt_venue *venue, int rank, int workers) {
    ncclUniqueId id;
    memcpy(&id, venue, sizeof id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    TRY(select_gpu(p));
    return judge(p, p->ncclCommInitRankConfig(&p->comm, workers, id, rank, &config), "connect");
}

const char *poll(tt_peers *p, tt_peers_progress *progress) {
    ncclResult_t state = ncclSuccess;
    TRY(select_gpu(p));
    TRY(judge(p, p->ncclCommGetAsyncError(p->comm, &state), "ask for its state"));
    TRY(judge(p, state, "reach the other workers"));
    for (; p->n_done < p->n_sealed; p->n_done++) {
        cudaError_t result = cudaEventQuery(p->is_done[p->n_done % N_EVENTS]);
        if (result == cudaErrorNotReady) {
            cudaGetLastError(); /* or a library would take it for its own */
            break;
        }
        TRY(judge(p, result, "finish a sum"));
    }
    *progress = {state == ncclInProgress, p->n_done};
    return nullptr;
}

const char *start_sum(tt_peers *p, void *values, size_t count) {
    TRY(select_gpu(p));
    TRY(judge(p, cudaEventRecord(p->is_ready, p->g->stream), "mark a gradient"));
    TRY(judge(p, cudaStreamWaitEvent(p->stream, p->is_ready, 0), "await a gradient"));
    return judge(p, p->ncclAllReduce(values, values, count, ncclFloat, ncclSum, p->comm, p->stream),
                 "start a sum");
}

const char *seal_sum(tt_peers *p) {
    return judge(p, cudaEventRecord(p->is_done[p->n_sealed++ % N_EVENTS], p->stream), "mark a sum");
}

const char *await(tt_peers *p, uint64_t n_sums) {
    TRY(select_gpu(p));
    return judge(p, cudaStreamWaitEvent(p->g->stream, p->is_done[(n_sums - 1) % N_EVENTS], 0),
                 "await a sum");
}

const char *leave(tt_peers *p) {
    return judge(p, p->ncclCommFinalize(p->comm), "take its leave");
}

/* It may outlive the peers. */
struct ending {
    int gpu;
    ncclComm_t comm;
    ncclResult_t (*call)(ncclComm_t);

    void run() const {
        cudaSetDevice(gpu);
        call(comm);
    }
};

void *run_and_delete(void *job) {
    static_cast<ending *>(job)->run();
    delete static_cast<ending *>(job);
    return nullptr;
}

void start_to_end(tt_peers *p, ncclResult_t (*call)(ncclComm_t)) {
    if (!p->comm) return;
    ending here = {p->g->index, p->comm, call};
    p->comm = nullptr;
    auto *job = new (std::nothrow) ending(here);
    p->has_ender = job && pthread_create(&p->ender, nullptr, run_and_delete, job) == 0;
    if (p->has_ender) return;
    delete job;
    here.run();
}

void await_end(tt_peers *p) {
    timespec limit = {};
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += LONGEST_END_S;
    if (p->has_ender && pthread_timedjoin_np(p->ender, nullptr, &limit)) pthread_detach(p->ender);
}

void abort(tt_peers *p) {
    start_to_end(p, p->ncclCommAbort);
}

void close(tt_peers *p) {
    select_gpu(p);
    start_to_end(p, p->ncclCommDestroy);
    await_end(p);
    if (p->stream) {
        cudaStreamSynchronize(p->stream);
        cudaStreamDestroy(p->stream);
    }
    for (cudaEvent_t event : p->is_done)
        if (event) cudaEventDestroy(event);
    if (p->is_ready) cudaEventDestroy(p->is_ready);
    delete p;
}

} // namespace

const tt_peer_calls nccl_calls = {open,     make_venue, join,  poll,  start_sum,
                                  seal_sum, await,      leave, abort, close};

} // namespace tt

#else

const tt_peer_calls tt::nccl_calls = {[](tt_device *, tt_peers **peers) -> const char * {
    *peers = nullptr;
    return "tutti was built without its header, of version 2.14 or later";
}};

#endif
