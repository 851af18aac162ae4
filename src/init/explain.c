/* What init found and chose, in words. */
#include <stdio.h>

#include "base/file.h"
#include "data/source.h"
#include "init/draft.h"

tt_amount tt_draft_amount(const tt_draft *draft, const tt_data_set *set) {
    double hours = tt_draft_hours(draft, set);
    const char *unit = hours >= 1 ? "hours" : hours >= 1.0 / 60 ? "minutes" : "seconds";
    double length = hours * (hours >= 1 ? 1 : hours >= 1.0 / 60 ? 60 : 3600);
    tt_amount amount;
    snprintf(amount.text, sizeof amount.text, "%zu utterance%s, %.1f %s", set->n_utterances,
             set->n_utterances == 1 ? "" : "s", length, unit);
    return amount;
}

const char *tt_draft_unit(const tt_draft *draft) {
    if (draft->recipe->needs_alignments) return "states";
    if (draft->recipe->kind == TT_RECIPE_CLASSIFIER) return "classes";
    return draft->unit == TUTTI_TOKEN_WORDS ? "words" : "characters";
}

static void explain_set(const tt_draft *draft, const tt_data_set *set, const char *title) {
    tt_notifier notifier = draft->request->notifier;
    tt_note(notifier, "%-11s %s; labels from %s", title, tt_draft_amount(draft, set).text,
            set->labels);
    size_t n_too_short = tt_draft_too_short(draft, set);
    if (n_too_short)
        tt_warn(notifier,
                "%s: %zu utterances have too few frames for their tokens; the config skips them "
                "with maxErrors, and `tutti check` names them",
                set->given, n_too_short);
}

static void explain_features(const tt_draft *draft) {
    tt_notifier notifier = draft->request->notifier;
    if (tt_draft_has_audio(draft))
        tt_note(notifier, "features    %zu filterbanks, from audio at %d Hz", draft->dim,
                draft->sample_rate);
    else
        tt_note(notifier, "features    %zu stored values every %.3g ms", draft->dim,
                draft->frame_seconds * 1000);
}

static void explain_classes(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    tt_notifier notifier = draft->request->notifier;
    tt_recipe_kind kind = draft->recipe->kind;
    if (kind == TT_RECIPE_CTC || kind == TT_RECIPE_SEQ2SEQ)
        tt_note(notifier, "tokens      %zu, which are %s; %.1f a second", draft->n_classes,
                tt_draft_unit(draft),
                (double)train->n_tokens / (tt_draft_hours(draft, train) * 3600));
    else if (kind == TT_RECIPE_CLASSIFIER)
        tt_note(notifier, "classes     %zu", draft->n_classes);
    else if (draft->class_list && !draft->names)
        tt_note(notifier, "states      %zu, from %s", draft->n_classes, draft->class_list);
    else if (draft->names)
        tt_note(notifier, "states      %zu, sorted by name; for a decoder's order, use --states",
                draft->n_classes);
    else
        tt_note(notifier, "states      %zu, by the highest label; if there are more, set labelDim",
                draft->n_classes);
}

static void warn_of_unseen(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN], *valid = &draft->sets[TT_VALID];
    tt_text examples = {0};
    size_t n_unseen = 0;
    for (size_t i = 0; i < draft->n_classes; i++) {
        if (train->class_counts[i] || !valid->class_counts[i] || n_unseen++ >= TT_MOST_NAMED)
            continue;
        if (draft->names)
            tt_text_format(&examples, " '%s'", draft->names[i]);
        else
            tt_text_format(&examples, " %zu", i);
    }
    if (n_unseen)
        tt_warn(draft->request->notifier,
                "training lacks %zu of the %s in %s, which will count as errors:%s%s", n_unseen,
                tt_draft_unit(draft), valid->given, tt_text_string(&examples),
                n_unseen > TT_MOST_NAMED ? " ..." : "");
    tt_text_free(&examples);
}

/* One script may list both sets, and their labels tell them apart. */
static bool validates_on_training_data(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN], *valid = &draft->sets[TT_VALID];
    return tt_is_same_file(train->features, valid->features) &&
           tt_is_same_file(train->labels, valid->labels);
}

/* Transition ids count from 1, and pdf-ids from 0. */
static bool looks_like_transition_ids(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    if (train->label_format != TUTTI_STREAM_TABLE_LABELS || train->class_counts[0]) return false;
    for (size_t i = 1; i < draft->n_classes; i++)
        if (train->class_counts[i]) return true;
    return false; /* soft labels are not counted */
}

void tt_draft_explain(const tt_draft *draft) {
    tt_notifier notifier = draft->request->notifier;
    const tt_sizes *sizes = &draft->sizes;
    explain_set(draft, &draft->sets[TT_TRAIN], "training");
    explain_set(draft, &draft->sets[TT_VALID], "validation");
    explain_features(draft);
    explain_classes(draft);
    tt_note(notifier, "network     width %zu, layers %zu, a frame every %.3g ms", sizes->width,
            sizes->layers, (double)sizes->stride * draft->frame_seconds * 1000);
    tt_note(notifier, "schedule    %zu epochs, in minibatches of %zu frames", sizes->epochs,
            sizes->minibatch);
    tt_note(notifier, "wrote       %s%s%s", draft->request->config, draft->names ? " and " : "",
            draft->names ? tt_base_name(draft->class_list) : "");

    warn_of_unseen(draft);
    if (validates_on_training_data(draft))
        tt_warn(notifier, "--train and --valid name the same data, so the validation error will "
                          "look better than it is; set some utterances aside for --valid");
    if (looks_like_transition_ids(draft))
        tt_warn(notifier, "no label of %s is 0; if they are transition ids, use ali-to-pdf first",
                draft->sets[TT_TRAIN].labels);
    if (tt_draft_needs_working_directory(draft))
        tt_warn(notifier, "the lists hold relative paths, so run the config from this folder");
    if (tt_file_exists(draft->model))
        tt_warn(notifier, "%s is from an earlier run; add makeMode=false to train afresh over it",
                draft->model);
}
