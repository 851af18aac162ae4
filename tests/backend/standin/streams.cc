/* Streams, events and graphs. A stream is a list of work that nothing runs until it is awaited. */
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "machine.h"

using namespace standin;

namespace {

struct timeline {
    std::deque<work> pending;
    size_t n_done = 0;
    bool is_running = false;
};

/* The moment when a stream has done so much. */
struct moment {
    std::shared_ptr<timeline> line;
    size_t n_done;
};

} // namespace

struct CUstream_st {
    std::shared_ptr<timeline> line;
    int device;
    cudaGraph_t capture;
};

struct CUevent_st {
    moment recorded;
    int device;
    bool was_queried;
};

struct CUgraph_st {
    std::vector<work> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

auto &streams = *new std::set<cudaStream_t>;
thread_local bool is_capturing;

void require_stream(cudaStream_t stream) {
    STANDIN_REQUIRE(streams.count(stream), "a call names the default stream, or none at all");
    STANDIN_REQUIRE(stream->device == current_device(), "a stream belongs to another GPU");
}

moment end_of(cudaStream_t stream, const char *call) {
    STANDIN_REQUIRE(streams.count(stream), "%s is given no stream", call);
    STANDIN_REQUIRE(!stream->capture, "%s is given a stream that is being captured", call);
    return {stream->line, stream->line->n_done + stream->line->pending.size()};
}

bool has_come(const moment &m) {
    return !m.line || m.line->n_done >= m.n_done;
}

/* Tells whether it got there. After a fault, work is only dropped. */
bool advance_to(const moment &m) {
    while (!has_come(m)) {
        timeline &line = *m.line;
        STANDIN_REQUIRE(!line.is_running, "streams wait for each other in a circle");
        line.is_running = true;
        bool is_done = fault || line.pending.front()();
        line.is_running = false;
        if (!is_done) return false;
        line.pending.pop_front();
        line.n_done++;
    }
    return true;
}

bool try_to_reach(const moment &m) {
    if (has_come(m)) return true;
    expose_device_memory(true);
    bool got_there = advance_to(m);
    expose_device_memory(false);
    return got_there;
}

/* It takes a copy, since other threads may record and destroy meanwhile. */
cudaError_t await(moment m) {
    if (!has_come(m)) tutti_standin_counts.waits++;
    while (!try_to_reach(m))
        pause_unlocked();
    return fault;
}

} // namespace

cudaError_t standin::submit(cudaStream_t stream, work w) {
    require_stream(stream);
    STANDIN_REQUIRE(!stream->capture || is_capturing, "another thread's work falls into a graph");
    if (stream->capture)
        stream->capture->nodes.push_back(std::move(w));
    else
        stream->line->pending.push_back(std::move(w));
    return fault;
}

cudaError_t standin::submit_launch(cudaStream_t stream, work w) {
    if (!is_capturing) tutti_standin_counts.launches++;
    return submit(stream, std::move(w));
}

void standin::finish_all_streams() {
    std::vector<moment> ends;
    for (cudaStream_t s : streams)
        if (s->device == current_device())
            ends.push_back({s->line, s->line->n_done + s->line->pending.size()});
    for (const moment &end : ends)
        await(end);
}

void standin::forbid_in_capture(const char *call) {
    STANDIN_REQUIRE(!is_capturing, "%s is called during a capture", call);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    locked here;
    STANDIN_REQUIRE(flags == cudaStreamNonBlocking, "a stream would wait for the default one");
    if (fault) return fault;
    streams.insert(*stream = new CUstream_st{std::make_shared<timeline>(), current_device()});
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
    *lowest = *highest = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    locked here;
    await(end_of(stream, "cudaStreamDestroy"));
    streams.erase(stream);
    delete stream;
    return fault;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    locked here;
    forbid_in_capture("cudaStreamSynchronize");
    return await(end_of(stream, "cudaStreamSynchronize"));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    locked here;
    end_of(stream, "cudaStreamWaitEvent");
    return submit(stream, [awaited = event->recorded] { return advance_to(awaited); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    locked here;
    if (!fault) *event = new CUevent_st{{}, current_device()};
    return fault;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    locked here;
    delete event;
    return fault;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    locked here;
    *event = {end_of(stream, "cudaEventRecord"), event->device};
    STANDIN_REQUIRE(event->device == stream->device, "an event belongs to another GPU");
    return fault;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    locked here;
    forbid_in_capture("cudaEventSynchronize");
    return await(event->recorded);
}

/* Whoever asks only once does not get the answer that they hope for. */
cudaError_t cudaEventQuery(cudaEvent_t event) {
    locked here;
    forbid_in_capture("cudaEventQuery");
    bool is_ready = event->was_queried ? try_to_reach(event->recorded) : has_come(event->recorded);
    event->was_queried = true;
    return is_ready || fault ? fault : cudaErrorNotReady;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    locked here;
    require_stream(stream);
    end_of(stream, "cudaStreamBeginCapture");
    if (fault) return fault;
    stream->capture = new CUgraph_st;
    is_capturing = true;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    locked here;
    STANDIN_REQUIRE(stream->capture && is_capturing, "this thread has begun no capture");
    *graph = stream->capture;
    stream->capture = nullptr;
    is_capturing = false;
    if (!setting("TUTTI_STANDIN_NO_GRAPHS", 0)) return fault;
    delete *graph;
    *graph = nullptr;
    return cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *ready, cudaGraph_t graph,
                                          unsigned long long) {
    locked here;
    *ready = new CUgraphExec_st{*graph};
    tutti_standin_counts.graphs_made++;
    return fault;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
    locked here;
    tutti_standin_counts.graph_launches++;
    for (const work &node : ready->nodes)
        submit(stream, node);
    return fault;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    locked here;
    delete graph;
    return fault;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
    locked here;
    delete ready;
    return fault;
}
