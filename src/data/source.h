/* A source is a list of keyed entries in one format. Indexing it builds the list and checks it;
 * frames are read only on request. A new format is one `tt_format` and a row in source.c. */
#ifndef TUTTI_DATA_SOURCE_H
#define TUTTI_DATA_SOURCE_H

#include <inttypes.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/notice.h"
#include "data/io/files.h"
#include "data/keys.h"
#include "tutti/reader.h"

/* One utterance or sequence. */
typedef struct tt_entry {
    const char *key;       /* NULL if the entry has only its number. In reading, the utterance's */
    uint64_t line;         /* where the list names it */
    uint64_t offset;       /* where its frames start, in the format's own unit */
    uint32_t file;         /* in which of the format's files, or of several lists */
    uint32_t n_frames;     /* 0 if it is empty, or malformed and tolerated */
    const char *other_key; /* in indexing: see tt_other_key_length; NULL if there is none */
    const char *fault;     /* in indexing: why it is left out, as has been reported; or NULL */
    const uint32_t *lengths; /* in reading: of each field, if the source has such lengths */
} tt_entry;

typedef enum tt_field_kind {
    TT_FIELD_DENSE,  /* a frame is `dim` values */
    TT_FIELD_SPARSE, /* a frame is one index: where its nonzeros end */
    TT_FIELD_CLASS   /* a frame is one index: its class */
} tt_field_kind;

/* What a source holds for one stream. */
typedef struct tt_field {
    tt_field_kind kind;
    size_t dim;
    const float *targets; /* classes only: if not NULL, a row of `dim` values for each class */
    size_t most_nonzeros; /* sparse only: in any frame */
    bool is_one_hot;      /* sparse only: every frame is a single 1 */
} tt_field;

typedef union tt_cell {
    float value;
    uint32_t index;
} tt_cell;

typedef struct tt_nonzero {
    uint32_t index;
    float value;
} tt_nonzero;

/* Frames of one field, one after another, in their compact form. */
typedef struct tt_frames {
    TT_ARRAY(tt_cell) cells;
    TT_ARRAY(tt_nonzero) nonzeros;

    /* For augmentation, utterance by utterance: the frames at other speeds, and the mean frame. */
    struct tt_frames *takes;
    TT_ARRAY(size_t) take_starts;
    TT_ARRAY(float) means;
} tt_frames;

/* How many malformed samples or utterances may be skipped, over all sources of a reader. */
typedef struct tt_tolerance {
    uint64_t allowed, used;
    tt_notifier notifier; /* what it hears during indexing, it hears again from the cache */
    bool lists_all;       /* every fault of an entry is a warning, and none is merely counted */
    uint64_t n_listed;    /* such faults */
} tt_tolerance;

typedef struct tt_source tt_source;

typedef struct tt_source_request {
    const tutti_reader_options *options;
    const tutti_stream_options *const *streams; /* one for each field */
    size_t n_streams;
    const tt_source *leader; /* the source that decides what exists; NULL for that one itself */
    bool is_joined;          /* there are other sources, so entries need keys */
    tt_tolerance *tolerance;
    const char *cache_folder; /* for what must be spooled; NULL if there is none */
    tt_notifier notifier;     /* for what is true of this start alone */
} tt_source_request;

/* Whether an entry must be as long as the utterance's others. */
typedef enum tt_timing { TT_TIMED, TT_TIMED_IN_FRAME_MODE, TT_UNTIMED } tt_timing;

/* The index goes into the cache, so `read` may rely only on what `open` sets up and on what `index`
 * records. The sizes and functions that a format does not need may be left out. */
typedef struct tt_format {
    size_t state_size, facts_size, details_size;
    bool shares_files; /* streams that name the same file are fields of one source */
    bool has_context;  /* its frames are in time order, and can be stacked */
    bool holds_labels; /* in one or more files, named by a list of classes */
    tt_timing timing;
    /* At every start: sets up the state from the options, and from small files such as classes. */
    tutti_status (*open)(tt_source *source, const tt_source_request *request);
    /* Only without a valid cache: reads the lists. */
    tutti_status (*index)(tt_source *source, const tt_source_request *request);
    /* Appends the frames of these entries to `fields`, and leaves no file open. Several threads
     * call it at once. */
    tutti_status (*read)(const tt_source *source, const tt_entry *entries, size_t n_entries,
                         tt_frames *fields, tt_notifier notifier);
    void (*close)(tt_source *source); /* also after a failed open */
} tt_format;

struct tt_source {
    const tt_format *format;
    void *state; /* the format's own, zeroed at first */
    tt_arena arena;
    tutti_path *lists; /* if there are several, an entry's `file` says which names it */
    size_t n_lists;
    const char *cache_folder;
    const struct tt_front_end *front_end; /* that computes its frames; NULL unless it is audio */
    tutti_tokens tokens;                  /* what its classes stand for, if a list says so */
    bool has_cmvn_stats;

    /* What indexing records. */
    tt_field *fields; /* their `targets` come from opening */
    size_t n_fields;
    void *facts; /* the format's own, without pointers */
    tt_files files;
    tt_pool details, store;
    uint32_t frame_period; /* in units of 100 ns; 0 if unknown */
    uint64_t text_bytes;   /* the size of a file that users measure in chunks of bytes, or 0 */

    /* Only until the sources are joined. */
    TT_ARRAY(tt_entry) entries;
    TT_ARRAY(uint32_t) lengths; /* for each entry, of each field; empty if all have `n_frames` */
    tt_table by_key, by_other_key, by_base_name;
    tt_arena keys;
    uint64_t digest; /* of the values that indexing has seen, however the files spell them */
};

/* NULL if there is no such format. */
const tt_format *tt_format_of(tutti_stream_format format);

/* Close the source whatever this returns. */
TT_MUST_USE tutti_status tt_source_open(tt_source *source, const tt_source_request *request);
TT_MUST_USE tutti_status tt_source_index(tt_source *source, const tt_source_request *request);
void tt_source_close(tt_source *source);

/* Appends an entry, with copies of its keys. An empty other key is none. */
TT_MUST_USE tutti_status tt_source_add(tt_source *source, tt_entry entry);
/* Records a file that the index rests on or that reading needs, so that a change to it is noticed
 * and no output replaces it. `details` has the format's `details_size`; NULL gives zeros. Both
 * `details` and `index` may be NULL. */
TT_MUST_USE tutti_status tt_source_add_file(tt_source *source, const char *path,
                                            const void *details, uint32_t *index);
/* For a location in `list` that could not be read, so that a later start notices if it can. */
TT_MUST_USE tutti_status tt_source_await(tt_source *source, const char *list, const char *location);
/* Puts bytes into the cache. They lie at `source->store.items + *offset`, unaligned. */
static inline TT_MUST_USE tutti_status tt_source_store(tt_source *source, const void *bytes,
                                                       size_t size, uint64_t *offset) {
    return tt_pool_add(&source->store, bytes, size, offset);
}

/* Both are valid until a file is added. */
static inline const char *tt_source_file(const tt_source *source, size_t index) {
    return tt_files_path(&source->files, index);
}

static inline const void *tt_source_details(const tt_source *source, size_t index) {
    return source->details.items + index * source->format->details_size;
}

/* The path of the list that names the entry. */
const char *tt_source_list(const tt_source *source, const tt_entry *entry);

/* The entry with this key, or else the only one with its base name, or else TT_ABSENT. */
uint32_t tt_source_find(const tt_source *source, const char *key);
/* Where the first word of a line is one of the leader's keys, a wide blank and more, the length of
 * that key; otherwise 0. */
size_t tt_source_glued_key(const tt_source *leader, const char *word);
/* Fails for a key that has nothing after it because a wide blank does not end it. */
TT_MUST_USE tutti_status tt_check_key_ends(const char *key, const char *rest);
/* Frees the entries, and the tables that find them. */
void tt_source_end_joining(tt_source *source);

/* Turns a data error into a warning, and returns TUTTI_OK, while the tolerance lasts. */
TT_MUST_USE tutti_status tt_tolerate(tt_tolerance *tolerance, tutti_status status);

/* An entry's `fault`: NULL unless it has one, and else a copy of this thread's message. */
const char *tt_source_fault(tt_source *source, bool is_faulty);

/* For a fault of one entry that no count of errors excuses. Only where all faults are listed does
 * it become a warning; the caller then leaves the entry out, or gives it its fault. */
TT_MUST_USE tutti_status tt_reject(tt_tolerance *tolerance, tutti_status status);

/* Puts "path:line: " before the message of a failure. Where there are no lines, it is 0. */
tutti_status tt_error_at_line(const char *path, uint64_t line, tutti_status status);
#define TT_BAD_LINE(path, line, ...)                                                               \
    (tt_error_at_line(path, line, TT_FAIL(TUTTI_ERR_DATA, __VA_ARGS__)), TUTTI_ERR_DATA)

static inline size_t tt_field_cells(const tt_field *field) {
    return field->kind == TT_FIELD_DENSE ? field->dim : 1;
}

static inline uint32_t tt_source_length(const tt_source *source, size_t entry, size_t field) {
    return source->lengths.count ? source->lengths.items[entry * source->n_fields + field]
                                 : source->entries.items[entry].n_frames;
}

static inline tt_range tt_frame_nonzeros(const tt_frames *frames, size_t frame) {
    const tt_cell *ends = frames->cells.items;
    return (tt_range){frame ? ends[frame - 1].index : 0, ends[frame].index};
}

/* Of a field that holds classes. */
static inline int32_t tt_frame_class(const tt_field *field, const tt_frames *frames, size_t frame) {
    return (int32_t)(field->kind == TT_FIELD_SPARSE ? frames->nonzeros.items[frame].index
                                                    : frames->cells.items[frame].index);
}

bool tt_cells_are_finite(const tt_cell *cells, size_t n);
/* Keeps their memory. */
void tt_frames_clear(tt_frames *frames);
void tt_frames_free(tt_frames *frames);

/* How many skipped things of one kind are named before they are only counted. */
enum { TT_MOST_NAMED = 5 };

#endif
