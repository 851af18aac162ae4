/* Times the first minibatch of a run that resumes inside an epoch, and prints a JSON line for each
 * kind of minibatch: bench_skip SCP DIM UTTERANCES */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "data/reader.h"

enum { SEQUENCES = 32, TRUNCATION = 20, FRAMES = SEQUENCES * TRUNCATION };

static const struct {
    const char *name;
    tt_packing packing;
} kinds[] = {{"frames"}, {"whole sequences", {SEQUENCES}}, {"truncated", {SEQUENCES, TRUNCATION}}};

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "bench_skip: %s\n", tt_error_message());
    exit(1);
}

/* From opening the reader on. */
static double time_first_minibatch(const tutti_stream_options *stream, tt_packing packing,
                                   double n_utterances, double share) {
    double started = tt_now();
    tutti_reader_options options = {stream, 1, .shuffle = true, .frame_mode = !packing.n_sequences};
    tutti_reader *reader = NULL;
    must(tt_reader_open(&options, (tt_notifier){0}, &reader));
    uint64_t n_samples = tt_reader_samples(reader);
    bool is_whole = packing.n_sequences && !packing.truncation;
    double n_minibatches = is_whole ? n_utterances / SEQUENCES : (double)n_samples / FRAMES;
    tt_read_plan plan = {TT_TRAINING_ORDER,
                         0,
                         n_samples,
                         FRAMES,
                         .n_shares = 1,
                         .packing = packing,
                         .n_skipped = (uint64_t)(share * n_minibatches)};
    const tt_batch *batch = NULL;
    must(tt_reader_start(reader, &plan, &n_samples));
    must(tt_reader_next(reader, &batch));
    if (batch->n_rows == 0) must(TT_FAIL(TUTTI_ERR_DATA, "nothing is left after the skip"));
    double seconds = tt_now() - started;
    tt_reader_close(reader);
    return seconds;
}

int main(int argc, char **argv) {
    if (argc != 4) must(TT_FAIL(TUTTI_ERR_USAGE, "usage: bench_skip SCP DIM UTTERANCES"));
    tutti_stream_options stream = {"features", TUTTI_STREAM_HTK, &(tutti_path){argv[1]}, 1,
                                   strtoul(argv[2], NULL, 10)};
    double n_utterances = strtod(argv[3], NULL);
    time_first_minibatch(&stream, kinds[0].packing, n_utterances, 0); /* fills the caches */
    for (size_t i = 0; i < TT_COUNT(kinds); i++)
        printf("{\"kind\": \"%s\", \"early_s\": %g, \"late_s\": %g}\n", kinds[i].name,
               time_first_minibatch(&stream, kinds[i].packing, n_utterances, 0.01),
               time_first_minibatch(&stream, kinds[i].packing, n_utterances, 0.99));
    return 0;
}
