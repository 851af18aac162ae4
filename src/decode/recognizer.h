/* A model with the search that suits it: features in, text out. */
#ifndef TUTTI_DECODE_RECOGNIZER_H
#define TUTTI_DECODE_RECOGNIZER_H

#include "base/text.h"
#include "decode/seq2seq.h"
#include "tutti/decode.h"

/* It must not move. A zeroed one may be closed. */
typedef struct tt_recognizer {
    tt_decode_plan plan;
    const tt_node *input;
    tt_classes tokens; /* has a name for every class: its number, if no other */
    tt_lexicon lexicon;
    tt_search search;
    tutti_status (*search_frames)(const tt_search *, tt_logits, tt_hypothesis *); /* or NULL */
    size_t max_tokens;
    tt_halves halves;
    tutti_inference *network, *decoder; /* with a decoder, the first is only the encoder */
    int threads;
} tt_recognizer;

/* One utterance of a batch. */
typedef struct tt_recognition {
    size_t n_frames; /* 0 leaves it out */
    size_t item;     /* its place among those that are not left out */
    tt_hypothesis best;
    tt_failure failure;
} tt_recognition;

/* Close it whatever this returns. */
TT_MUST_USE tutti_status tt_recognizer_open(tt_recognizer *recognizer, tutti_model *model,
                                            const tutti_decode_options *options,
                                            tt_notifier notifier);
void tt_recognizer_close(tt_recognizer *recognizer);

/* `rows` has the frames of one after another. A search that fails leaves that in its utterance. */
TT_MUST_USE tutti_status tt_recognize(tt_recognizer *recognizer, const float *rows,
                                      tt_recognition *utterances, size_t n_utterances);
/* Its words, with one space between any two. */
TT_MUST_USE tutti_status tt_recognizer_write(const tt_recognizer *recognizer,
                                             const tt_hypothesis *hypothesis, tt_text *text);

#endif
