#include "decode/utterances.h"

#include <stdlib.h>
#include <string.h>

#include "data/audio/clips.h"
#include "data/kinds.h"
#include "decode/references.h"

static tutti_status add_entry(tt_utterance_list *list, const tt_feature_source *source,
                              const tt_entry *entry) {
    const char *failure = entry->fault || entry->n_frames ? entry->fault : "it has no frames";
    return TT_PUSH(&list->all, (tt_listed_utterance){entry->key, entry->other_key, NULL, source,
                                                     entry, .failure = failure});
}

static tutti_status add_source(tt_utterance_list *list, const char *path, tt_notifier notifier) {
    tt_feature_source *source = TT_ARENA_NEW(&list->arena, tt_feature_source, 1);
    TT_TRY(source ? TT_PUSH(&list->sources, source) : TT_NO_MEMORY());
    TT_TRY(tt_feature_source_open(source, path, &list->recipe, notifier));
    uint64_t n_rejected = 0;
    for (size_t i = 0; i < source->source.entries.count; i++) {
        TT_TRY(add_entry(list, source, &source->source.entries.items[i]));
        n_rejected += source->source.entries.items[i].fault != NULL;
    }
    list->n_bad_lines += source->n_faults - tt_min(source->n_faults, n_rejected);
    list->lacks_stats |= source->lacks_stats;
    return TUTTI_OK;
}

/* A recording is keyed by its base name, unless another file has that too. */
static tutti_status add_recording(tt_utterance_list *list, const char *path,
                                  const tt_table *base_names) {
    bool is_shared = tt_table_find_repeat(base_names, tt_base_name(path)) != TT_ABSENT;
    tt_clip clip;
    TT_TRY(tt_clip_name(&clip, is_shared ? path : tt_base_name(path), &list->arena));
    list->lacks_stats |= list->recipe.trained.has_cmvn_stats && !list->recipe.options->cmvn_stats;
    return TT_PUSH(&list->all,
                   (tt_listed_utterance){clip.key, *clip.other_key ? clip.other_key : NULL,
                                         .recording = path});
}

/* A base name stands in for a key only if no other utterance has it. */
static tutti_status claim_loosely(tt_listed_utterance *utterances, size_t n,
                                  tt_references *references) {
    tt_table base_names = {0};
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < n && status == TUTTI_OK; i++)
        status = tt_table_add(&base_names, tt_base_name(utterances[i].key), (uint32_t)i, NULL);
    for (tt_listed_utterance *u = utterances; u < utterances + n && status == TUTTI_OK; u++) {
        const char *base = tt_base_name(u->key);
        if (u->reference || tt_table_find_repeat(&base_names, base) != TT_ABSENT) continue;
        u->reference = tt_references_claim_loosely(references, base);
        if (!u->reference && u->other_key)
            u->reference = tt_references_claim_loosely(references, tt_base_name(u->other_key));
    }
    tt_table_free(&base_names);
    return status;
}

/* Else all the data would be decoded, only to count as wrong. */
static tutti_status check_overlap(const tt_listed_utterance *utterances, size_t n,
                                  const tt_references *references) {
    for (size_t i = 0; i < n; i++)
        if (utterances[i].reference) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "no utterance has a reference in %s, whose keys are like '%s', while the data's "
                   "are like '%s'; give --references another file, or none",
                   references->path, references->all.items->key, utterances->key);
}

/* Gives the utterances from `first` on their references, and adds one for each that is left. */
static tutti_status match(tt_utterance_list *list, size_t first, tt_references *references) {
    if (references->all.count == 0) return TUTTI_OK;
    for (size_t i = first; i < list->all.count; i++)
        list->all.items[i].reference = tt_references_claim(references, list->all.items[i].key);
    TT_TRY(claim_loosely(list->all.items + first, list->all.count - first, references));
    TT_TRY(check_overlap(list->all.items + first, list->all.count - first, references));
    for (size_t i = 0; i < references->all.count; i++) {
        const tt_reference_text *left = &references->all.items[i];
        if (left->is_claimed) continue;
        TT_TRY(TT_PUSH(&list->all, (tt_listed_utterance){
                                       left->key, NULL, left->text,
                                       .failure = "it has a reference, but is not in the data"}));
    }
    return TUTTI_OK;
}

typedef struct lister {
    tt_utterance_list *list;
    const tt_classes *tokens;
    tt_notifier notifier;
    tt_table base_names; /* of all data */
    tt_references references;
} lister;

/* A model that takes no audio refuses a recording as it would a list of them. */
static tutti_status add_data(lister *l, const char *path) {
    tt_utterance_list *list = l->list;
    size_t first = list->all.count;
    if (list->recipe.front_end && tt_is_lone_recording(path))
        return add_recording(list, path, &l->base_names);
    TT_TRY(add_source(list, path, l->notifier));
    if (list->recipe.options->references) return TUTTI_OK;
    TT_TRY(tt_references_find(&l->references, path, l->tokens, l->notifier));
    TT_TRY(match(list, first, &l->references));
    tt_references_free(&l->references);
    return TUTTI_OK;
}

/* Such lines look alike in the output, and may be scored against the same reference. */
static tutti_status warn_of_shared_keys(const tt_utterance_list *list, tt_notifier notifier) {
    tt_table keys = {0};
    const char *example = NULL;
    size_t n_repeats = 0;
    tutti_status status = TUTTI_OK;
    for (uint32_t i = 0; i < list->all.count && status == TUTTI_OK; i++) {
        uint32_t earlier = TT_ABSENT;
        status = tt_table_add(&keys, list->all.items[i].key, i, &earlier);
        if (earlier != TT_ABSENT && n_repeats++ == 0) example = list->all.items[i].key;
    }
    tt_table_free(&keys);
    if (example)
        tt_warn(notifier,
                "the key of an earlier utterance comes again in %zu, such as '%s'; each is "
                "decoded and counted",
                n_repeats, example);
    return status;
}

static tutti_status list_all(lister *l) {
    const tutti_decode_options *options = l->list->recipe.options;
    if (options->references && strcmp(options->references, "none") != 0)
        TT_TRY(tt_references_read(&l->references, options->references));
    for (size_t i = 0; i < options->n_data; i++)
        TT_TRY(tt_table_add(&l->base_names, tt_base_name(options->data[i]), (uint32_t)i, NULL));
    for (size_t i = 0; i < options->n_data; i++)
        TT_TRY(add_data(l, options->data[i]));
    TT_TRY(warn_of_shared_keys(l->list, l->notifier));
    if (l->list->lacks_stats)
        tt_warn(l->notifier, "the model is trained with CMVN by the statistics of speakers or of a "
                             "corpus, but here each utterance has only its own, which may cost "
                             "accuracy; --cmvn-stats gives others");
    return match(l->list, 0, &l->references);
}

tutti_status tt_utterance_list_open(tt_utterance_list *list, const tt_classes *tokens,
                                    tt_notifier notifier) {
    lister l = {list, tokens, notifier, .references.arena = &list->arena};
    tutti_status status = list_all(&l);
    tt_references_free(&l.references);
    tt_table_free(&l.base_names);
    return status;
}

void tt_utterance_list_close(tt_utterance_list *list) {
    for (size_t i = 0; i < list->sources.count; i++)
        tt_feature_source_close(list->sources.items[i]);
    free(list->sources.items);
    free(list->all.items);
    tt_arena_free(&list->arena);
}

static tutti_status read_recording(const tt_feature_source *source, const char *path,
                                   tt_feature_rows *rows) {
    const tt_entry *entry = source->source.entries.items;
    if (entry->n_frames) return tt_feature_source_read(source, entry, rows, (tt_notifier){0});
    return TT_FAIL(TUTTI_ERR_DATA, "%s is too short for a frame", path);
}

tutti_status tt_utterance_read(const tt_utterance_list *list, const tt_listed_utterance *u,
                               tt_feature_rows *rows, tt_notifier notifier) {
    if (u->failure) return TT_FAIL(TUTTI_ERR_DATA, "%s", u->failure);
    if (u->entry) return tt_feature_source_read(u->source, u->entry, rows, notifier);
    tt_feature_source source;
    tutti_status status =
        tt_feature_source_open(&source, u->recording, &list->recipe, (tt_notifier){0});
    if (status == TUTTI_OK) status = read_recording(&source, u->recording, rows);
    tt_feature_source_close(&source);
    return status;
}
