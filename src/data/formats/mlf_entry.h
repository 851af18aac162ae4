/* The syntax of a master label file, one entry at a time. */
#ifndef TUTTI_DATA_FORMATS_MLF_ENTRY_H
#define TUTTI_DATA_FORMATS_MLF_ENTRY_H

#include "base/text.h"
#include "data/formats/text.h"

/* In HTK's unit of 100 ns. */
enum { TT_MLF_USUAL_PERIOD = 100000 };

typedef struct tt_mlf_segment {
    double start, end; /* as written */
    uint64_t line;
    size_t name;       /* where the state's name starts in the entry's `words` */
    uint32_t id;       /* the last of exactly four columns, if that is a class; else TT_ABSENT */
    uint32_t n_frames; /* set by tt_mlf_count_frames */
} tt_mlf_segment;

/* A zeroed entry is ready to use, and can be used again. */
typedef struct tt_mlf_entry {
    const char *path;
    uint64_t line; /* of its name */
    tt_text words; /* the key, then the states' names, each with its terminator */
    tt_text other_key;
    TT_ARRAY(tt_mlf_segment) segments;

    tt_line_taker
        *take_line; /* unless NULL, it gets the lines of labels, and there are no segments */
    void *user;
} tt_mlf_entry;

static inline const char *tt_mlf_key(const tt_mlf_entry *entry) {
    return entry->words.bytes;
}

static inline const char *tt_mlf_state(const tt_mlf_entry *entry, const tt_mlf_segment *segment) {
    return entry->words.bytes + segment->name;
}

/* For the index, still without a length. */
static inline tt_entry tt_mlf_index_entry(const tt_mlf_entry *entry, uint32_t file) {
    return (tt_entry){tt_mlf_key(entry), entry->line, .file = file,
                      .other_key = tt_text_string(&entry->other_key)};
}

void tt_mlf_entry_free(tt_mlf_entry *entry);

typedef tutti_status tt_mlf_taker(tt_mlf_entry *entry, void *user);
TT_MUST_USE tutti_status tt_mlf_each_entry(tutti_path file, tt_mlf_entry *entry, tt_mlf_taker *take,
                                           void *user);

/* Turns times into frames that are `period` apart. Fails on a gap or an overlap. */
TT_MUST_USE tutti_status tt_mlf_count_frames(tt_mlf_entry *entry, uint32_t period,
                                             uint32_t *n_frames);

#endif
