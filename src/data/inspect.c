#include "data/inspect.h"

#include <string.h>

#include "base/file.h"
#include "data/audio/clips.h"
#include "data/audio/extract.h"
#include "data/formats/ctf.h"
#include "data/formats/foreign.h"
#include "data/formats/htk.h"
#include "data/formats/mlf.h"
#include "data/formats/scp.h"
#include "data/formats/text.h"
#include "data/formats/tokens.h"
#include "data/tables/format.h"

typedef tutti_status walk_function(const char *path, const tt_visitor *visitor);

/* Any line with times decides, so that a damaged alignment is not shown as a transcript. */
static walk_function *walk_for_labels(tt_lines *lines) {
    for (tt_line line; tt_next_filled_line(lines, &line) == TUTTI_OK && line.text;)
        if (tt_mlf_line_has_times(line.text)) return tt_mlf_walk;
    return tt_mlf_walk_tokens;
}

static tutti_status refuse_audio_list(const char *path, const tt_visitor *visitor) {
    (void)visitor;
    return TT_FAIL(
        TUTTI_ERR_USAGE,
        "%s is a folder or a list of audio; dump one of its files, or see their features with "
        "`tutti features %s ark,t:-`",
        path, path);
}

static bool is_named(const char *path, const char *name) {
    return strcmp(tt_base_name(path), name) == 0;
}

static bool lists_audio(const char *path) {
    if (tt_is_folder(path)) return !tt_table_recognise(path);
    return is_named(path, "wav.scp") || is_named(path, "segments") || tt_is_manifest(path);
}

/* A path in a script may hold blanks too, but then it shows by its marks, or by being there. */
static bool is_key_and_words(const char *path, const char *line) {
    if (!strpbrk(line, " \t") || strpbrk(line, "=/\\") || line[tt_key_length(line)]) return false;
    const char *bracket = strrchr(line, '[');
    tt_arena arena = {0};
    const char *file = tt_locate(&arena, path, line);
    bool is_file = (bracket && strchr(bracket, ',')) || (file && tt_file_exists(file));
    tt_arena_free(&arena);
    return !is_file;
}

static walk_function *walk_for_text(const char *path, const char *first_line, tt_lines *rest) {
    if (tt_mlf_is_header(first_line)) return walk_for_labels(rest);
    if (is_named(path, "text")) return tt_transcript_walk;
    if (strchr(first_line, '|')) return tt_ctf_walk;
    if (!strchr(first_line, '=') && tt_has_audio_extension(first_line)) return refuse_audio_list;
    return is_key_and_words(path, first_line) ? tt_transcript_walk : tt_scp_walk;
}

/* Binary data is taken for a damaged HTK file, whose reader then says what is wrong with it. */
static tutti_status choose_walk(const char *path, walk_function **walk) {
    *walk = refuse_audio_list;
    if (lists_audio(path)) return TUTTI_OK;
    *walk = tt_audio_walk;
    if (!tt_htk_recognise(path) && tt_is_audio_file(path)) return TUTTI_OK;
    *walk = tt_htk_walk;
    if (tt_htk_recognise(path)) return TUTTI_OK;
    *walk = tt_table_show;
    if (tt_table_recognise(path)) return TUTTI_OK;
    *walk = tt_htk_walk;
    tt_lines *lines = NULL;
    TT_TRY(tt_lines_open(path, &lines));
    tt_line line;
    tutti_status status = tt_next_filled_line(lines, &line);
    if (status == TUTTI_OK && line.text) *walk = walk_for_text(path, line.text, lines);
    bool is_empty = status == TUTTI_OK && !line.text;
    tt_lines_close(lines);
    return is_empty ? TT_FAIL(TUTTI_ERR_DATA, "%s holds no data", path) : TUTTI_OK;
}

tutti_status tt_inspect(const char *path, const tt_visitor *visitor) {
    walk_function *walk = NULL;
    tutti_status status = choose_walk(path, &walk);
    if (status == TUTTI_OK) status = walk(path, visitor);
    return tt_explain_foreign((tutti_path){path}, NULL, status);
}
