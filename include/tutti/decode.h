/* From audio or features to words, and how many of those are wrong. See docs/decoding.md. */
#ifndef TUTTI_DECODE_H
#define TUTTI_DECODE_H

#include "tutti/model.h"

/* The fewest edits that turn references into what was recognised. */
typedef struct tutti_error_counts {
    uint64_t length; /* of the references, in words or characters */
    uint64_t substitutions, deletions, insertions;
} tutti_error_counts;

/* Adds those of one utterance to `counts`, as Kaldi's compute-wer counts them. Blanks separate
 * words, and are no characters. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_count_errors(const char *reference, const char *text,
                                                         tutti_token_unit unit,
                                                         tutti_error_counts *counts);

/* Pointers are valid during the handler's call. */
typedef struct tutti_transcript {
    const char *key;
    const char *text;       /* words with one space between them, or a class */
    double log_probability; /* of the text, so far as the search has added it up */
    const char *reference;  /* NULL if it has none */
    const char *failure;    /* NULL, or else why it is not decoded; its text is then empty */
} tutti_transcript;

/* A failure, made with tutti_fail, ends the decoding. */
typedef tutti_status tutti_transcript_handler(const tutti_transcript *transcript, void *user);

typedef struct tutti_decode_options {
    /* Each is an audio file, anything that TUTTI_STREAM_AUDIO or TUTTI_STREAM_TABLE takes, or a
     * script of HTK features. */
    const char *const *data;
    size_t n_data;
    /* Kaldi's `text`, a manifest, a master label file, or "none". By default the data's own. */
    const char *references;

    size_t beam;       /* hypotheses kept. For CTC 1, which is greedy, or 16 with `words`; else 8 */
    size_t max_tokens; /* of a sequence-to-sequence model; by default 10 and half the frames */
    const char *words; /* a file of the only words that may come out, one on each line */
    const char *tokens; /* a file that names the classes of a model that has no names for them */

    const char *front_end;  /* which audio is accepted, as in "--channel=1\n--allow-upsample" */
    const char *cmvn_stats; /* these two are as in tutti_cmvn */
    const char *speakers;
    bool allow_commands;

    tutti_transcript_handler *handler; /* may be NULL */
    void *user;
} tutti_decode_options;

typedef struct tutti_decode_summary {
    bool is_classifier;
    uint64_t n_utterances;
    uint64_t n_failed;    /* of those: unreadable, empty, too short, or only in the references */
    uint64_t n_bad_lines; /* further faults of lists, which name no utterance */
    uint64_t n_scored;    /* utterances with a reference, failed ones too */
    uint64_t n_wrong;     /* of those, with any error */
    tutti_error_counts words, characters;
} tutti_decode_summary;

/* Collective. The workers share the utterances, and each one's handler then gets them all, in the
 * order of the data. One that fails is a warning to the job's listeners and counts as deletions,
 * but does not fail the call, so look at the summary. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_decode(tutti_model *model, tutti_job *job,
                                                   const tutti_decode_options *options,
                                                   tutti_decode_summary *summary);

#endif
