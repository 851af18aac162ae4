/* A corpus is cut into chunks, runs of whole utterances that are loaded and dropped together. The
 * cut depends on the corpus and the window alone, because the sample order depends on it. */
#ifndef TUTTI_DATA_ORDER_CHUNKS_H
#define TUTTI_DATA_ORDER_CHUNKS_H

#include "data/index/corpus.h"

enum {
    TT_MOST_LANES = 32,
    TT_LANE_SEGMENTS = 8 /* in a lane's part of the window */
};

typedef struct tt_chunks {
    uint64_t window;        /* in frames; at most the corpus */
    size_t n_lanes;         /* for whatever does not fit the window */
    uint64_t segment;       /* frames; only a single long utterance makes a chunk larger */
    uint64_t frame_bytes;   /* what a sample takes in the window */
    size_t berth_cells;     /* the most that a chunk needs, but for those that are too large */
    bool is_one_text_chunk; /* CNTK would read the corpus as one chunk, so its order applies */

    size_t count;
    TT_ARRAY(uint64_t) starts;           /* each chunk's first sample, then the count of samples */
    TT_ARRAY(uint32_t) first_utterances; /* likewise */
} tt_chunks;

/* Free the chunks whatever this returns. */
TT_MUST_USE tutti_status tt_chunks_cut(tt_chunks *chunks, const tt_corpus *corpus,
                                       const tutti_reader_options *options);
void tt_chunks_free(tt_chunks *chunks);

/* What a chunk holds of one column. */
static inline size_t tt_chunk_cells(const tt_chunks *chunks, size_t chunk,
                                    const tt_column *column) {
    const uint32_t *first = &chunks->first_utterances.items[chunk];
    return tt_frames_between(column, first[0], first[1]) * tt_field_cells(column->field);
}

size_t tt_chunk_all_cells(const tt_chunks *chunks, size_t chunk, const tt_corpus *corpus);

static inline uint64_t tt_chunk_frames(const tt_chunks *chunks, size_t chunk) {
    return chunks->starts.items[chunk + 1] - chunks->starts.items[chunk];
}

#endif
