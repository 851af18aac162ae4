#include "decode/references.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/audio/clips.h"
#include "data/formats/mlf.h"
#include "data/formats/tokens.h"
#include "data/kinds.h"
#include "decode/errors.h"

static tutti_status add_short_key(tt_references *r, const char *key, size_t length) {
    const char *copy = tt_arena_substring(r->arena, key, length);
    return copy ? tt_table_add(&r->by_short_key, copy, (uint32_t)r->all.count, NULL)
                : TT_NO_MEMORY();
}

static tutti_status add(tt_references *r, const char *key, const char *words) {
    tt_text text = {0};
    tt_append_words(&text, words);
    tt_reference_text added = {tt_arena_string(r->arena, key), tt_text_keep(&text, r->arena)};
    if (!added.key || !added.text) return TT_NO_MEMORY();
    uint32_t earlier = tt_table_find(&r->by_key, key);
    if (earlier != TT_ABSENT && strcmp(r->all.items[earlier].text, added.text) == 0)
        return TUTTI_OK;
    if (earlier != TT_ABSENT)
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' has another reference already; remove one of them",
                       key);
    TT_TRY(tt_table_add(&r->by_key, added.key, (uint32_t)r->all.count, NULL));
    const char *base = tt_base_name(key);
    TT_TRY(add_short_key(r, base, strlen(base)));
    if (base[tt_key_length(base)]) TT_TRY(add_short_key(r, base, tt_key_length(base)));
    return TT_PUSH(&r->all, added);
}

static tutti_status take_line(tt_line *line, void *user) {
    tt_text words = {0};
    tt_append_words(&words, line->text);
    tutti_status status = tt_text_status(&words);
    char *rest = words.bytes;
    const char *key = status == TUTTI_OK && rest ? tt_next_word(&rest) : NULL;
    if (key) status = add(user, key, rest);
    tt_text_free(&words);
    return status;
}

static tutti_status take_record(const tt_record *record, void *user) {
    tt_text words = {0};
    for (size_t i = 0; i < record->n_frames; i++)
        tt_append_words(&words, record->names[i]);
    tutti_status status = tt_text_status(&words);
    if (status == TUTTI_OK) status = add(user, record->key, tt_text_string(&words));
    tt_text_free(&words);
    return status;
}

static tutti_status take_clip(const tt_clip *clip, void *user) {
    return clip->text ? add(user, clip->key, clip->text) : TUTTI_OK;
}

/* The faults of a list that is the data too have been told already. */
static tutti_status read_clips(tt_references *r, const char *path, bool is_data) {
    r->path = path;
    return tt_each_clip(&(tt_clip_walk){{path},
                                        .tolerance = &(tt_tolerance){.lists_all = is_data},
                                        .take = take_clip,
                                        .rests_on = tt_ignore_path,
                                        .user = r,
                                        .wants_only_text = true});
}

static tutti_status read_file(tt_references *r, const char *path) {
    if (tt_is_manifest(path)) return read_clips(r, path, false);
    r->path = path;
    if (tt_first_line_passes(path, tt_mlf_is_header))
        return tt_mlf_walk_tokens(path, &(tt_visitor){take_record, r});
    return tt_location_each_line((tutti_path){path}, false, take_line, r);
}

tutti_status tt_references_read(tt_references *r, const char *path) {
    const char *text = tt_is_folder(path) ? tt_kaldi_file(path, "text", r->arena) : NULL;
    TT_TRY(read_file(r, text ? text : path));
    return r->all.count ? TUTTI_OK : TT_FAIL(TUTTI_ERR_DATA, "%s holds no references", path);
}

static bool can_write_any(const tt_references *r, const tt_classes *tokens) {
    for (size_t i = 0; i < r->all.count; i++)
        if (tt_classes_can_write(tokens, r->all.items[i].text)) return true;
    return false;
}

/* Characters can spell a speaker's name as well as a word, so only the user can tell. */
static tutti_status read_subfolders(tt_references *r, const char *folder, const tt_classes *tokens,
                                    tt_notifier notifier) {
    TT_TRY(read_clips(r, folder, true));
    if (r->all.count == 0) return TUTTI_OK;
    if (!can_write_any(r, tokens)) {
        tt_note(notifier,
                "%s: the model knows none of the subfolders' names, such as '%s', so they "
                "are no references.",
                folder, r->all.items->text);
        tt_references_free(r);
    } else if (tokens->unit == TUTTI_TOKEN_CHARACTERS) {
        tt_warn(notifier,
                "%s: the subfolders' names, such as '%s', are taken for what is said in them; if "
                "they are not, give --references none",
                folder, r->all.items->text);
    }
    return TUTTI_OK;
}

tutti_status tt_references_find(tt_references *r, const char *data, const tt_classes *tokens,
                                tt_notifier notifier) {
    const char *text = tt_kaldi_file(data, "text", r->arena);
    if (text) return read_file(r, text);
    if (tt_is_manifest(data)) return read_clips(r, data, true);
    if (!tt_is_folder(data) || tt_kaldi_file(data, "wav.scp", r->arena) ||
        tt_kaldi_file(data, "feats.scp", r->arena))
        return TUTTI_OK;
    return read_subfolders(r, data, tokens, notifier);
}

void tt_references_free(tt_references *r) {
    free(r->all.items);
    tt_table_free(&r->by_key);
    tt_table_free(&r->by_short_key);
    *r = (tt_references){.arena = r->arena};
}

const char *tt_references_claim(tt_references *r, const char *key) {
    uint32_t index = tt_table_find(&r->by_key, key);
    if (index == TT_ABSENT) return NULL;
    r->all.items[index].is_claimed = true;
    return r->all.items[index].text;
}

const char *tt_references_claim_loosely(tt_references *r, const char *base_name) {
    uint32_t index = tt_table_find(&r->by_short_key, base_name);
    if (index == TT_ABSENT || r->all.items[index].is_claimed ||
        tt_table_find_repeat(&r->by_short_key, base_name) != TT_ABSENT)
        return NULL;
    return tt_references_claim(r, r->all.items[index].key);
}
