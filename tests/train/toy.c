#include "toy.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "support/ranks.h"

tutti_node toy_result;

tutti_node toy_keep(tt_builder *b, tutti_status status) {
    OK(b->status);
    OK(status);
    return toy_result;
}

tutti_node toy_input(tt_builder *b, const char *name, size_t dim, const char *axis) {
    return toy_keep(b, tt_graph_input(b->graph, name, dim, axis, &toy_result));
}

size_t toy_source(uint64_t number, int32_t *tokens) {
    size_t length = 1 + tt_random(1, number) % LONGEST;
    for (size_t i = 0; i < length; i++)
        tokens[i] = (int32_t)(tt_random(tt_random(2, number), i) % TOKENS);
    return length;
}

static void write_sequence(FILE *file, size_t number) {
    int32_t tokens[LONGEST] = {0};
    size_t length = toy_source(number, tokens);
    for (size_t i = 0; i < length; i++) {
        fprintf(file, "%zu |source %d:1 |target %d:1 |previous %d:1 |weight %d", number, tokens[i],
                tokens[length - 1 - i], tokens[i ? i - 1 : 0], 1 + tokens[i] % 3);
        if (i == 0) fprintf(file, " |first %d:1", tokens[0]);
        fputc('\n', file);
    }
}

static void note_loss(const tutti_event *event, void *user) {
    toy *t = user;
    if (event->kind != TUTTI_EVENT_EPOCH) return;
    t->last_loss = event->scores[0].mean;
    t->mean_weight = event->scores[0].weight / (double)event->samples;
    if (event->epoch == 1) t->first_loss = t->last_loss;
}

static void open_reader(toy *t, const char *path) {
    static const char *const names[] = {"source", "target", "previous", "weight", "first"};
    const tutti_graph *graph = t->model->graph;
    tutti_path file = {path};
    tutti_stream_options streams[TT_COUNT(names)];
    size_t count = 0;
    for (size_t i = 0; i < TT_COUNT(names); i++) {
        tutti_node_info input = tutti_graph_describe(graph, tt_graph_find(graph, names[i]));
        if (!input.name) continue;
        streams[count++] = (tutti_stream_options){
            names[i], input.dim == 1 ? TUTTI_STREAM_CTF_DENSE : TUTTI_STREAM_CTF_SPARSE, &file, 1,
            input.dim};
    }
    OK(tutti_reader_open(&t->job, &(tutti_reader_options){streams, count, .shuffle = true},
                         &t->reader));
}

void toy_open(toy *t, tutti_graph *graph, size_t count, tutti_precision precision) {
    *t = (toy){.job.comm = comm};
    OK(tutti_job_listen(&t->job, note_loss, t));
    OK(tutti_model_create(graph, &(tutti_model_options){precision}, &t->model));
    snprintf(t->path, sizeof t->path, "toy-%ld-%p.ctf", (long)getpid(), (void *)t);
    FILE *file = fopen(t->path, "w");
    if (!file) abort();
    for (size_t i = 0; i < count; i++) {
        write_sequence(file, i);
        if (tt_graph_find(graph, "target") != TUTTI_NO_NODE)
            fprintf(file, "%zu |target %d:1\n", i, END);
    }
    CHECK(fclose(file) == 0);
    tutti_graph_destroy(graph);
    open_reader(t, t->path);
}

void toy_close(toy *t) {
    tutti_reader_close(t->reader);
    tutti_model_destroy(t->model);
    free(t->job.listeners.items);
    remove(t->path);
}

tutti_status toy_train(toy *t, tutti_trainer_options options, uint32_t epochs) {
    tutti_trainer *trainer = NULL;
    options.loss = "loss";
    TT_TRY(tt_trainer_create(&t->job, t->model, &options, &trainer));
    tutti_status status = tt_fit(trainer, &(tutti_fit_options){t->reader, .epochs = epochs});
    tt_trainer_destroy(trainer);
    return status;
}
