/* Other programs' safetensors, loaded into a small network. The input is a `header` and its
 * `tensors`. */
#include <stdio.h>

#include "fuzz.h"
#include "tutti/layers.h"
#include "tutti/transfer.h"

static tutti_status build(tutti_graph *graph) {
    tutti_node x = TUTTI_NO_NODE;
    TT_TRY(tutti_graph_input(graph, "x", 1, &x));
    TT_TRY(tutti_layer_tdnn(graph, x, &(tutti_tdnn_options){"conv", 1, .size = 2}, &x));
    return tutti_layer_lstm(graph, x, &(tutti_lstm_options){"top", 1}, &x);
}

static void write_weights(void) {
    fuzz_bytes header = fuzz_file("header"), tensors = fuzz_file("tensors");
    uint64_t length = header.size;
    char *bytes = NULL;
    size_t size = 0;
    FILE *joined = open_memstream(&bytes, &size);
    fwrite(&length, sizeof length, 1, joined);
    if (header.bytes) fwrite(header.bytes, 1, header.size, joined);
    if (tensors.bytes) fwrite(tensors.bytes, 1, tensors.size, joined);
    fclose(joined);
    fuzz_write("weights", (fuzz_bytes){(uint8_t *)bytes, size});
    free(bytes);
}

tutti_status fuzz_run(void) {
    static const tutti_renaming stacked = {"rnn_l1", "top"};
    tutti_load_options options = {.rename = &stacked, .n_rename = fuzz_file("stacked").bytes != 0};
    tutti_graph *graph = NULL;
    tutti_model *model = NULL;
    write_weights();
    tutti_status status = tutti_graph_create(&graph);
    if (status == TUTTI_OK) status = build(graph);
    if (status == TUTTI_OK) status = tutti_model_create(graph, NULL, &model);
    if (status == TUTTI_OK) status = tutti_model_load_layers(model, "weights", &options);
    if (status == TUTTI_OK) status = tutti_model_export_safetensors(model, "again", NULL, NULL);
    tutti_model_destroy(model);
    tutti_graph_destroy(graph);
    return status;
}
