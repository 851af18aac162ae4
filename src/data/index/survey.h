/* Reads every utterance of a corpus by itself, and goes on after any fault. */
#ifndef TUTTI_DATA_INDEX_SURVEY_H
#define TUTTI_DATA_INDEX_SURVEY_H

#include "data/index/corpus.h"

/* A zeroed survey is empty. */
typedef struct tt_survey {
    tt_arena arena;
    uint64_t **class_counts; /* for each column; NULL for one that holds no classes */
    uint64_t *contents;      /* a hash of the leader's values, by the utterances' numbers */
} tt_survey;

/* Takes a corpus that lists all faults. Each further fault is a warning too, and its utterance is
 * taken out. Free the survey whatever this returns. */
TT_MUST_USE tutti_status tt_survey_corpus(tt_corpus *corpus, tt_survey *survey);
void tt_survey_free(tt_survey *survey);

/* Warns of each utterance of `held_out` that `training` has too, by name or by its values. */
TT_MUST_USE tutti_status tt_survey_overlap(const tt_corpus *training, const tt_survey *of_training,
                                           const tt_corpus *held_out, const tt_survey *of_held_out,
                                           tt_notifier notifier);

#endif
