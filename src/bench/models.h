/* The networks that are timed, and their minibatches. bench/torch_models.py has their twins. */
#ifndef TUTTI_BENCH_MODELS_H
#define TUTTI_BENCH_MODELS_H

#include "tutti/graph.h"

typedef enum tt_bench_data {
    TT_BENCH_FRAMES,     /* each stands alone, and has a class */
    TT_BENCH_TRUNCATED,  /* sequences go on from one minibatch to the next */
    TT_BENCH_UTTERANCES, /* whole ones, with a class for each frame */
    TT_BENCH_TRANSCRIBED /* whole ones, with a token for every TT_BENCH_FRAMES_PER_TOKEN frames */
} tt_bench_data;

enum { TT_BENCH_FRAMES_PER_TOKEN = 10, TT_BENCH_MOST_MINIBATCHES = 4 };

/* So many frames, or so many sequences with lengths spread evenly between the two. */
typedef struct tt_bench_minibatch {
    size_t count, longest, shortest;
} tt_bench_minibatch;

typedef struct tt_bench_model tt_bench_model;
struct tt_bench_model {
    const char *name;
    size_t features, classes; /* the sizes of the inputs "features" and "labels" */
    size_t depth, width, projection;
    tutti_status (*add_layers)(const tt_bench_model *model, tutti_graph *graph, tutti_node *x);
    tt_bench_data data;
    tt_bench_minibatch round[TT_BENCH_MOST_MINIBATCHES]; /* timed together; unused ones are zeros */
};

/* NULL past the last. */
const tt_bench_model *tt_bench_model_at(size_t index);

/* Adds the network and its loss to an empty graph. */
TUTTI_MUST_USE tutti_status tt_bench_model_build(const tt_bench_model *model, tutti_graph *graph);

#endif
