/* What `tutti decode` reads beside a model: `data`, `tokens`, and perhaps `words` and `references`.
 * They go through a network of CTC, and then through an encoder-decoder. */
#include "tutti/decode.h"

#include "api/check.h"
#include "fuzz.h"

enum { DIM = 4 };

static tutti_status apply(tutti_graph *graph, const char *op, tutti_node a, tutti_node b,
                          tutti_node *node) {
    return tutti_graph_apply(graph, op, NULL, (tutti_node[]){a, b}, 1 + (b != TUTTI_NO_NODE), node);
}

static tutti_status build(tutti_graph *graph, bool is_ctc) {
    tutti_node z = 0, tokens = 0, loss = 0;
    TT_TRY(tutti_graph_input(graph, "x", DIM, &z));
    TT_TRY(tutti_graph_input_along(graph, "y", DIM, "text", &tokens));
    if (is_ctc) return apply(graph, "ctc", z, tokens, &loss);
    tutti_node earlier = 0;
    TT_TRY(apply(graph, "past_value", tokens, TUTTI_NO_NODE, &earlier));
    TT_TRY(tutti_graph_apply(graph, "attention", NULL, (tutti_node[]){earlier, z, z}, 3, &z));
    return apply(graph, "cross_entropy_with_softmax", z, tokens, &loss);
}

static const char *if_given(const char *name) {
    return fuzz_file(name).bytes ? name : NULL;
}

static tutti_status decode_with(tutti_job *job, bool is_ctc) {
    tutti_graph *graph = NULL;
    tutti_model *model = NULL;
    const tutti_decode_options options = {(const char *[]){"data"},
                                          1,
                                          if_given("references"),
                                          .beam = 3,
                                          .max_tokens = is_ctc ? 0 : 6,
                                          if_given("words"),
                                          "tokens"};
    tutti_decode_summary summary;
    tutti_status status = tutti_graph_create(&graph);
    if (status == TUTTI_OK) status = build(graph, is_ctc);
    if (status == TUTTI_OK)
        status = tutti_model_create(graph, &(tutti_model_options){TUTTI_PRECISION_DOUBLE}, &model);
    if (status == TUTTI_OK) status = tutti_decode(model, job, &options, &summary);
    if (status == TUTTI_OK && summary.n_failed) status = TT_FAIL(TUTTI_ERR_DATA, "some failed");
    tutti_model_destroy(model);
    tutti_graph_destroy(graph);
    return status;
}

tutti_status fuzz_run(void) {
    tutti_job *job = NULL;
    tutti_status status = tt_job_open_alone(&job);
    if (status == TUTTI_OK) status = decode_with(job, true);
    if (status == TUTTI_OK) status = decode_with(job, false);
    return tutti_job_close(job, status);
}
