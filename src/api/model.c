#include "api/check.h"
#include "store/model_file.h"
#include "store/variable.h"
#include "train/arrays/loop.h"
#include "train/evaluate.h"

static const tutti_model_options defaults = {0};

tutti_status tutti_model_create(const tutti_graph *graph, const tutti_model_options *options,
                                tutti_model **model) {
    if (!options) options = &defaults;
    TT_REQUIRE(graph && model && options->threads >= 0);
    TT_TRY(tt_model_create(graph, options, model));
    tutti_status status = tt_model_initialize(*model, options->seed);
    if (status != TUTTI_OK) {
        tt_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

tutti_status tutti_model_load(const char *path, const tutti_model_options *options,
                              tutti_model **model) {
    if (!options) options = &defaults;
    TT_REQUIRE(path && model && options->threads >= 0);
    return tt_model_load(path, options, model);
}

tutti_status tutti_model_save(const tutti_model *model, const char *path) {
    TT_REQUIRE(model && path);
    tt_model_refresh((tutti_model *)model);
    return tt_model_save(model, NULL, path);
}

void tutti_model_destroy(tutti_model *model) {
    tt_model_destroy(model);
}

const tutti_graph *tutti_model_graph(const tutti_model *model) {
    return model ? model->graph : NULL;
}

tutti_status tutti_model_describe(const tutti_model *model, tutti_model_info *info) {
    TT_REQUIRE(model && info);
    tt_model_refresh((tutti_model *)model);
    bool is_double = model->stored_type == TT_DOUBLE;
    *info = (tutti_model_info){
        .kernels = model->kernels,
        .parameters = tt_model_parameter_count(model),
        .params_hash = tt_model_hash(model),
        .format_version = model->format_version,
        .stored_precision = is_double ? TUTTI_PRECISION_DOUBLE : TUTTI_PRECISION_FLOAT,
        .epochs = (uint32_t)model->history.epochs,
        .steps = model->history.steps,
        .samples = model->history.samples,
        .parent_hash = model->history.parent_hash,
    };
    return TUTTI_OK;
}

bool tutti_model_front_end(const tutti_model *model, const char *input,
                           tutti_stream_options *stream) {
    const tt_input_front_end *found =
        model && input && stream ? tt_front_ends_find(&model->front_ends, input) : NULL;
    if (!found || !found->settings) return false;
    *stream = (tutti_stream_options){found->input,
                                     TUTTI_STREAM_AUDIO,
                                     .context_left = found->context_left,
                                     .context_right = found->context_right,
                                     .cmvn.kind = found->cmvn,
                                     .front_end = found->settings};
    return true;
}

bool tutti_model_tokens(const tutti_model *model, const char *input, tutti_tokens *tokens) {
    const tutti_tokens *found =
        model && input && tokens ? tt_token_lists_find(&model->token_lists, input) : NULL;
    if (found) *tokens = *found;
    return found;
}

tutti_status tutti_model_evaluate(tutti_model *model, tutti_job *job, tutti_reader *reader,
                                  const tutti_evaluate_options *options, double *means) {
    TT_REQUIRE(model && reader && options && (options->nodes || !options->n_nodes));
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_wait(job));
    tt_model_refresh(model);
    TT_ACTIVITY(job, "evaluating");
    return tt_job_share_failure(job, tt_evaluate(model, job, reader, options, means));
}

tutti_status tutti_model_write(tutti_model *model, tutti_job *job, tutti_reader *reader,
                               const tutti_write_options *options, uint64_t *n_samples) {
    TT_REQUIRE(model && reader && options);
    TT_REQUIRE(options->n_nodes && options->nodes && options->writers);
    TT_TRY(tt_check_job(job));
    if (options->others_wait) TT_TRY(tt_loops_wait(job));
    tt_model_refresh(model);
    TT_ACTIVITY(job, "writing outputs");
    return tt_write(model, job, reader, options, n_samples);
}
