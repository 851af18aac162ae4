#include "backend/cuda/queue.cuh"

#include <cstring>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tt {
namespace {

/* A graph saves nothing on a few launches, and takes as long to make as several runs without. */
constexpr size_t LEAST_FOR_A_GRAPH = 4, SIGHTINGS_FOR_A_GRAPH = 3;
constexpr size_t MOST_GRAPHS = 256, MOST_SIGHTINGS = 1024;

/* For each piece of work a header, then its closure. */
using recording = std::vector<uint64_t>;

struct header {
    work_function *function;
    size_t words; /* of the closure */
};
constexpr size_t HEADER_WORDS = sizeof(header) / sizeof(uint64_t);

struct hash_of_recording {
    size_t operator()(const recording &r) const {
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char *>(r.data()), r.size() * sizeof r[0]});
    }
};

} // namespace

struct queue_state {
    bool is_recording;
    recording noted;
    size_t n_noted;
    std::unordered_map<size_t, size_t> sightings; /* by hash */
    std::unordered_map<recording, cudaGraphExec_t, hash_of_recording> graphs;
};

void enqueue_bytes(gpu &g, work_function *function, const void *closure, size_t size) {
    if (has_failed(g)) return;
    queue_state &q = *g.queue;
    if (!q.is_recording) return function(g, closure);
    header h = {function, tt_divide_up(size, sizeof(uint64_t))};
    size_t at = q.noted.size();
    q.noted.resize(at + HEADER_WORDS + h.words);
    memcpy(&q.noted[at], &h, sizeof h);
    memcpy(&q.noted[at + HEADER_WORDS], closure, size);
    q.n_noted++;
}

static void play(gpu &g, const recording &r) {
    header h;
    for (size_t at = 0; at < r.size() && !has_failed(g); at += HEADER_WORDS + h.words) {
        memcpy(&h, &r[at], sizeof h);
        h.function(g, &r[at + HEADER_WORDS]);
    }
}

/* Other threads may make calls meanwhile, and some of those spoil a capture. That is no failure:
 * the work then runs without a graph, and any fault of its own shows again there. */
static cudaGraphExec_t capture(gpu &g, const recording &r) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    if (cudaStreamBeginCapture(g.stream, cudaStreamCaptureModeThreadLocal) == cudaSuccess) {
        play(g, r);
        bool is_whole = cudaStreamEndCapture(g.stream, &graph) == cudaSuccess && !has_failed(g);
        if (is_whole && cudaGraphInstantiateWithFlags(&ready, graph, 0) != cudaSuccess)
            ready = nullptr;
        g.failure.status = TUTTI_OK;
    }
    if (!ready) cudaGetLastError(); /* or cuBLASLt would take it for its own */
    if (graph) check(g, cudaGraphDestroy(graph), "free a graph");
    return ready;
}

/* NULL if the recording is not worth one yet, or could not be captured. */
static cudaGraphExec_t graph_of_recording(gpu &g) {
    queue_state &q = *g.queue;
    if (q.n_noted < LEAST_FOR_A_GRAPH) return nullptr;
    auto known = q.graphs.find(q.noted);
    if (known != q.graphs.end()) return known->second;
    if (q.sightings.size() >= MOST_SIGHTINGS) q.sightings.clear();
    if (++q.sightings[hash_of_recording()(q.noted)] < SIGHTINGS_FOR_A_GRAPH) return nullptr;
    if (q.graphs.size() >= MOST_GRAPHS) forget_recordings(g);
    cudaGraphExec_t &graph = q.graphs[q.noted];
    return graph = capture(g, q.noted);
}

void start_recording(gpu &g) {
    g.queue->is_recording = true;
    g.queue->noted.clear();
    g.queue->n_noted = 0;
}

void submit_recording(gpu &g) {
    g.queue->is_recording = false;
    if (has_failed(g)) return;
    cudaGraphExec_t graph = graph_of_recording(g);
    if (graph && !has_failed(g))
        check(g, cudaGraphLaunch(graph, g.stream), "start a graph");
    else
        play(g, g.queue->noted);
}

/* CUDA lets a graph that is under way finish. */
void forget_recordings(gpu &g) {
    for (auto &known : g.queue->graphs)
        if (known.second) check(g, cudaGraphExecDestroy(known.second), "free a graph");
    g.queue->graphs.clear();
    g.queue->sightings.clear();
}

void clear(gpu &g, void *memory, size_t bytes) {
    if (bytes == 0) return;
    enqueue(g, [=](gpu &on) {
        check(on, cudaMemsetAsync(memory, 0, bytes, on.stream), "clear memory");
    });
}

void open_queue(gpu &g) {
    g.queue = new queue_state();
}

void close_queue(gpu &g) {
    if (g.queue) forget_recordings(g);
    delete g.queue;
}

} // namespace tt
