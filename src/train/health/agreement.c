#include "train/health/agreement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "comm/health/pulse.h"
#include "store/graph_json.h"
#include "train/checkpoints/settings.h"

typedef struct differences {
    json_t *mine, *first; /* this worker's settings, and worker 0's */
    tt_text text;
    bool in_config, in_data;
} differences;

static void compare(differences *d, const char *key) {
    if (!tt_setting_differs(d->mine, d->first, key)) return;
    const char *last_word = strrchr(key, ' ');
    *(last_word && strcmp(last_word, " data") == 0 ? &d->in_data : &d->in_config) = true;
    tt_text_format(&d->text, "%s%s is ", d->text.length ? "; " : "", key);
    tt_setting_word(&d->text, d->mine, d->first, key);
    tt_text_format(&d->text, ", against ");
    tt_setting_word(&d->text, d->first, d->mine, key);
}

static tutti_status find_differences(int rank, json_t *mine, const char *first) {
    differences d = {mine, json_loads(first, 0, NULL)};
    if (!d.first) return TT_NO_MEMORY();
    for (void *at = json_object_iter(d.first); at; at = json_object_iter_next(d.first, at))
        compare(&d, json_object_iter_key(at));
    for (void *at = json_object_iter(mine); at; at = json_object_iter_next(mine, at))
        if (!json_object_get(d.first, json_object_iter_key(at)))
            compare(&d, json_object_iter_key(at));
    char host[TT_HOST_SIZE];
    tt_host_name(host);
    if (d.in_config || d.in_data)
        tt_error_set("worker %d on %s has %s than worker 0: %s. Give all workers the same files",
                     rank, host,
                     !d.in_data    ? "another config"
                     : d.in_config ? "another config and other data"
                                   : "other data",
                     tt_text_string(&d.text));
    tt_text_free(&d.text);
    json_decref(d.first);
    return d.in_config ? TUTTI_ERR_USAGE : d.in_data ? TUTTI_ERR_DATA : TUTTI_OK;
}

static tutti_status compare_with_first(const tutti_job *job, json_t *settings) {
    char *text = json_dumps(settings, 0);
    uint64_t size = text ? strlen(text) + 1 : 0;
    tutti_status status =
        text ? tt_comm_broadcast(job->comm, TT_FOR_SETUP, &size, sizeof size) : TT_NO_MEMORY();
    char *first = status == TUTTI_OK ? realloc(text, size) : NULL;
    if (!first) {
        free(text);
        return status == TUTTI_OK ? TT_NO_MEMORY() : status;
    }
    status = tt_comm_broadcast(job->comm, TT_FOR_SETUP, first, size);
    if (status == TUTTI_OK)
        status =
            tt_job_agree(job, find_differences(tt_comm_info(job->comm)->rank, settings, first));
    free(first);
    return status;
}

static tutti_status add_network(json_t *settings, const tutti_model *model) {
    char *graph = NULL, text[96];
    TT_TRY(tt_graph_to_json(model->graph, &graph));
    snprintf(text, sizeof text, "one of %" PRIu64 " parameters with the digest %016" PRIx64,
             tt_model_parameter_count(model), (uint64_t)XXH3_64bits(graph, strlen(graph)));
    free(graph);
    const char *precision = model->bf16_factors                ? "bf16"
                            : model->tf32_factors              ? "tf32"
                            : model->device->type == TT_DOUBLE ? "double"
                                                               : "float";
    bool failed = json_object_set_new(settings, "the network", json_string(text)) ||
                  json_object_set_new(settings, "precision", json_string(precision)) ||
                  json_object_set_new(settings, "the device",
                                      json_string(model->device->is_gpu ? "a GPU" : "the CPU"));
    return failed ? TT_NO_MEMORY() : TUTTI_OK;
}

tutti_status tt_check_same_training(const tutti_trainer *t, const tutti_fit_options *fit) {
    if (tt_job_workers(t->job) == 1) return TUTTI_OK;
    json_t *settings = json_deep_copy(t->settings);
    tutti_status status = settings ? add_network(settings, t->model) : TT_NO_MEMORY();
    if (status == TUTTI_OK && fit) status = tt_settings_of_fit(settings, fit);
    if (status == TUTTI_OK) status = compare_with_first(t->job, settings);
    json_decref(settings);
    return status;
}

tutti_status tt_check_same_data(const tutti_job *job, const tutti_reader *reader) {
    if (tt_job_workers(job) == 1) return TUTTI_OK;
    json_t *settings = json_object();
    tutti_status status = settings ? tt_settings_of_data(settings, reader) : TT_NO_MEMORY();
    if (status == TUTTI_OK) status = compare_with_first(job, settings);
    json_decref(settings);
    return status;
}
