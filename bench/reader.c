/* Times a reader alone, and memcpy beside it, and prints a JSON line for each round:
 *     bench_reader SCRIPT MLF STATE_LIST DIM CLASSES WINDOW MINIBATCH
 * The corpus is one of corpora.py, where a frame's first value is its class. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "data/reader.h"

enum { CONTEXT = 11, ROUNDS = 3, COPIED_BYTES = 256 << 20 };

static void must(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "bench_reader: %s\n", tutti_last_error());
    exit(1);
}

static size_t number(const char *text) {
    return strtoull(text, NULL, 10);
}

static void verify(const tt_batch *batch, size_t dim) {
    const float *centres = (const float *)batch->columns[0] + CONTEXT / 2 * (dim / CONTEXT);
    for (size_t row = 0; row < batch->n_rows; row += 16)
        if (centres[row * dim] != (float)((const int32_t *)batch->columns[1])[row])
            must(TT_FAIL(TUTTI_ERR_DATA, "a row came with another row's class"));
}

static double frames_per_second(tutti_reader *reader, uint64_t pass, size_t dim, size_t minibatch) {
    uint64_t n = tt_reader_samples(reader), n_left = 0;
    double start = tt_now();
    must(tt_reader_start(reader, &(tt_read_plan){TT_TRAINING_ORDER, pass * n, n, minibatch, 0, 1},
                         &n_left));
    for (const tt_batch *batch = NULL; n_left > 0; n_left -= batch->n_rows) {
        must(tt_reader_next(reader, &batch));
        verify(batch, dim);
    }
    return (double)n / (tt_now() - start);
}

/* From a buffer far larger than the caches, into one of a minibatch. */
static double copied_per_second(size_t dim, size_t minibatch) {
    size_t size = minibatch * dim * sizeof(float), n = tt_divide_up(COPIED_BYTES, size);
    char *from = malloc(n * size), *to = malloc(size);
    if (!from || !to) must(TT_NO_MEMORY());
    memset(from, 1, n * size);
    double start = tt_now();
    for (size_t i = 0; i < 8 * n; i++) {
        memcpy(to, from + i % n * size, size);
        __asm__ volatile("" : : "r"(to) : "memory");
    }
    double rate = (double)(8 * n * minibatch) / (tt_now() - start);
    free(from);
    free(to);
    return rate;
}

int main(int argc, char **argv) {
    if (argc != 8) must(TT_FAIL(TUTTI_ERR_USAGE, "expected 7 arguments; see reader.c"));
    size_t dim = number(argv[4]), minibatch = number(argv[7]);
    tutti_stream_options streams[] = {
        {"features", TUTTI_STREAM_HTK, &(tutti_path){argv[1]}, 1, dim},
        {"labels", TUTTI_STREAM_MLF, &(tutti_path){argv[2]}, 1, number(argv[5]),
         .state_list = {argv[3]}}};
    tutti_reader_options options = {streams, 2, .shuffle = true, .window_samples = number(argv[6]),
                                    .frame_mode = true};
    tutti_reader *reader = NULL;
    must(tt_reader_open(&options, (tt_notifier){0}, &reader));
    frames_per_second(reader, 0, dim, minibatch);
    for (uint64_t pass = 1; pass <= ROUNDS; pass++)
        printf("{\"frames_per_s\": %.0f, \"copied_per_s\": %.0f}\n",
               frames_per_second(reader, pass, dim, minibatch), copied_per_second(dim, minibatch));
    tt_reader_close(reader);
    return 0;
}
