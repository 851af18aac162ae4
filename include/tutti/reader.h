/* A reader streams a corpus as minibatches. Its streams feed the graph's inputs of the same names.
 *
 * An `origin` says where the user wrote a setting, such as "train.cntk:12". It may be NULL, and is
 * put before any error that the setting causes. */
#ifndef TUTTI_READER_H
#define TUTTI_READER_H

#include "tutti/job.h"

typedef struct tutti_reader tutti_reader;

typedef struct tutti_path {
    const char *path;
    const char *origin;
} tutti_path;

typedef enum tutti_stream_format {
    TUTTI_STREAM_HTK,       /* `files[0]` is a script (scp) of HTK feature files */
    TUTTI_STREAM_MLF,       /* `files` are master label files */
    TUTTI_STREAM_CTF_DENSE, /* `files[0]` is in CNTK's text format; streams may share a file */
    TUTTI_STREAM_CTF_SPARSE,
    /* These two give each utterance a sequence of classes that has its own length, perhaps 0. */
    TUTTI_STREAM_MLF_TOKENS, /* `files` are master label files, with or without times */
    /* `files` have lines "key token token ...", as Kaldi's `text`. A manifest gives its texts, and
     * a folder of audio gives each file the name of its subfolder. */
    TUTTI_STREAM_TRANSCRIPT,
    /* `files[0]` is a Kaldi table: an rspecifier, an archive, a script or a data directory. Or it
     * is a NumPy array, or a list of them. See docs/kaldi.md. */
    TUTTI_STREAM_TABLE,        /* of matrices or vectors, with a context as for HTK */
    TUTTI_STREAM_TABLE_LABELS, /* of alignments or posteriors */
    TUTTI_STREAM_TABLE_TOKENS, /* of classes in sequences that have their own lengths */
    /* `files[0]` is a Kaldi data directory, a wav.scp, a manifest of NeMo or Lhotse, a list of
     * paths, a folder of audio files or one such file. Features are computed as they are read. */
    TUTTI_STREAM_AUDIO
} tutti_stream_format;

/* SpecAugment: training hides bands of frequency and stretches of time. Each mask's width is drawn
 * from 0 up to its limit. */
typedef struct tutti_mask_options {
    size_t n_frequency_masks, n_time_masks;
    size_t frequency_width; /* in bins; a third of them by default */
    size_t time_width;      /* in frames; 40 by default */
    double time_fraction;   /* of the utterance, as a second limit; 0.2 by default */
    size_t n_bins;          /* where deltas follow in a frame; audio knows its own */
} tutti_mask_options;

typedef enum tutti_cmvn_kind {
    TUTTI_CMVN_NONE,
    TUTTI_CMVN_MEAN,
    TUTTI_CMVN_MEAN_AND_VARIANCE
} tutti_cmvn_kind;

/* Normalisation as by Kaldi's apply-cmvn. Without `stats`, a data directory's cmvn.scp and utt2spk
 * are used for its table, and otherwise each utterance's own frames. */
typedef struct tutti_cmvn {
    tutti_cmvn_kind kind;
    tutti_path stats;    /* a table by utterance or by speaker, or one matrix for all */
    tutti_path speakers; /* utt2spk */
} tutti_cmvn;

/* What a transcript is cut into. With characters, the token "<space>" stands between its words, and
 * a word that the list has as a whole, such as "<noise>", stays one token. */
typedef enum tutti_token_unit { TUTTI_TOKEN_WORDS, TUTTI_TOKEN_CHARACTERS } tutti_token_unit;

/* What the classes of a stream or an input stand for. */
typedef struct tutti_tokens {
    const char *const *names; /* by class; there may be fewer than there are classes */
    size_t n_names;
    tutti_token_unit unit;
    const char *end_token; /* NULL if there is none */
} tutti_tokens;

typedef struct tutti_stream_options {
    const char *name;
    tutti_stream_format format;
    const tutti_path *files;
    size_t n_files;

    /* Values in a sample, or classes. For HTK features without a context it is the stacked size,
     * which implies the context; with one it is the size of a single frame. */
    size_t dim;
    const char *dim_origin;

    size_t context_left, context_right; /* HTK: frames stacked on each side */
    const char *path_prefix;            /* HTK: put before each path in the script */
    bool repeat_over_utterance;         /* HTK: one frame, such as an i-vector, serves them all */

    tutti_path state_list;  /* MLF and tokens: the class names, one on each line */
    tutti_path target_list; /* MLF: lines "name 0110...", which replace the one-hot targets */
    size_t target_dim;

    const char *alias;  /* CTF: the stream's name in the file */
    size_t token_level; /* MLF tokens: which name on a line, from 1; by default the last */

    tutti_cmvn cmvn;     /* table of features, or audio, where it comes before the deltas */
    tutti_path key_list; /* table: lines "key [frames]", which choose and order its entries */
    size_t label_delay;  /* table of labels: frame t takes those of frame t - delay, or of 0 */

    /* Where streams differ in length, this one's rows are the samples that sizes and losses count.
     * By default the leading stream's are, or in a CTF file the longest in each sequence. */
    bool is_counted;

    /* Audio: the text of a Kaldi conf file, such as "--num-mel-bins=80\n--delta-order=2". Context
     * and `dim` are as for HTK features, but `dim` may be 0. */
    const char *front_end;
    tutti_mask_options masks; /* for any features */

    tutti_token_unit token_unit; /* for tokens */
    const char *end_token;       /* one of them, which is put at the end of every transcript */
} tutti_stream_options;

/* What shuffled training takes: frames in frame mode, and otherwise sequences. All but the first
 * draw them with replacement, and a pass is as many draws as there are of them. */
typedef enum tutti_sampling_kind {
    TUTTI_SAMPLE_EACH_ONCE,
    TUTTI_SAMPLE_UNIFORM,
    TUTTI_SAMPLE_BALANCED, /* each class that occurs is as likely, and then each of its items */
    TUTTI_SAMPLE_WEIGHTED  /* the same, with classes in proportion to `weights` */
} tutti_sampling_kind;

typedef struct tutti_sampling {
    tutti_sampling_kind kind;
    const char *stream;    /* of the classes; by default the only one that holds any */
    const double *weights; /* one for each class */
    size_t n_weights;
    const char *origin;
} tutti_sampling;

typedef struct tutti_reader_options {
    const tutti_stream_options *streams; /* the first but for labels leads: it says what exists */
    size_t n_streams;

    bool shuffle;
    uint64_t seed;
    uint64_t window_samples; /* samples mix within this many; 0 leaves it to `window_chunks` */
    uint64_t window_chunks;  /* the same in chunks; 0 takes a default that bounds memory */
    uint64_t chunk_bytes;    /* CTF: bytes read at a time; 32 MiB by default */

    bool drop_last_partial;     /* training leaves out an epoch's short last minibatch */
    bool frame_mode;            /* training takes single frames, not whole sequences */
    bool skip_sequence_ids;     /* CTF: each line is a sequence */
    uint64_t max_errors;        /* malformed samples or utterances to skip before failing */
    uint64_t max_sequence_size; /* longer utterances are skipped; 0 for no limit */

    /* The folder for the index and the statistics, or "none". By default it is TUTTI_CACHE, or else
     * "tutti" in the user's cache folder. */
    tutti_path cache;
    tutti_sampling sampling;

    /* In each pass, training plays each utterance's audio at one of these, such as 0.9, 1, 1.1. */
    const double *speeds;
    size_t n_speeds;
    const char *speeds_origin;

    /* Lets a location that ends in `|` run as a shell command. Set it only for trusted lists. */
    bool allow_commands;
} tutti_reader_options;

/* Indexes the corpus and checks what can be checked without reading all of it. What is skipped is
 * reported to the job's listeners. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_reader_open(tutti_job *job,
                                                        const tutti_reader_options *options,
                                                        tutti_reader **reader);
TUTTI_API void tutti_reader_close(tutti_reader *reader);

/* Samples in one pass over the corpus. */
TUTTI_API uint64_t tutti_reader_samples(const tutti_reader *reader);
/* Values in a sample of the named stream, context included; 0 if there is no such stream. */
TUTTI_API size_t tutti_reader_dim(const tutti_reader *reader, const char *stream);

#endif
