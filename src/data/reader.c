#include "data/reader.h"

#include <stdlib.h>

#include "data/hash.h"
#include "data/index/fingerprint.h"
#include "data/index/screen.h"
#include "data/index/survey.h"
#include "data/loading/footprint.h"
#include "data/loading/prefetch.h"
#include "data/order/rehearsal.h"

/* Far beyond any training, and low enough that no sum of positions overflows. */
#define LAST_POSITION (UINT64_C(1) << 62)

/* All that is built on the index. */
typedef struct pipeline {
    tt_chunks chunks;
    tt_orders orders;
    tt_window *window;
    tt_prefetcher prefetcher;
} pipeline;

struct tutti_reader {
    tutti_reader_options options; /* without what they point to */
    uint64_t order_fingerprint;
    tt_notifier notifier;
    tt_corpus corpus;
    tt_survey survey;
    tt_sampler sampler;
    pipeline pipeline;
};

static tutti_status open_orders(tt_orders *orders, const tutti_reader_options *options) {
    const tt_sampler *sampler = orders->sampler;
    TT_TRY(tt_order_init(&orders->of_frames, orders->chunks, options->shuffle, options->seed));
    if (sampler)
        TT_TRY(tt_order_init(&orders->of_drawn_frames, &sampler->drawn, true, options->seed));
    orders->of_sequences = (tt_sequence_order){
        orders->corpus, orders->chunks, options->seed,
        (sampler ? orders->of_drawn_frames : orders->of_frames).training_kind, sampler};
    return TUTTI_OK;
}

/* Close it whatever this returns. */
static tutti_status open_pipeline(tutti_reader *reader) {
    pipeline *p = &reader->pipeline;
    tt_corpus *corpus = &reader->corpus;
    tt_sampler *sampler = tt_sampler_draws(&reader->sampler) ? &reader->sampler : NULL;
    TT_TRY(tt_chunks_cut(&p->chunks, corpus, &reader->options));
    if (sampler) TT_TRY(tt_sampler_weigh(sampler, corpus, &p->chunks));
    p->orders = (tt_orders){corpus, &p->chunks, reader->options.drop_last_partial, sampler};
    TT_TRY(open_orders(&p->orders, &reader->options));
    TT_TRY(tt_window_open(corpus, &p->chunks, &p->window));
    tt_prefetcher_init(&p->prefetcher, &p->orders, p->window);
    return TUTTI_OK;
}

static void close_pipeline(pipeline *p) {
    if (p->window) tt_prefetcher_free(&p->prefetcher);
    tt_window_close(p->window);
    tt_sequence_order_free(&p->orders.of_sequences);
    tt_order_free(&p->orders.of_frames);
    tt_order_free(&p->orders.of_drawn_frames);
    tt_chunks_free(&p->chunks);
    *p = (pipeline){0};
}

static tutti_status open_reader(const tutti_reader_options *options, tt_notifier notifier,
                                bool surveys, tutti_reader **opened) {
    tutti_reader *reader = *opened = malloc(sizeof *reader);
    if (!reader) return TT_NO_MEMORY();
    *reader = (tutti_reader){*options, tt_order_fingerprint(options), notifier};
    reader->options.streams = NULL;
    tutti_status status = tt_corpus_open(&reader->corpus, options, notifier, surveys);
    if (status == TUTTI_OK && surveys) status = tt_survey_corpus(&reader->corpus, &reader->survey);
    if (status == TUTTI_OK) status = tt_sampler_open(&reader->sampler, &reader->corpus, options);
    if (status == TUTTI_OK) status = open_pipeline(reader);
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_reader_close(reader);
    *opened = NULL;
    return status;
}

tutti_status tt_reader_open(const tutti_reader_options *options, tt_notifier notifier,
                            tutti_reader **reader) {
    return open_reader(options, notifier, false, reader);
}

tutti_status tt_reader_survey(const tutti_reader_options *options, tt_notifier notifier,
                              tutti_reader **reader) {
    return open_reader(options, notifier, true, reader);
}

const tt_survey *tt_reader_surveyed(const tutti_reader *reader) {
    return &reader->survey;
}

void tt_reader_close(tutti_reader *reader) {
    if (!reader) return;
    close_pipeline(&reader->pipeline);
    tt_sampler_close(&reader->sampler);
    tt_survey_free(&reader->survey);
    tt_corpus_close(&reader->corpus);
    free(reader);
}

const tt_corpus *tt_reader_corpus(const tutti_reader *reader) {
    return &reader->corpus;
}

const tutti_reader_options *tt_reader_options(const tutti_reader *reader) {
    return &reader->options;
}

uint64_t tt_reader_samples(const tutti_reader *reader) {
    return reader->corpus.n_samples;
}

uint64_t tt_reader_rows(const tutti_reader *reader, size_t column) {
    return reader->corpus.columns[column].starts[reader->corpus.n_utterances];
}

uint64_t tt_reader_digest(const tutti_reader *reader) {
    return reader->corpus.digest;
}

const tt_column_info *tt_reader_columns(const tutti_reader *reader, size_t *n_columns) {
    *n_columns = reader->corpus.n_columns;
    return reader->corpus.infos;
}

bool tt_reader_is_in_frame_mode(const tutti_reader *reader) {
    return reader->options.frame_mode;
}

const tt_sampler *tt_reader_sampler(const tutti_reader *reader) {
    return &reader->sampler;
}

bool tt_reader_is_sampled(const tutti_reader *reader) {
    return tt_sampler_draws(&reader->sampler);
}

/* The digest stands for what screening has taken out. */
static tt_cache_name name_of_result(const tutti_reader *reader, uint64_t key) {
    const tt_corpus *corpus = &reader->corpus;
    const uint64_t parts[] = {corpus->identity, corpus->digest, reader->order_fingerprint};
    return (tt_cache_name){corpus->cache_folder, tt_hash_bytes(key, parts, sizeof parts), "result"};
}

bool tt_reader_recall(const tutti_reader *reader, uint64_t key, void *bytes, size_t size) {
    return reader->corpus.identity && tt_cache_recall(name_of_result(reader, key), bytes, size);
}

void tt_reader_remember(const tutti_reader *reader, uint64_t key, const void *bytes, size_t size) {
    if (reader->corpus.identity) tt_cache_remember(name_of_result(reader, key), bytes, size);
}

tt_skip_counts tt_reader_skipped(const tutti_reader *reader) {
    const tt_corpus *corpus = &reader->corpus;
    return (tt_skip_counts){corpus->n_listed - corpus->n_utterances, corpus->tolerance.used};
}

tt_read_counts tt_reader_counts(const tutti_reader *reader) {
    return tt_window_counts(reader->pipeline.window);
}

tutti_status tt_reader_screen(tutti_reader *reader, size_t column, tt_screen *check, void *user) {
    close_pipeline(&reader->pipeline);
    tutti_status status = tt_corpus_screen(&reader->corpus, column, check, user);
    TT_TRY(open_pipeline(reader));
    return status;
}

static bool asks_for_packing(const tt_read_plan *plan) {
    return plan->packing.n_sequences || plan->packing.truncation;
}

static bool gives_sequences(const tutti_reader *reader, const tt_read_plan *plan) {
    const tt_corpus *corpus = &reader->corpus;
    if (plan->needs_sequences || plan->order == TT_FILE_ORDER) return true;
    if (reader->options.frame_mode) return false;
    for (size_t i = 0; i < corpus->n_columns; i++)
        if (corpus->infos[i].has_own_length) return true;
    return asks_for_packing(plan) ||
           (plan->order == TT_TRAINING_ORDER && corpus->n_samples > corpus->n_utterances);
}

tt_footprint tt_reader_footprint(const tutti_reader *reader, const tt_read_plan *plan) {
    return tt_estimate_footprint(&reader->corpus, &reader->pipeline.chunks, plan,
                                 reader->options.shuffle, gives_sequences(reader, plan));
}

static tutti_status check_plan(const tutti_reader *reader, const tt_read_plan *plan) {
    if (!reader->pipeline.window) return TT_NO_MEMORY(); /* it was lost in screening */
    if (plan->minibatch_size == 0 || plan->share >= plan->n_shares ||
        (plan->order == TT_FILE_ORDER && plan->n_shares > 1))
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot read share %zu of %zu of minibatches of %" PRIu64,
                       plan->share, plan->n_shares, plan->minibatch_size);
    if (plan->first_sample > LAST_POSITION || plan->n_samples > LAST_POSITION)
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot read more than 2^62 samples");
    if (plan->order == TT_TRAINING_ORDER && asks_for_packing(plan) &&
        !gives_sequences(reader, plan))
        return TT_FAIL(TUTTI_ERR_USAGE, "a reader in frame mode has no sequences to count or "
                                        "truncate; set frameMode = false");
    return TUTTI_OK;
}

static const tt_chooser *chooser_for(const tutti_reader *reader, const tt_read_plan *plan) {
    if (!gives_sequences(reader, plan)) return &tt_frame_chooser;
    return plan->packing.truncation ? &tt_slot_chooser : &tt_whole_chooser;
}

tutti_status tt_reader_rehearse(tutti_reader *reader, const tt_read_plan *plan,
                                tt_rehearsal *rehearsal) {
    TT_TRY(check_plan(reader, plan));
    return tt_rehearse(chooser_for(reader, plan), &reader->pipeline.orders, plan, rehearsal);
}

tutti_status tt_reader_start(tutti_reader *reader, const tt_read_plan *plan, uint64_t *n_samples) {
    TT_TRY(check_plan(reader, plan));
    const tt_chooser *chooser = chooser_for(reader, plan);
    return tt_prefetcher_start(&reader->pipeline.prefetcher, chooser, plan, n_samples);
}

tutti_status tt_reader_next(tutti_reader *reader, const tt_batch **batch) {
    TT_TRY(tt_prefetcher_next(&reader->pipeline.prefetcher, batch));
    tt_window_report(reader->pipeline.window, reader->notifier);
    return TUTTI_OK;
}
