/* What kind of data a path names, and where its labels lie. */
#include <string.h>

#include "base/file.h"
#include "cntk/plan/kaldi.h"
#include "data/audio/clips.h"
#include "data/formats/mlf.h"
#include "data/kinds.h"
#include "data/tables/format.h"
#include "init/draft.h"
#include "init/paths.h"

/* Where labels are sought: in a Kaldi directory, and in place of a list's extension. */
typedef struct label_names {
    const char *what;
    const char *in_directory[4], *after_list[4];
} label_names;

static const label_names transcripts = {"transcripts", {"text"}, {".text", ".mlf"}};
static const label_names alignments = {
    "alignments", {"ali.scp", "ali.ark", "ali.mlf"}, {".ali.scp", ".ali.ark", ".mlf"}};
static const char *const state_lists[] = {"state.list", "states.list", "states.txt", NULL};

/* The first of the files that start with `length` bytes of `path`, and end with one of `ends`. */
static const char *first_file(tt_arena *arena, const char *path, size_t length,
                              const char *const *ends) {
    for (; *ends; ends++) {
        const char *file = tt_arena_format(arena, "%.*s%s", (int)length, path, *ends);
        if (file && tt_file_exists(file) && !tt_is_folder(file)) return file;
    }
    return NULL;
}

static const char *first_beside(tt_arena *arena, const char *file, const char *const *names) {
    return first_file(arena, file, (size_t)(tt_base_name(file) - file), names);
}

static bool points_into_archive(const char *line) {
    return strstr(line, ".ark:");
}

static tutti_status locate_features(const tt_draft *draft, tt_data_set *set) {
    const char *path = NULL;
    TT_TRY(tt_config_path(draft->arena, set->given, &path));
    if (*path == '/' && !tt_file_exists(path))
        path = first_file(draft->arena, path, strlen(path), (const char *[]){".scp", NULL});
    if (!path)
        return TT_FAIL(TUTTI_ERR_DATA, "%s: there is no file or folder %s", set->flag, set->given);
    set->features = path;
    /* Alignments were made for stored features. Other recipes take audio, so that models can. */
    set->feature_format =
        tt_format_of_features(path, !draft->recipe->needs_alignments, draft->arena);
    return TUTTI_OK;
}

static bool carries_transcripts(const tt_draft *draft, const tt_data_set *set) {
    if (set->feature_format != TUTTI_STREAM_AUDIO) return false;
    return tt_is_folder(set->features) ? !tt_kaldi_file(set->features, "wav.scp", draft->arena)
                                       : tt_is_manifest(set->features);
}

static const char *seek_labels(const tt_draft *draft, const tt_data_set *set,
                               const label_names *names) {
    const char *path = tt_cntk_table_location(set->features), *found = NULL;
    for (const char *const *name = names->in_directory; *name && !found; name++)
        found = tt_kaldi_file(path, *name, draft->arena);
    if (found) return found;
    if (names == &transcripts && carries_transcripts(draft, set)) return path;
    return first_file(draft->arena, path, tt_key_length(path), names->after_list);
}

static tutti_status fail_without_labels(const tt_draft *draft, const tt_data_set *set) {
    bool aligns = draft->recipe->needs_alignments;
    const char *other = "";
    if (seek_labels(draft, set, aligns ? &transcripts : &alignments))
        other = aligns ? "; or take the recipe ctc, which needs only transcripts"
                       : "; or take the recipe hybrid, which trains on the alignments there";
    return TT_FAIL(TUTTI_ERR_DATA,
                   "the recipe %s needs %s, but %s has none; name %s with %s-labels%s",
                   draft->recipe->name, aligns ? alignments.what : transcripts.what, set->given,
                   aligns ? "an MLF or a Kaldi table of pdf-ids" : "Kaldi's `text` or an MLF",
                   set->flag, other);
}

static tutti_status tell_label_format(const tt_draft *draft, tt_data_set *set) {
    bool is_mlf = tt_first_line_passes(set->labels, tt_mlf_is_header);
    if (draft->recipe->needs_alignments) {
        set->label_format = is_mlf ? TUTTI_STREAM_MLF : TUTTI_STREAM_TABLE_LABELS;
        if (is_mlf || (!tt_is_folder(set->labels) && tt_table_recognise(set->labels)))
            return TUTTI_OK;
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s is no MLF and no Kaldi table of alignments; for transcripts take the "
                       "recipe ctc",
                       set->labels);
    }
    set->label_format = is_mlf ? TUTTI_STREAM_MLF_TOKENS : TUTTI_STREAM_TRANSCRIPT;
    if (*set->labels == '/' && !tt_first_line_passes(set->labels, points_into_archive))
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s is a Kaldi table, not a file of transcripts; for alignments take the recipe "
                   "hybrid",
                   set->labels);
}

static tutti_status locate_labels(const tt_draft *draft, tt_data_set *set, const char *given) {
    const label_names *names = draft->recipe->needs_alignments ? &alignments : &transcripts;
    const char *found = given ? given : seek_labels(draft, set, names);
    if (!found) return fail_without_labels(draft, set);
    TT_TRY(tt_config_path(draft->arena, found, &set->labels));
    if (*set->labels == '/' && !tt_file_exists(set->labels))
        return TT_FAIL(TUTTI_ERR_DATA, "there is no file %s", found);
    const char *text = tt_kaldi_file(set->labels, "text", draft->arena);
    if (text && names == &transcripts) set->labels = text;
    return tell_label_format(draft, set);
}

static tutti_status locate_state_list(tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    const char *list = draft->request->state_list;
    if (!list && train->label_format == TUTTI_STREAM_MLF)
        list = first_beside(draft->arena, train->labels, state_lists);
    return list ? tt_config_path(draft->arena, list, &draft->class_list) : TUTTI_OK;
}

tutti_status tt_draft_locate(tt_draft *draft) {
    const tt_init_request *request = draft->request;
    tt_data_set *train = &draft->sets[TT_TRAIN], *valid = &draft->sets[TT_VALID];
    *train = (tt_data_set){"--train", request->train};
    *valid = (tt_data_set){"--valid", request->valid};
    TT_TRY(locate_features(draft, train));
    TT_TRY(locate_features(draft, valid));
    if (tt_draft_has_audio(draft) != (valid->feature_format == TUTTI_STREAM_AUDIO))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s is read as audio, but %s as stored features; name two of a kind, such "
                       "as the wav.scp of each",
                       (tt_draft_has_audio(draft) ? train : valid)->given,
                       (tt_draft_has_audio(draft) ? valid : train)->given);
    TT_TRY(locate_labels(draft, train, request->train_labels));
    TT_TRY(locate_labels(draft, valid, request->valid_labels));
    return locate_state_list(draft);
}
