/* Sequence networks that train from a small generated file, on the workers of support/ranks.h. */
#ifndef TUTTI_TESTS_TOY_H
#define TUTTI_TESTS_TOY_H

#include "layers/builder.h"
#include "layers/layers.h"
#include "train/trainer.h"

/* Each sequence has the streams "source", of up to LONGEST tokens; "target", those reversed and
 * then END; "previous", the token before each of the source's; "weight", for each of those; and
 * "first", the source's first token alone. */
enum { TOKENS = 8, END = TOKENS, LONGEST = 8 };

/* Returns the length. */
size_t toy_source(uint64_t number, int32_t *tokens);

typedef struct toy {
    tutti_job job;
    char path[64];
    tutti_reader *reader;
    tutti_model *model;
    double first_loss, last_loss; /* of the epochs */
    double mean_weight;           /* of a sample, in the last loss */
} toy;

/* The sequences from 0 up to `count`, with only those streams that the graph has inputs for. It
 * takes the graph over. The toy must stay where it is. */
void toy_open(toy *t, tutti_graph *graph, size_t count, tutti_precision precision);
void toy_close(toy *t);
/* Minimises the node "loss". */
TT_MUST_USE tutti_status toy_train(toy *t, tutti_trainer_options options, uint32_t epochs);

tutti_node toy_input(tt_builder *b, const char *name, size_t dim, const char *axis);

/* LAYER(b, lstm, x, .cells = 8) */
#define LAYER(b, kind, x, ...) LAYER_WITH(b, kind, kind, x, __VA_ARGS__)
#define LAYER_WITH(b, kind, options, x, ...)                                                       \
    (toy_keep(b, tt_layer_##kind((b)->graph, x, &(tutti_##options##_options){__VA_ARGS__},         \
                                 &toy_result)))
extern tutti_node toy_result;
tutti_node toy_keep(tt_builder *b, tutti_status status);

#endif
