/* Small networks and minibatches for the tests of the public API. A failure ends the process. */
#ifndef TUTTI_TESTS_API_RIG_H
#define TUTTI_TESTS_API_RIG_H

#include "support/ranks.h"
#include "tutti/tutti.h"

enum { DIM = 5, CLASSES = 3, MOST_ROWS = 600, MOST_SEQUENCES = 40 };

/* Rows "x" whose class "y" is the largest of their first three values. It must not move. */
typedef struct data {
    float x[MOST_ROWS * DIM];
    int32_t y[MOST_ROWS];
    size_t lengths[MOST_SEQUENCES];
    tutti_array arrays[3];
    tutti_batch batch;
} data;

/* The rows are a stretch of one endless stream, from `first` on. */
const tutti_batch *make_rows(data *d, size_t first, size_t n_rows);
/* Of 1 to 9 frames. */
const tutti_batch *make_sequences(data *d, uint64_t seed, size_t n_sequences);

#define NODES(...)                                                                                 \
    (tutti_node[]){__VA_ARGS__}, sizeof((tutti_node[]){__VA_ARGS__}) / sizeof(tutti_node)
tutti_node add_op(tutti_graph *graph, const char *op, const tutti_node *inputs, size_t n_inputs);
tutti_node add_op_with(tutti_graph *graph, const char *op, const tutti_node *inputs,
                       size_t n_inputs, const char *setting, double value);

/* Has only the input "x", as node 0. */
tutti_graph *start_graph(void);
/* Adds dropout, the output "z" with "W" and "b", the input "y", "loss" and "errors". */
void add_head(tutti_graph *graph, tutti_node hidden);
/* Its first layer has "W0" and "b0", or is an LSTM. */
tutti_graph *make_graph(bool is_recurrent);
/* Destroys the graph. */
tutti_model *make_model(tutti_graph *graph, tutti_precision precision);
tutti_node find(const tutti_model *model, const char *name);

/* With momentum, at 0.01 per sample. */
tutti_learner_options sgd(tutti_sync_method method);
/* Unless the options have learners, with one that exchanges gradients. */
tutti_trainer *make_trainer(tutti_job *job, tutti_model *model, tutti_trainer_options options);

/* A job of this process alone, also under a launcher. */
tutti_job *open_alone(void);
tutti_job *open_around(tt_comm *existing);

uint64_t hash_of(const tutti_model *model);
/* The largest difference between their stored values. */
double distance(tutti_model *a, tutti_model *b);
/* Of a result, whatever its type. */
double value_at(const tutti_array *array, size_t index);
bool last_error_has(const char *part);

#endif
