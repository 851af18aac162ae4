#include "cntk/plan/stream.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/lines.h"
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/audio.h"

enum { MAX_CONTEXT = 10000 };

static const tt_choice feature_types[] = {{"real", 0}, {NULL}};
static const tt_choice label_types[] = {
    {"category", TUTTI_STREAM_MLF}, {"tokens", TUTTI_STREAM_MLF_TOKENS}, {NULL}};
static const tt_choice token_units[] = {
    {"words", TUTTI_TOKEN_WORDS}, {"characters", TUTTI_TOKEN_CHARACTERS}, {NULL}};
static const tt_choice text_formats[] = {
    {"dense", TUTTI_STREAM_CTF_DENSE}, {"sparse", TUTTI_STREAM_CTF_SPARSE}, {NULL}};

static size_t read_dim(const tt_setting *setting) {
    return (size_t)tt_setting_integer(setting, 1, INT32_MAX, 0);
}

static tutti_stream_options start_stream(tt_block *block, tutti_stream_format format,
                                         const tt_setting *dim) {
    return (tutti_stream_options){.name = block->setting->key,
                                  .format = format,
                                  .dim = read_dim(dim),
                                  .dim_origin = dim ? dim->origin : NULL};
}

void tt_cntk_set_files(tt_document *document, tutti_stream_options *stream, const tutti_path *files,
                       size_t n_files) {
    tutti_path *copy = TT_DOCUMENT_NEW(document, tutti_path, n_files);
    if (!copy || n_files == 0) return;
    stream->files = memcpy(copy, files, n_files * sizeof *files);
    stream->n_files = n_files;
}

static void set_file(tutti_stream_options *stream, const tt_setting *setting) {
    tutti_path file = tt_setting_path(setting);
    if (setting) tt_cntk_set_files(setting->document, stream, &file, 1);
}

static void read_context(tt_setting *setting, tutti_stream_options *stream) {
    tt_setting_list sides = tt_setting_array(setting);
    size_t left = (size_t)tt_setting_integer(tt_setting_at(sides, 0), 0, MAX_CONTEXT, 0);
    size_t right = (size_t)tt_setting_integer(tt_setting_at(sides, 1), 0, MAX_CONTEXT, 0);
    if (sides.count > 2 || (sides.count == 1 && left % 2 == 0))
        tt_setting_reject(setting, "expected an odd number of frames, or left:right");
    stream->context_left = sides.count == 1 ? left / 2 : left;
    stream->context_right = sides.count == 1 ? right / 2 : right;
}

tutti_stream_options tt_cntk_frames_of(tt_block *block, tutti_stream_format format,
                                       tutti_path file) {
    bool knows_dim = format == TUTTI_STREAM_AUDIO;
    tutti_stream_options stream = start_stream(
        block, format, knows_dim ? tt_block_get(block, "dim") : tt_block_require(block, "dim"));
    if (!stream.dim_origin) stream.dim_origin = file.origin;
    tt_cntk_set_files(block->document, &stream, &file, 1);
    tt_setting_choice(tt_block_get_own(block, "type"), feature_types, 0);
    read_context(tt_block_get(block, "contextWindow"), &stream);
    stream.repeat_over_utterance = tt_setting_bool(tt_block_get(block, "expandToUtterance"), false);
    return stream;
}

tutti_stream_options tt_cntk_feature_stream(tt_block *block) {
    tutti_path audio = tt_setting_path(tt_block_get_own(block, "audio"));
    if (audio.path) return tt_cntk_audio_stream(block, audio);
    tutti_stream_options stream = tt_cntk_frames_of(
        block, TUTTI_STREAM_HTK, tt_setting_path(tt_block_require_own(block, "scpFile")));
    stream.path_prefix = tt_setting_path(tt_block_get(block, "prefixPathInSCP")).path;
    return stream;
}

const char *tt_cntk_listed_path(tt_document *document, const char *list, const char *path) {
    const char *slash = strrchr(list, '/');
    if (slash && *path != '/' && !tt_file_exists(path)) {
        const char *beside =
            tt_document_format(document, "%.*s/%s", (int)(slash - list), list, path);
        if (tt_file_exists(beside)) return beside;
    }
    return tt_document_substring(document, path, strlen(path));
}

static void read_file_list(const tt_setting *setting, tutti_stream_options *stream) {
    tt_document *document = setting->document;
    tt_lines *lines = NULL;
    if (!tt_document_check(document, setting->origin, tt_lines_open(setting->text, &lines))) return;
    TT_ARRAY(tutti_path) files = {0};
    tt_line line;
    while (!tt_document_failed(document) &&
           tt_document_check(document, setting->origin, tt_lines_next(lines, &line)) && line.text) {
        const char *path = tt_trim(line.text);
        if (!*path) continue;
        tutti_path file = {
            tt_cntk_listed_path(document, setting->text, path),
            tt_document_format(document, "%s:%zu", setting->text, (size_t)line.number)};
        tt_document_check(document, NULL, TT_PUSH(&files, file));
    }
    tt_lines_close(lines);
    if (files.count == 0) tt_setting_reject(setting, "the list names no file");
    tt_cntk_set_files(document, stream, files.items, files.count);
    free(files.items);
}

static void read_mlf_keys(tt_block *block, tutti_stream_options *stream) {
    bool has_file = tt_setting_path(tt_block_get_own(block, "mlfFile")).path;
    const tt_setting *list = has_file ? NULL : tt_block_get_own(block, "mlfFileList");
    if (list)
        read_file_list(list, stream);
    else
        set_file(stream, tt_block_require_own(block, "mlfFile"));
    const tt_setting *level = tt_block_get_own(block, "tokenLevel");
    stream->token_level = read_dim(level);
    if (stream->format != TUTTI_STREAM_MLF_TOKENS)
        tt_setting_reject(level, "needs labelType = tokens");
}

void tt_cntk_plan_tokens(tt_block *block, tutti_stream_options *stream) {
    const tt_setting *unit = tt_block_get_own(block, "tokenUnit");
    const tt_setting *end = tt_block_get_own(block, "endToken");
    stream->token_unit = tt_setting_choice(unit, token_units, TUTTI_TOKEN_WORDS);
    stream->end_token = end && *end->text ? end->text : NULL;
    if (stream->format != TUTTI_STREAM_MLF && stream->format != TUTTI_STREAM_TABLE_LABELS) return;
    tt_setting_reject(unit, "needs textFile, or labelType = tokens");
    tt_setting_reject(end, "needs textFile, or labelType = tokens");
}

tutti_stream_options tt_cntk_classes_of(tt_block *block, const tt_choice *types) {
    const tt_setting *dim = tt_block_get(block, "labelDim");
    if (!dim) dim = tt_block_get(block, "dim");
    if (!dim) tt_block_fail_missing(block, "labelDim", "labelDim");
    const tt_setting *type = tt_block_get(block, "labelType");
    int format =
        tt_setting_choice(type ? type : tt_block_get_own(block, "type"), types, types[0].value);
    tutti_stream_options stream = start_stream(block, format, dim);
    stream.state_list = tt_setting_path(tt_block_get(block, "labelMappingFile"));
    return stream;
}

tutti_stream_options tt_cntk_label_stream(tt_block *block) {
    tutti_stream_options stream = tt_cntk_classes_of(block, label_types);
    const tt_setting *text = tt_block_get_own(block, "textFile");
    if (tt_setting_path(text).path) {
        stream.format = TUTTI_STREAM_TRANSCRIPT;
        set_file(&stream, text);
    } else {
        read_mlf_keys(block, &stream);
    }
    tt_cntk_plan_tokens(block, &stream);
    stream.target_list = tt_setting_path(tt_block_get(block, "labelToTargetMappingFile"));
    if (stream.target_list.path) stream.target_dim = read_dim(tt_block_require(block, "targetDim"));
    return stream;
}

tutti_stream_options tt_cntk_text_stream(tt_block *block, const tt_setting *file) {
    int format = tt_setting_choice(tt_block_require_own(block, "format"), text_formats,
                                   TUTTI_STREAM_CTF_DENSE);
    tutti_stream_options stream = start_stream(block, format, tt_block_require_own(block, "dim"));
    set_file(&stream, file);
    stream.alias = tt_setting_path(tt_block_get_own(block, "alias")).path;
    return stream;
}
