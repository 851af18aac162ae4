/* An op's translation into ONNX is one row of a table. */
#ifndef TUTTI_EXPORT_OPS_RULES_H
#define TUTTI_EXPORT_OPS_RULES_H

#include "export/tracks.h"
#include "graph/queries.h"

/* A node that works sample by sample, with inputs that all have the same frames. */
typedef struct tt_sample_site {
    tt_exporter *x;
    const tt_node *node;
    const char *onnx_op;
    const tt_value *in[TT_MAX_INPUTS]; /* NULL for one that was left out */
    size_t n_leading;
    const tt_track *track; /* NULL with one leading dimension, as in the body of a loop */
} tt_sample_site;

/* A row has one of the two functions, or a refusal. With none, it is an op whose value is always
 * fixed or fed. */
typedef struct tt_onnx_rule {
    const char *op;
    tt_wire (*by_sample)(const tt_sample_site *site);
    const char *onnx_op; /* for ops that share a function */
    /* It translates the inputs that it needs. */
    tt_value (*along_time)(tt_exporter *x, const tt_node *node);
    unsigned unread; /* a bit for each input that only gives it an axis */
    const char *refusal;
} tt_onnx_rule;

/* One for each file here, and each ends with a row of zeros. */
extern const tt_onnx_rule tt_element_rules[], tt_shape_rules[], tt_score_rules[], tt_time_rules[],
    tt_attention_rules[], tt_cell_rules[], tt_loop_rules[];

/* NULL for a custom op. */
const tt_onnx_rule *tt_onnx_rule_of(const tt_node *node);
tt_value tt_translate_sample(tt_sample_site site);

/* loops.c: notes each needed node's loop, and translates one loop as a whole. */
void tt_find_loops(tt_exporter *x);
void tt_translate_loop(tt_exporter *x, tutti_node name);

/* time.c: [batch, dim] from that input, or else from the setting "initial". NULL for zeros. */
tt_wire tt_initial_state(tt_exporter *x, const tt_node *node, size_t input, size_t dim);
/* The sum of each sequence's frames so far. */
tt_value tt_sum_over_time(tt_exporter *x, const tt_node *node, const tt_value *frames);

#endif
