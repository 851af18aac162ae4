/* A streaming recogniser: reads frames as raw floats, and prints each word as soon as it is heard.
 *
 *     recognize MODEL < FRAMES
 *
 * The model has the input "features", and CTC's blank is its last output, as in train.c. */
#include <stdio.h>
#include <stdlib.h>
#include <tutti/tutti.h>

enum { CHUNK = 6 }; /* frames */

/* Greedy CTC: a word is a frame's best class, unless that is the blank or the last frame's too. */
static void print_words(const tutti_array *scores, size_t *last) {
    const float *row = scores->data;
    for (size_t t = 0; t < scores->n_rows; t++, row += scores->dim) {
        size_t best = 0;
        for (size_t i = 1; i < scores->dim; i++)
            if (row[i] > row[best]) best = i;
        if (best != *last && best != scores->dim - 1) printf("%zu\n", best);
        *last = best;
    }
    fflush(stdout);
}

static tutti_status recognize(tutti_inference *stream, float *frames, size_t dim) {
    tutti_array chunk = {"features", frames, 0, dim, TUTTI_FLOAT32};
    size_t last = SIZE_MAX;
    while ((chunk.n_rows = fread(frames, dim * sizeof *frames, CHUNK, stdin)) > 0) {
        const tutti_array *scores = NULL;
        tutti_status status = tutti_inference_run(stream, &(tutti_batch){&chunk, 1}, &scores);
        if (status != TUTTI_OK) return status;
        print_words(scores, &last);
    }
    return TUTTI_OK;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: recognize MODEL < FRAMES\n", stderr);
        return 2;
    }
    tutti_model *model = NULL;
    tutti_inference *stream = NULL;
    tutti_status status = tutti_model_load(argv[1], NULL, &model);
    if (status == TUTTI_OK)
        status =
            tutti_inference_create(model, &(tutti_inference_options){.streams = true}, &stream);
    const tutti_graph *graph = tutti_model_graph(model);
    size_t dim = tutti_graph_describe(graph, tutti_graph_find(graph, "features")).dim;
    float *frames = dim ? calloc(CHUNK * dim, sizeof *frames) : NULL;
    if (status == TUTTI_OK && frames) status = recognize(stream, frames, dim);
    bool has_failed = status != TUTTI_OK || !frames;
    if (has_failed)
        fprintf(stderr, "recognize: %s\n",
                status != TUTTI_OK ? tutti_last_error() : "the model has no input 'features'");
    free(frames);
    tutti_inference_destroy(stream);
    tutti_model_destroy(model);
    return has_failed;
}
