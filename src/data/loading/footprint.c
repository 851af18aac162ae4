#include "data/loading/footprint.h"

#include <math.h>

#include "data/index/index.h"
#include "data/loading/prefetch.h"

/* A lane holds the segments that it mixes, two that are to come, and a chunk that straddles. */
static double frames_held(const tt_corpus *corpus, const tt_chunks *chunks,
                          const tt_read_plan *plan, bool shuffles) {
    double n_samples = (double)corpus->n_samples, chunk = n_samples / (double)chunks->count;
    if (chunks->window == corpus->n_samples) return n_samples;
    bool has_lanes = plan->order == TT_STORAGE_ORDER || shuffles;
    size_t n_lanes = has_lanes ? tt_divide_up(chunks->n_lanes, plan->n_shares) : 1;
    double segments = shuffles ? TT_LANE_SEGMENTS + 2 : 2;
    double ahead = (double)plan->minibatch_size / (double)(has_lanes ? plan->n_shares : 1);
    return fmin(n_samples, (double)n_lanes * (segments * (double)chunks->segment + chunk) + ahead);
}

/* A chunk takes a whole berth, however little of it it fills. */
static double bytes_per_frame(const tt_corpus *corpus, const tt_chunks *chunks) {
    double idle_cells = 0;
    for (size_t i = 0; i < chunks->count; i++)
        idle_cells +=
            fmax(0, (double)chunks->berth_cells - (double)tt_chunk_all_cells(chunks, i, corpus));
    return (double)chunks->frame_bytes + idle_cells * sizeof(tt_cell) / (double)corpus->n_samples;
}

static uint64_t batch_bytes(const tt_corpus *corpus, const tt_read_plan *plan) {
    double share =
        (double)tt_min(tt_divide_up(plan->minibatch_size, plan->n_shares), corpus->n_samples);
    double bytes = 0;
    for (size_t i = 0; i < corpus->n_columns; i++)
        bytes += share * (double)tt_column_row_bytes(&corpus->infos[i]) *
                 (double)corpus->columns[i].starts[corpus->n_utterances] /
                 (double)corpus->n_samples;
    return (uint64_t)bytes * TT_RING_SIZE;
}

tt_footprint tt_estimate_footprint(const tt_corpus *corpus, const tt_chunks *chunks,
                                   const tt_read_plan *plan, bool shuffles, bool gives_sequences) {
    enum { FOR_EACH_CHUNK = 76, FOR_EACH_SEQUENCE = 26 };
    shuffles = shuffles && plan->order == TT_TRAINING_ORDER;
    return (tt_footprint){
        tt_index_bytes(corpus),
        (uint64_t)(frames_held(corpus, chunks, plan, shuffles) * bytes_per_frame(corpus, chunks)) +
            chunks->count * FOR_EACH_CHUNK +
            (gives_sequences ? corpus->n_utterances * FOR_EACH_SEQUENCE : 0),
        batch_bytes(corpus, plan)};
}
