/* Opens each set with the reader that will train on it, so that what init accepts, training does.
 */
#include <string.h>

#include "base/file.h"
#include "data/index/corpus.h"
#include "data/reader.h"
#include "init/draft.h"

enum { FEATURES, LABELS, N_STREAMS };

#define USUAL_FRAME_SECONDS 0.01

typedef struct measurer {
    const tt_draft *draft;
    tt_data_set *set;
} measurer;

/* CTC needs a frame for each token, and a blank between two of a kind. */
static void count_misfits(tt_data_set *set, const tt_screened *sequence) {
    size_t n_tokens = sequence->lengths[LABELS], n_needed = n_tokens;
    for (size_t i = 1; i < n_tokens; i++)
        n_needed += sequence->classes[i] == sequence->classes[i - 1];
    for (size_t stride = 1; stride <= TT_LONGEST_STRIDE; stride++)
        set->n_too_short[stride] +=
            tt_divide_up(sequence->least_lengths[FEATURES], stride) < n_needed;
}

static tutti_status measure_sequence(const tt_screened *sequence, void *user) {
    const measurer *m = user;
    tt_data_set *set = m->set;
    uint32_t n_labels = sequence->lengths[LABELS];
    if (m->draft->recipe->kind == TT_RECIPE_CLASSIFIER && n_labels != 1)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the recipe classifier needs one word for each utterance, but '%s' has "
                       "%" PRIu32 " in %s; for transcripts take the recipe ctc",
                       sequence->name, n_labels, set->labels);
    set->n_utterances++;
    set->n_frames += sequence->lengths[FEATURES];
    set->n_tokens += n_labels;
    if (!sequence->classes) return TUTTI_OK; /* soft posteriors */
    for (size_t i = 0; i < n_labels; i++)
        set->class_counts[sequence->classes[i]]++;
    count_misfits(set, sequence);
    return TUTTI_OK;
}

/* A relative path in a list is sought from the working directory, and then from the list's folder.
 */
static bool needs_working_directory(const tt_source *source, tt_arena *arena) {
    const char *list = source->lists->path;
    for (size_t i = 0; i < source->files.all.count; i++) {
        const char *path = tt_source_file(source, i);
        if (*path == '/' || !tt_file_exists(path)) continue;
        const char *beside =
            tt_arena_format(arena, "%.*s%s", (int)(tt_base_name(list) - list), list, path);
        return !beside || !tt_file_exists(beside);
    }
    return false;
}

static tutti_status measure_reader(tt_draft *draft, tt_data_set *set, tutti_reader *reader) {
    const tt_corpus *corpus = tt_reader_corpus(reader);
    for (size_t i = 0; i < corpus->n_members; i++)
        set->needs_working_directory |=
            needs_working_directory(&corpus->members[i].source, draft->arena);
    uint32_t period = corpus->members->source.frame_period;
    draft->frame_seconds = period ? period * 1e-7 : USUAL_FRAME_SECONDS;
    set->class_counts = TT_ARENA_NEW(draft->arena, uint64_t, draft->n_classes);
    if (!set->class_counts) return TT_NO_MEMORY();
    return tt_reader_screen(reader, LABELS, measure_sequence, &(measurer){draft, set});
}

static tutti_status measure_set(tt_draft *draft, tt_data_set *set, const char *class_list) {
    static const double speeds[] = {0.9, 1, 1.1}; /* those of the recipes */
    const tutti_stream_options streams[N_STREAMS] = {
        [FEATURES] = {"features", set->feature_format, &(tutti_path){set->features}, 1, draft->dim,
                      .front_end = draft->front_end},
        [LABELS] = {"labels", set->label_format, &(tutti_path){set->labels}, 1, draft->n_classes,
                    .state_list = {class_list}, .token_unit = draft->unit}};
    bool is_perturbed = tt_draft_has_audio(draft) && set == &draft->sets[TT_TRAIN];
    tutti_reader_options options = {streams,
                                    N_STREAMS,
                                    .max_errors = draft->request->max_errors,
                                    .speeds = is_perturbed ? speeds : NULL,
                                    .n_speeds = is_perturbed ? TT_COUNT(speeds) : 0,
                                    .allow_commands = draft->request->allow_commands};
    tutti_reader *reader = NULL;
    TT_TRY(tt_reader_open(&options, draft->request->notifier, &reader));
    tutti_status status = measure_reader(draft, set, reader);
    tt_reader_close(reader);
    return status;
}

static tutti_status check_some_choice(const tt_draft *draft) {
    const tt_data_set *train = &draft->sets[TT_TRAIN];
    if (draft->recipe->kind != TT_RECIPE_CLASSIFIER) return TUTTI_OK;
    for (size_t i = 0; i < draft->n_classes; i++)
        if (train->class_counts[i] == train->n_utterances)
            return TT_FAIL(TUTTI_ERR_DATA,
                           "all of %s is of the class '%s', but a classifier needs two or more; in "
                           "a folder, each subfolder is a class",
                           train->given, draft->names[i]);
    return TUTTI_OK;
}

tutti_status tt_draft_measure(tt_draft *draft, const char *class_list) {
    TT_TRY(measure_set(draft, &draft->sets[TT_TRAIN], class_list));
    TT_TRY(check_some_choice(draft));
    return measure_set(draft, &draft->sets[TT_VALID], class_list);
}
