#include "cntk/plan/kaldi.h"

#include <string.h>
#include <strings.h>

#include "base/lines.h"
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"
#include "cntk/plan/stream.h"

static const tt_choice label_types[] = {
    {"category", TUTTI_STREAM_TABLE_LABELS}, {"tokens", TUTTI_STREAM_TABLE_TOKENS}, {NULL}};

static const tt_choice cmvn_kinds[] = {{"none", TUTTI_CMVN_NONE},
                                       {"mean", TUTTI_CMVN_MEAN},
                                       {"meanVariance", TUTTI_CMVN_MEAN_AND_VARIANCE},
                                       {NULL}};

static bool has(const tt_block *block, const char *key) {
    const tt_setting *setting = tt_block_find(block, key);
    return setting && *setting->text;
}

bool tt_cntk_names_table(const tt_block *block, bool in_kaldi_reader) {
    if (has(block, "featureTable") || has(block, "labelTable")) return true;
    return in_kaldi_reader && (has(block, "rx") || has(block, "scpFile") || has(block, "mlfFile"));
}

const char *tt_cntk_table_location(const char *specifier) {
    size_t length = strspn(specifier, "abcdefghijklmnopqrstuvwxyz, ");
    bool has_flags = specifier[length] == ':' &&
                     (memmem(specifier, length, "ark", 3) || memmem(specifier, length, "scp", 3));
    return has_flags ? specifier + length + 1 + strspn(specifier + length + 1, " \t") : specifier;
}

static bool is_path(const char *location) {
    return *location && strcmp(location, "-") != 0 && location[strlen(location) - 1] != '|';
}

const char *tt_cntk_file_of(const tutti_stream_options *stream, const char *given) {
    bool is_table = stream->format == TUTTI_STREAM_TABLE ||
                    stream->format == TUTTI_STREAM_TABLE_LABELS ||
                    stream->format == TUTTI_STREAM_TABLE_TOKENS;
    const char *location = is_table ? tt_cntk_table_location(given) : given;
    return is_path(location) ? location : NULL;
}

static tutti_path specifier_on_line(const tt_setting *setting, const char *text, size_t line) {
    tt_document *document = setting->document;
    const char *location = tt_cntk_table_location(text);
    if (location == text)
        tt_setting_reject(setting,
                          "expected a file that holds an rspecifier, such as scp:feats.scp or "
                          "ark:labels.ark, but its line %zu starts '%.40s'; to name a table "
                          "itself, put scp: or ark: before it",
                          line, text);
    const char *found =
        is_path(location) ? tt_cntk_listed_path(document, setting->text, location) : location;
    return (tutti_path){tt_document_format(document, "%.*s%s", (int)(location - text), text, found),
                        tt_document_format(document, "%s:%zu", setting->text, line)};
}

/* CNTK's keys name a file that holds the rspecifier. One that is given directly is taken too. */
static tutti_path read_specifier(const tt_setting *setting) {
    tutti_path table = tt_setting_path(setting);
    if (!table.path || tt_cntk_table_location(table.path) != table.path) return table;
    tt_document *document = setting->document;
    tt_lines *lines = NULL;
    if (!tt_document_check(document, setting->origin, tt_lines_open(table.path, &lines)))
        return table;
    tt_line line = {0};
    while (tt_document_check(document, setting->origin, tt_lines_next(lines, &line)) && line.text &&
           !*tt_trim(line.text)) {
    }
    table = specifier_on_line(setting, line.text ? tt_trim(line.text) : "", (size_t)line.number);
    tt_lines_close(lines);
    return table;
}

tutti_cmvn tt_cntk_plan_cmvn(tt_block *block) {
    const tt_setting *stats = tt_block_get_own(block, "cmvnStats");
    const tt_setting *speakers = tt_block_get_own(block, "utt2spk");
    tutti_cmvn cmvn = {.stats = tt_setting_path(stats), .speakers = tt_setting_path(speakers)};
    cmvn.kind = tt_setting_choice(tt_block_get(block, "cmvn"), cmvn_kinds,
                                  cmvn.stats.path || cmvn.speakers.path ? TUTTI_CMVN_MEAN
                                                                        : TUTTI_CMVN_NONE);
    if (cmvn.speakers.path) cmvn.speakers.path = tt_cntk_table_location(cmvn.speakers.path);
    return cmvn.kind == TUTTI_CMVN_NONE ? (tutti_cmvn){0} : cmvn;
}

static tutti_stream_options feature_stream(tt_block *block) {
    tutti_path table = tt_setting_path(tt_block_get_own(block, "featureTable"));
    bool is_cntks = !table.path;
    if (is_cntks) table = read_specifier(tt_block_require_own(block, "rx"));
    tutti_stream_options stream = tt_cntk_frames_of(block, TUTTI_STREAM_TABLE, table);
    if (is_cntks) stream.key_list = tt_setting_path(tt_block_get_own(block, "scpFile"));
    stream.cmvn = tt_cntk_plan_cmvn(block);
    return stream;
}

static tutti_stream_options label_stream(tt_block *block) {
    tutti_path table = tt_setting_path(tt_block_get_own(block, "labelTable"));
    if (!table.path) table = read_specifier(tt_block_require_own(block, "mlfFile"));
    tutti_stream_options stream = tt_cntk_classes_of(block, label_types);
    tt_cntk_set_files(block->document, &stream, &table, 1);
    tt_cntk_plan_tokens(block, &stream);
    stream.label_delay =
        (size_t)tt_setting_integer(tt_block_get(block, "targets_delay"), 0, INT32_MAX, 0);
    return stream;
}

bool tt_cntk_names_labels(const tt_block *block) {
    return !has(block, "featureTable") && (has(block, "labelTable") || has(block, "mlfFile"));
}

tutti_stream_options tt_cntk_table_stream(tt_block *block) {
    return tt_cntk_names_labels(block) ? label_stream(block) : feature_stream(block);
}

static void compare_cmvn(tt_document *document, const tutti_stream_options *trained,
                         const tutti_reader_options *reader) {
    for (size_t i = 0; i < reader->n_streams; i++) {
        const tutti_stream_options *stream = &reader->streams[i];
        if (stream->format != TUTTI_STREAM_TABLE || strcasecmp(stream->name, trained->name) != 0 ||
            stream->cmvn.kind == trained->cmvn.kind)
            continue;
        tt_document_tell(document, TUTTI_EVENT_WARNING, stream->dim_origin,
                         "stream '%s' has cmvn = %s, but %s in training (%s); make them equal, "
                         "unless one table is normalised already",
                         stream->name, cmvn_kinds[stream->cmvn.kind].word,
                         cmvn_kinds[trained->cmvn.kind].word, trained->dim_origin);
    }
}

void tt_cntk_compare_cmvn(tt_document *document, const tt_cntk_plan *plan) {
    if (tt_document_failed(document)) return;
    const tt_cntk_command *end = plan->commands + plan->n_commands;
    for (const tt_cntk_command *training = plan->commands; training < end; training++) {
        if (training->action != TT_ACTION_TRAIN) continue;
        for (size_t i = 0; i < training->reader.options.n_streams; i++) {
            const tutti_stream_options *trained = &training->reader.options.streams[i];
            compare_cmvn(document, trained, &training->train.validation.options);
            for (const tt_cntk_command *later = training + 1; later < end; later++)
                if (strcmp(later->model_path.path, training->model_path.path) == 0)
                    compare_cmvn(document, trained, &later->reader.options);
        }
    }
}
