/* A draft as the values of its recipe's text. */
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "init/draft.h"
#include "init/template.h"

typedef struct formatter {
    tt_arena *arena;
    bool is_out_of_memory;
} formatter;

TT_PRINTF(2, 3) static const char *format(formatter *f, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = tt_arena_vformat(f->arena, pattern, arguments);
    va_end(arguments);
    f->is_out_of_memory |= !text;
    return text ? text : "";
}

static const char *count(formatter *f, uint64_t n) {
    return format(f, "%" PRIu64, n);
}

static const char *count_unless_zero(formatter *f, uint64_t n) {
    return n ? count(f, n) : NULL;
}

static const char *key_of(tutti_stream_format stream_format) {
    switch (stream_format) {
    case TUTTI_STREAM_AUDIO: return "audio";
    case TUTTI_STREAM_TABLE: return "featureTable";
    case TUTTI_STREAM_HTK: return "scpFile";
    case TUTTI_STREAM_TRANSCRIPT: return "textFile";
    case TUTTI_STREAM_TABLE_LABELS: return "labelTable";
    default: return "mlfFile";
    }
}

static const char *features(formatter *f, const tt_data_set *set) {
    return format(f, "%s = \"%s\"", key_of(set->feature_format), set->features);
}

static const char *labels(formatter *f, const tt_draft *draft, const tt_data_set *set) {
    return format(f, "%s = \"%s\"%s%s%s", key_of(set->label_format), set->labels,
                  set->label_format == TUTTI_STREAM_MLF_TOKENS ? " ; labelType = tokens" : "",
                  draft->unit == TUTTI_TOKEN_CHARACTERS ? " ; tokenUnit = characters" : "",
                  draft->recipe->kind == TT_RECIPE_SEQ2SEQ ? " ; endToken = \"" TT_END_TOKEN "\""
                                                           : "");
}

/* From lines `--name=value` to the items of a block. */
static const char *front_end(formatter *f, const char *conf) {
    const char *items = NULL;
    for (const char *line = conf; line && *line; line = strchr(line, '\n') + 1) {
        const char *name = line + strlen("--"), *value = strchr(line, '=') + 1;
        items = format(f, "%s%s%.*s = %.*s", items ? items : "", items ? " ; " : "",
                       (int)(value - 1 - name), name, (int)strcspn(value, "\n"), value);
    }
    return items;
}

static const char *working_directory(formatter *f, const tt_draft *draft) {
    char folder[PATH_MAX];
    if (!tt_draft_needs_working_directory(draft) || !getcwd(folder, sizeof folder)) return NULL;
    return format(f, "%.*s", (int)strcspn(folder, "\r\n"), folder);
}

tutti_status tt_draft_format(const tt_draft *draft, tt_text *config) {
    formatter *f = &(formatter){draft->arena};
    const tt_data_set *train = &draft->sets[TT_TRAIN], *valid = &draft->sets[TT_VALID];
    const tt_sizes *sizes = &draft->sizes;
    bool has_audio = tt_draft_has_audio(draft);
    size_t second_stride = sizes->stride == 4 ? 2 : 1;
    size_t n_too_short = tt_max(tt_draft_too_short(draft, train), tt_draft_too_short(draft, valid));
    const tt_template_value values[] = {
        {"origin", tt_origin_cntk, true},
        {"sgd", tt_sgd_cntk, true},
        {"readers", tt_readers_cntk, true},
        {"scores", tt_scores_cntk, true},

        {"amount", format(f, "%s", tt_draft_amount(draft, train).text)},
        {"working_directory", working_directory(f, draft)},
        {"model", draft->model},
        {"unit", tt_draft_unit(draft)},
        {"dim", count(f, draft->dim)},
        {"width", count(f, sizes->width)},
        {"layers", count(f, sizes->layers)},
        {"first_stride", count(f, sizes->stride / second_stride)},
        {"second_stride", count(f, second_stride)},

        {"epochs", count(f, sizes->epochs)},
        {"minibatch", count(f, sizes->minibatch)},
        {"learning_rate", format(f, "%g", sizes->learning_rate)},
        {"warmup_steps", count(f, sizes->warmup_steps)},

        {"frame_mode", draft->recipe->kind == TT_RECIPE_HYBRID ? "true" : "false"},
        {"front_end", front_end(f, draft->front_end)},
        {"stored_dim", has_audio ? NULL : count(f, draft->dim)},
        {"classes", count(f, draft->n_classes)},
        {"class_list", draft->class_list},
        {"max_errors", count_unless_zero(f, draft->request->max_errors + n_too_short)},
        {"window", count_unless_zero(f, sizes->window)},
        {"speeds", has_audio ? "0.9:1.0:1.1" : NULL},
        {"frequency_mask", count_unless_zero(f, draft->dim / 6)},
        {"train_features", features(f, train)},
        {"train_labels", labels(f, draft, train)},
        {"valid_features", features(f, valid)},
        {"valid_labels", labels(f, draft, valid)},
        {"valid_key", key_of(valid->feature_format)},
        {"valid_path", valid->features},
        {NULL}};
    if (f->is_out_of_memory) return TT_NO_MEMORY();
    return tt_template_fill(draft->recipe->text, values, config);
}
