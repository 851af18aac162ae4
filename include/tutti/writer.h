/* A writer stores one node's values, utterance by utterance. */
#ifndef TUTTI_WRITER_H
#define TUTTI_WRITER_H

#include "tutti/reader.h"

typedef struct tutti_writer tutti_writer;

/* The values of one node for one utterance or sequence. */
typedef struct tutti_utterance {
    const char *key;
    uint64_t number;    /* its place in the script or file, from 0, skipped ones counted */
    uint64_t minibatch; /* the one it was computed in, from 0 */
    size_t n_frames, dim;
    const float *values; /* frame after frame */
} tutti_utterance;

typedef enum tutti_text_kind {
    TUTTI_TEXT_REAL,     /* every value */
    TUTTI_TEXT_CATEGORY, /* the index or name of the largest value */
    TUTTI_TEXT_SPARSE    /* the values that are not zero, each with its index */
} tutti_text_kind;

/* CNTK's `format` block. The strings may hold its escapes; NULL selects its default. */
typedef struct tutti_text_format {
    tutti_text_kind kind;
    tutti_path label_names;
    bool row_per_dimension;       /* instead of a row per frame */
    const char *precision_format; /* between % and f, such as ".3" */
    const char *precision_origin;
    const char *prologue, *epilogue;
    const char *sequence_separator, *sequence_prologue, *sequence_epilogue;
    const char *element_separator, *sample_separator;
    bool write_keys; /* allows %k */
} tutti_text_format;

/* All utterances as text in one file; "-" is standard output. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_open_text(tutti_path file, const char *node_name,
                                                             const tutti_text_format *format,
                                                             tutti_writer **writer);

/* Utterance n as the HTK file that entry n of `script` names. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_open_htk(tutti_path script,
                                                            tutti_writer **writer);

typedef struct tutti_kaldi_output {
    /* ark:FILE, ark,t:FILE or ark,scp:FILE,FILE, where a FILE may be "-" or "| command". */
    tutti_path wspecifier;
    /* Without a wspecifier, line n starts with the path of an archive for utterance n alone. With
     * one it is optional, and line n gives the key of utterance n unless some line has its own. */
    tutti_path list;
    bool allow_commands;
} tutti_kaldi_output;

/* Each utterance as a float matrix in a Kaldi archive. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_open_kaldi(const tutti_kaldi_output *output,
                                                              tutti_writer **writer);

/* What a writer is about to be given. */
typedef struct tutti_writer_load {
    size_t dim;
    const tutti_reader *reader; /* NULL if the data is not there yet, which leaves less to check */
    uint64_t max_samples;       /* 0 for one whole pass */
    const char *model_path;     /* one more input to keep safe; may be NULL */
} tutti_writer_load;

/* Finds out beforehand whether each utterance has an output that can be written and is no input,
 * and whether each class has a name. Makes folders, but changes no file. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_check(tutti_writer *writer,
                                                         const tutti_writer_load *load);

TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_put(tutti_writer *writer,
                                                       const tutti_utterance *utterance);

/* Given TUTTI_OK, puts the finished file in place. Given a failure, leaves an older file as it was
 * and returns that failure. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_writer_close(tutti_writer *writer, tutti_status status);

#endif
