#include "data/reader.h"

#include <stdlib.h>

#include "data/prefetch.h"

/* Far beyond any training, and low enough that no sum of positions overflows. */
#define LAST_POSITION (UINT64_C(1) << 62)

struct tutti_reader {
    tt_notifier notifier;
    bool drops_last_partial, is_in_frame_mode;
    tt_corpus corpus;
    tt_chunks chunks;
    tt_order order;
    tt_window *window;
    tt_prefetcher prefetcher;
};

static tutti_status open_parts(tutti_reader *reader, const tutti_reader_options *options) {
    TT_TRY(tt_corpus_open(&reader->corpus, options, reader->notifier));
    TT_TRY(tt_chunks_cut(&reader->chunks, &reader->corpus, options));
    TT_TRY(tt_order_init(&reader->order, &reader->chunks, options->shuffle, options->seed));
    TT_TRY(tt_window_open(&reader->corpus, &reader->chunks, &reader->window));
    tt_prefetcher_init(&reader->prefetcher, &reader->corpus, &reader->order, reader->window);
    return TUTTI_OK;
}

tutti_status tt_reader_open(const tutti_reader_options *options, tt_notifier notifier,
                            tutti_reader **reader) {
    *reader = calloc(1, sizeof **reader);
    if (!*reader) return TT_NO_MEMORY();
    (*reader)->notifier = notifier;
    (*reader)->drops_last_partial = options->drop_last_partial;
    (*reader)->is_in_frame_mode = options->frame_mode;
    tutti_status status = open_parts(*reader, options);
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_reader_close(*reader);
    *reader = NULL;
    return status;
}

void tt_reader_close(tutti_reader *reader) {
    if (!reader) return;
    tt_prefetcher_free(&reader->prefetcher);
    tt_window_close(reader->window);
    tt_order_free(&reader->order);
    tt_chunks_free(&reader->chunks);
    tt_corpus_close(&reader->corpus);
    free(reader);
}

const tt_corpus *tt_reader_corpus(const tutti_reader *reader) {
    return &reader->corpus;
}

uint64_t tt_reader_samples(const tutti_reader *reader) {
    return reader->corpus.n_samples;
}

const tt_column_info *tt_reader_columns(const tutti_reader *reader, size_t *n_columns) {
    *n_columns = reader->corpus.n_columns;
    return reader->corpus.infos;
}

bool tt_reader_is_in_frame_mode(const tutti_reader *reader) {
    return reader->is_in_frame_mode;
}

tt_read_counts tt_reader_counts(const tutti_reader *reader) {
    return tt_window_counts(reader->window);
}

static tutti_status refuse_sequences(const tt_source *source) {
    const tt_entry *entry = source->entries.items;
    while (entry->n_frames < 2)
        entry++;
    tt_error_set("sequence %s has %" PRIu32 " lines, and training on whole sequences is not "
                 "supported yet; set frameMode = true to train on each line by itself",
                 entry->key, entry->n_frames);
    return tt_error_at_line(tt_source_list(source, entry), entry->line, TUTTI_ERR_UNSUPPORTED);
}

static tutti_status check_plan(const tt_corpus *corpus, const tt_read_plan *plan) {
    if (plan->minibatch_size == 0 || plan->share >= plan->n_shares ||
        (plan->order == TT_FILE_ORDER && plan->n_shares > 1))
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot read share %zu of %zu of minibatches of %" PRIu64,
                       plan->share, plan->n_shares, plan->minibatch_size);
    if (plan->first_sample > LAST_POSITION || plan->n_samples > LAST_POSITION)
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot read more than 2^62 samples");
    for (size_t i = 0; i < corpus->n_members && plan->order == TT_TRAINING_ORDER; i++)
        if (corpus->members[i].source.has_sequences)
            return refuse_sequences(&corpus->members[i].source);
    return TUTTI_OK;
}

/* The first position from this one on at which an utterance starts. */
static uint64_t next_boundary(const tt_corpus *corpus, uint64_t position) {
    uint64_t id = position % corpus->n_samples;
    size_t index = tt_find_start(corpus->starts, corpus->n_utterances, id);
    return corpus->starts[index] == id ? position : position - id + corpus->starts[index + 1];
}

tutti_status tt_reader_start(tutti_reader *reader, const tt_read_plan *plan, uint64_t *n_samples) {
    TT_TRY(check_plan(&reader->corpus, plan));
    tt_read_plan exact = *plan;
    if (plan->order == TT_TRAINING_ORDER && reader->drops_last_partial)
        exact.n_samples -= plan->n_samples % plan->minibatch_size;
    if (plan->order == TT_FILE_ORDER) {
        exact.first_sample = next_boundary(&reader->corpus, plan->first_sample);
        exact.n_samples = next_boundary(&reader->corpus, plan->first_sample + plan->n_samples) -
                          exact.first_sample;
    }
    *n_samples = exact.n_samples;
    return tt_prefetcher_start(&reader->prefetcher, &exact);
}

tutti_status tt_reader_next(tutti_reader *reader, const tt_batch **batch) {
    TT_TRY(tt_prefetcher_next(&reader->prefetcher, batch));
    tt_window_report(reader->window, reader->notifier);
    return TUTTI_OK;
}
