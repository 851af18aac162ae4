#include "tutti/config.h"

#include <stdlib.h>
#include <string.h>

#include "cntk/language/source.h"
#include "cntk/plan/kaldi.h"
#include "cntk/run/run.h"

struct tutti_config {
    tt_document document;
};

static tutti_status bad_argument(const char *function) {
    return TT_FAIL(TUTTI_ERR_USAGE, "%s: an argument is NULL or out of range", function);
}

tutti_status tutti_config_parse(const char *const *arguments, size_t n_arguments,
                                tutti_config **config) {
    if (!config) return bad_argument(__func__);
    *config = NULL;
    for (size_t i = 0; i < n_arguments; i++)
        if (!arguments || !arguments[i]) return bad_argument(__func__);
    tutti_config *parsed = calloc(1, sizeof *parsed);
    if (!parsed) return TT_NO_MEMORY();
    tutti_status status = tt_document_load(&parsed->document, arguments, n_arguments);
    if (status == TUTTI_OK)
        *config = parsed;
    else
        tutti_config_destroy(parsed);
    return status;
}

tutti_status tutti_config_log_settings(tutti_config *config, tutti_log_settings *settings) {
    if (!config || !settings) return bad_argument(__func__);
    tt_cntk_plan_log(&config->document, settings);
    return tt_document_status(&config->document);
}

/* A command that is written to shares standard output, so what it prints is sent to the log. */
static tutti_status keep_table_off_stdout(tt_document *document, tutti_path *table,
                                          const char *owner) {
    if (!table->path) return TUTTI_OK;
    const char *location = tt_cntk_table_location(table->path), *comma = strrchr(location, ',');
    if (*location == '|') {
        table->path = tt_document_format(document, "%.*s| exec >&2; %s",
                                         (int)(location - table->path), table->path, location + 1);
        return tt_document_status(document);
    }
    if (comma) location = comma + 1;
    if (strcmp(location, "-") != 0 && strcmp(location, "/dev/stdout") != 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "%s: Kaldicmd = %s and %s cannot share standard output; write to a file, or "
                   "leave %s out",
                   table->origin, table->path, owner, owner);
}

static tutti_status keep_off_stdout(tt_document *document, tt_cntk_plan *plan, const char *owner) {
    for (size_t i = 0; i < plan->n_commands; i++) {
        if (plan->commands[i].action != TT_ACTION_WRITE) continue;
        tt_cntk_writing *write = &plan->commands[i].write;
        for (size_t j = 0; j < write->n_outputs; j++)
            TT_TRY(keep_table_off_stdout(document, &write->outputs[j].wspecifier, owner));
        tutti_path output = write->text_path;
        if (output.path && strcmp(output.path, "-") == 0)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "%s: outputPath = - and %s cannot share standard output; write to a "
                           "file, or leave %s out",
                           output.origin, owner, owner);
    }
    return TUTTI_OK;
}

tutti_status tutti_config_run(tutti_config *config, tutti_job *job,
                              const tutti_run_options *options) {
    if (!config || !job || (options && options->threads < 0)) return bad_argument(__func__);
    tt_document *document = &config->document;
    document->allow_commands = options && options->allow_commands;
    tt_cntk_plan plan;
    tt_cntk_plan_all(document, tutti_job_describe(job), &plan);
    tt_document_deliver(document, tt_cntk_notifier(job));
    TT_TRY(tt_document_status(document));
    if (options && options->stdout_owner)
        TT_TRY(keep_off_stdout(document, &plan, options->stdout_owner));
    if (options && options->threads > 0) plan.model.threads = options->threads;
    for (size_t i = 0; options && i < plan.n_commands; i++)
        if (plan.commands[i].action == TT_ACTION_TRAIN)
            plan.commands[i].train.fit.rollback = options->rollback;
    TT_TRY(tt_cntk_choose_devices(&plan, job));
    if (options && options->trial) return tt_cntk_try(document, &plan, job, options);
    return tt_cntk_run(document, &plan, job);
}

void tutti_config_destroy(tutti_config *config) {
    if (!config) return;
    tt_document_free(&config->document);
    free(config);
}
