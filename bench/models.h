/* The networks that are timed, and their minibatches. torch_models.py has their twins. */
#ifndef TUTTI_BENCH_MODELS_H
#define TUTTI_BENCH_MODELS_H

#include "tutti/graph.h"

typedef enum bench_data {
    BENCH_FRAMES,     /* each stands alone, and has a class */
    BENCH_TRUNCATED,  /* sequences go on from one minibatch to the next */
    BENCH_UTTERANCES, /* whole ones, with a class for each frame */
    BENCH_TRANSCRIBED /* whole ones, with a token for every BENCH_FRAMES_PER_TOKEN frames */
} bench_data;

enum { BENCH_FRAMES_PER_TOKEN = 10, BENCH_MOST_MINIBATCHES = 4 };

/* So many frames, or so many sequences with lengths spread evenly between the two. */
typedef struct bench_minibatch {
    size_t count, longest, shortest;
} bench_minibatch;

typedef struct bench_model bench_model;
struct bench_model {
    const char *name;
    size_t features, classes; /* the sizes of the inputs "features" and "labels" */
    size_t depth, width, projection;
    tutti_status (*add_layers)(const bench_model *model, tutti_graph *graph, tutti_node *x);
    bench_data data;
    bench_minibatch round[BENCH_MOST_MINIBATCHES]; /* timed together; unused ones are zeros */
};

/* NULL past the last. */
const bench_model *bench_model_at(size_t index);

/* Adds the network and its loss to an empty graph. */
TUTTI_MUST_USE tutti_status bench_model_build(const bench_model *model, tutti_graph *graph);

#endif
