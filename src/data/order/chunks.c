#include "data/order/chunks.h"

#include <math.h>
#include <stdlib.h>

#include "data/loading/augment.h"

#define MIB (UINT64_C(1) << 20)
#define DEFAULT_WINDOW_BYTES (2048 * MIB)
#define DEFAULT_TEXT_CHUNK_BYTES (32 * MIB)
/* Large enough to read at a disk's full speed, and small enough not to hold anyone up. */
#define LARGEST_CHUNK_BYTES (8 * MIB)

/* What CNTK means by a chunk of speech. */
enum { SPEECH_CHUNK_FRAMES = 90000 };

/* What a sample takes in the window. A sparse value takes about as many bytes as its text. */
static uint64_t frame_bytes(const tt_corpus *corpus) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < corpus->n_columns; i++) {
        const tt_column *column = &corpus->columns[i];
        if (!column->member->repeats)
            bytes += tt_field_cells(column->field) * sizeof(tt_cell) *
                     (uint64_t)((double)column->starts[corpus->n_utterances] *
                                tt_frames_held(corpus, column));
    }
    for (size_t m = 0; m < corpus->n_members; m++) {
        const tt_source *source = &corpus->members[m].source;
        bool is_sparse = false;
        for (size_t i = 0; i < source->n_fields; i++)
            is_sparse |= source->fields[i].kind == TT_FIELD_SPARSE;
        if (is_sparse) bytes += source->text_bytes;
    }
    return tt_max(bytes / corpus->n_samples, 1);
}

/* The frames in a chunk as the options mean it. */
static double nominal_chunk(const tt_corpus *corpus, uint64_t chunk_bytes) {
    uint64_t text_bytes = corpus->members[0].source.text_bytes;
    if (!text_bytes) return SPEECH_CHUNK_FRAMES;
    return ceil((double)corpus->n_samples * (double)chunk_bytes / (double)text_bytes);
}

static uint64_t window_frames(const tt_corpus *corpus, const tutti_reader_options *options,
                              double chunk) {
    if (options->window_samples) return options->window_samples;
    if (!options->window_chunks) return tt_max(DEFAULT_WINDOW_BYTES / frame_bytes(corpus), 1);
    return (uint64_t)fmin((double)options->window_chunks * chunk, (double)corpus->n_samples);
}

/* Fewer lanes where a segment would not hold two utterances of mean length: whole utterances are
 * loaded, and would overfill the window. */
static size_t count_lanes(const tt_corpus *corpus, uint64_t window) {
    uint64_t smallest_part = corpus->n_samples / corpus->n_utterances * 2 * TT_LANE_SEGMENTS;
    size_t n_lanes = TT_MOST_LANES;
    while (n_lanes > 1 && window / n_lanes < smallest_part)
        n_lanes /= 2;
    return n_lanes;
}

static tutti_status start_chunk(tt_chunks *chunks, const tt_corpus *corpus, size_t utterance) {
    chunks->count = chunks->starts.count;
    TT_TRY(TT_PUSH(&chunks->starts, corpus->starts[utterance]));
    return TT_PUSH(&chunks->first_utterances, (uint32_t)utterance);
}

size_t tt_chunk_all_cells(const tt_chunks *chunks, size_t chunk, const tt_corpus *corpus) {
    size_t n_cells = 0;
    for (size_t i = 0; i < corpus->n_columns; i++)
        n_cells += tt_chunk_cells(chunks, chunk, &corpus->columns[i]);
    return n_cells;
}

static tutti_status cut(tt_chunks *chunks, const tt_corpus *corpus, uint64_t largest) {
    TT_TRY(start_chunk(chunks, corpus, 0));
    for (size_t i = 1; i < corpus->n_utterances; i++)
        if (corpus->starts[i + 1] - chunks->starts.items[chunks->count] > largest)
            TT_TRY(start_chunk(chunks, corpus, i));
    TT_TRY(start_chunk(chunks, corpus, corpus->n_utterances));
    for (size_t i = 0; i < chunks->count; i++)
        if (tt_chunk_frames(chunks, i) <= largest)
            chunks->berth_cells =
                tt_max(chunks->berth_cells, tt_chunk_all_cells(chunks, i, corpus));
    return TUTTI_OK;
}

tutti_status tt_chunks_cut(tt_chunks *chunks, const tt_corpus *corpus,
                           const tutti_reader_options *options) {
    uint64_t chunk_bytes = options->chunk_bytes ? options->chunk_bytes : DEFAULT_TEXT_CHUNK_BYTES;
    uint64_t text_bytes = corpus->members[0].source.text_bytes;
    double nominal = nominal_chunk(corpus, chunk_bytes);
    *chunks = (tt_chunks){.is_one_text_chunk = text_bytes && text_bytes <= chunk_bytes,
                          .window = corpus->n_samples,
                          .frame_bytes = frame_bytes(corpus)};
    if (!chunks->is_one_text_chunk)
        chunks->window = tt_min(window_frames(corpus, options, nominal), corpus->n_samples);
    chunks->n_lanes = count_lanes(corpus, chunks->window);
    uint64_t largest = (uint64_t)fmin(nominal, (double)corpus->n_samples);
    largest = tt_max(tt_min(largest, LARGEST_CHUNK_BYTES / chunks->frame_bytes), 1);
    chunks->segment = largest;
    if (chunks->window < corpus->n_samples)
        chunks->segment = tt_max(chunks->window / chunks->n_lanes / TT_LANE_SEGMENTS, 1);
    return cut(chunks, corpus, tt_min(largest, chunks->segment));
}

void tt_chunks_free(tt_chunks *chunks) {
    free(chunks->starts.items);
    free(chunks->first_utterances.items);
}
