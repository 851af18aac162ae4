/* A model is a graph with values for its parameters and statistics. */
#ifndef TUTTI_MODEL_H
#define TUTTI_MODEL_H

#include "tutti/device.h"
#include "tutti/graph.h"
#include "tutti/writer.h"

typedef struct tutti_model tutti_model;

typedef struct tutti_model_options {
    tutti_precision precision;
    int threads;         /* 1 by default; tutti_job_describe() has this worker's fair share */
    uint64_t seed;       /* of the initial weights; 0 gives CNTK's */
    tutti_device device; /* the CPU by default; see tutti_device_choose */
} tutti_model_options;

typedef struct tutti_model_info {
    const char *kernels;              /* as in the START event */
    uint64_t parameters;              /* trainable values */
    uint64_t params_hash;             /* of those values, in name order */
    int format_version;               /* of the file it came from; 0 if from none */
    tutti_precision stored_precision; /* float or double */
    uint32_t epochs;                  /* that it has been trained for */
    uint64_t steps, samples;
    uint64_t parent_hash; /* its `params_hash` one epoch earlier, in the precision of that time */
} tutti_model_info;

/* Copies the graph, and draws the initial weights. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_create(const tutti_graph *graph,
                                                         const tutti_model_options *options,
                                                         tutti_model **model);
/* Refuses a file that is cut off or changed. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_load(const char *path,
                                                       const tutti_model_options *options,
                                                       tutti_model **model);
/* Makes the folders it needs. The file appears whole or not at all. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_save(const tutti_model *model, const char *path);
/* Trainers, functions and inference handles keep their model for as long as they need it. */
TUTTI_API void tutti_model_destroy(tutti_model *model);

TUTTI_API const tutti_graph *tutti_model_graph(const tutti_model *model);
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_describe(const tutti_model *model,
                                                           tutti_model_info *info);

/* Whether this input was trained on audio. If so, `stream` gets all but the files of a stream that
 * gives the same features. Its strings last as long as the model. */
TUTTI_API bool tutti_model_front_end(const tutti_model *model, const char *input,
                                     tutti_stream_options *stream);
/* Whether a reader has trained this input with a list of classes or tokens. If so, `tokens` gets
 * it, for as long as the model lasts. */
TUTTI_API bool tutti_model_tokens(const tutti_model *model, const char *input,
                                  tutti_tokens *tokens);

typedef struct tutti_evaluate_options {
    const tutti_node *nodes; /* each with one value per sample; by default the losses and metrics */
    size_t n_nodes;
    uint64_t minibatch_size; /* over all workers; 1024 by default */
    uint64_t max_samples;    /* 0 for one whole pass */
    uint64_t progress_every; /* minibatches between PROGRESS events; 0 for none */
    uint64_t progress_first; /* and one for each of the first so many */
    bool reproducible;       /* the same bits on any number of workers */
} tutti_evaluate_options;

/* Collective. The workers share one pass over the data, and report it in an EVAL event. `means`,
 * unless NULL, receives the mean of each of `options->nodes`, on every worker. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_evaluate(tutti_model *model, tutti_job *job,
                                                           tutti_reader *reader,
                                                           const tutti_evaluate_options *options,
                                                           double *means);

typedef struct tutti_write_options {
    const tutti_node *nodes;      /* each with a value per sample */
    tutti_writer *const *writers; /* one for each node */
    size_t n_nodes;
    uint64_t minibatch_size; /* 2048 by default; an utterance is never split */
    uint64_t max_samples;    /* 0 for one whole pass */
    bool others_wait; /* in tutti_job_barrier, so that their requests to stop are heard too */
} tutti_write_options;

/* Runs the model over the data in file order, on this worker alone. Counts what it wrote. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_model_write(tutti_model *model, tutti_job *job,
                                                        tutti_reader *reader,
                                                        const tutti_write_options *options,
                                                        uint64_t *n_samples);

#endif
