/* Which column of the batches feeds which input of a program, and whether a batch fits. */
#ifndef TUTTI_TRAIN_PROGRAM_FEEDS_H
#define TUTTI_TRAIN_PROGRAM_FEEDS_H

#include "backend/program.h"
#include "data/reader.h"
#include "graph/graph.h"

typedef struct tt_columns {
    const tt_column_info *items;
    size_t count;
} tt_columns;

static inline tt_columns tt_columns_of(const tutti_reader *reader) {
    tt_columns columns = {0};
    columns.items = tt_reader_columns(reader, &columns.count);
    return columns;
}

/* The column that feeds an input. Fails if there is none, or if its size is another. */
TT_MUST_USE tutti_status tt_find_column(tt_columns columns, const tt_node *input, size_t *column);

typedef struct tt_feed {
    const tt_node *input;
    size_t column;
    bool holds_classes;
    size_t frame_values; /* of each frame, where a row stacks several; else 0 */
    tt_operand place;    /* TT_NOWHERE if only its lengths are needed */
} tt_feed;

/* What a CTC loss needs of each sequence. */
typedef struct tt_alignment {
    size_t targets, frames; /* columns */
    size_t stride;          /* of the network's outputs, in those frames */
    int64_t blank;
} tt_alignment;

typedef struct tt_feeds {
    TT_ARRAY(tt_feed) all;
    TT_ARRAY(tt_alignment) alignments;
    bool need_sequences;
} tt_feeds;

/* Free them even after a failure. */
TT_MUST_USE tutti_status tt_feeds_connect(tt_feeds *feeds, const tutti_graph *graph,
                                          const tt_program *program, tt_columns columns);
void tt_feeds_free(tt_feeds *feeds);

/* The first feed along this axis, which gives it its lengths; NULL if there is none. */
const tt_feed *tt_feed_along(const tt_feeds *feeds, tt_axis axis);

/* Fails, naming the sequence, if its streams' lengths or its CTC targets do not fit. */
TT_MUST_USE tutti_status tt_feeds_check(const tt_feeds *feeds, const tt_batch *batch);
/* Finds such sequences in all of a corpus, before any is met in a step. */
TT_MUST_USE tutti_status tt_feeds_screen(const tt_feeds *feeds, tutti_reader *reader);

#endif
