#include <string.h>
#include <strings.h>

#include "command.h"
#include "exit.h"
#include "tools.h"
#include "tutti/export.h"
#include "tutti/transfer.h"

static tutti_onnx_options onnx;

enum { MOST_NODES = 64 };

typedef struct name_list {
    const char *items[MOST_NODES];
    size_t count;
} name_list;

static bool add_name(const char *text, void *value) {
    name_list *list = value;
    return list->count < MOST_NODES && a_name.read(text, (void *)&list->items[list->count++]);
}

static const value_type one_more_name = {"a name, at most 64 times", add_name};
static name_list node_names;

static bool ends_with(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

/* A layer's result is its last node. */
static const char *last_node_of(const tutti_graph *graph, const char *layer) {
    size_t length = strlen(layer);
    for (tutti_node i = (tutti_node)tutti_graph_size(graph); i-- > 0;) {
        const char *name = tutti_graph_describe(graph, i).name;
        if (strncasecmp(name, layer, length) == 0 && name[length] == '.') return name;
    }
    return NULL;
}

static tutti_status refuse_name(const tutti_graph *graph, const char *from, const char *name) {
    const char *last = last_node_of(graph, name);
    if (last)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s has no node '%s'; the last of that layer is '%s'", from,
                       name, last);
    return TT_FAIL(TUTTI_ERR_USAGE, "%s has no node '%s'; `tutti info` lists its nodes", from,
                   name);
}

static tutti_status write_onnx(tutti_model *model, const char *from, const char *to) {
    const tutti_graph *graph = tutti_model_graph(model);
    tutti_node nodes[MOST_NODES];
    for (size_t i = 0; i < node_names.count; i++) {
        nodes[i] = tutti_graph_find(graph, node_names.items[i]);
        if (nodes[i] == TUTTI_NO_NODE) return refuse_name(graph, from, node_names.items[i]);
    }
    tutti_onnx_options options = onnx;
    options.nodes = nodes;
    options.n_nodes = node_names.count;
    options.listener = show_notice;
    return tutti_model_export_onnx(model, to, &options);
}

static tutti_status export_model(const char *from, const char *to) {
    bool is_weights = ends_with(to, ".safetensors");
    if (!is_weights && !ends_with(to, ".onnx"))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: the name must end in .onnx or .safetensors, which tells the format",
                       to);
    if (is_weights && (onnx.waveform || onnx.streaming || onnx.lengths || node_names.count))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s will hold only weights; the options are for ONNX", to);
    if (tt_is_same_file(from, to))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s is the model itself; choose another name", to);
    tutti_model *model = NULL;
    tutti_model_options options = {is_weights ? TUTTI_PRECISION_DOUBLE : TUTTI_PRECISION_FLOAT};
    TT_TRY(tutti_model_load(from, &options, &model));
    tutti_status status = is_weights ? tutti_model_export_safetensors(model, to, show_notice, NULL)
                                     : write_onnx(model, from, to);
    tutti_model_destroy(model);
    return status;
}

static int run_export(const arguments *parsed) {
    return finish_tool(export_model(parsed->words[0], parsed->words[1]));
}

const command export_command = {
    .name = "export",
    .operands = "MODEL OUT",
    .summary = "writes a model for other runtimes",
    .details = "NAME.onnx takes [batch, time, dim], and holds the normalisation, the priors and "
               "the tokens. The folder NAME.reference gets inputs and tutti's outputs for them, to "
               "check a runtime with.\n"
               "NAME.safetensors holds the weights alone, under PyTorch's names and in its layouts "
               "(docs/transfer.md).",
    .page = "export.md",
    .least_operands = 2,
    .most_operands = 2,
    .options = (const option[]){{"--waveform", NULL, NULL, &onnx.waveform,
                                 "takes samples, and computes the features"},
                                {"--streaming", NULL, NULL, &onnx.streaming,
                                 "takes chunks of any length, with explicit state"},
                                {"--lengths", NULL, NULL, &onnx.lengths,
                                 "takes the length of each sequence in a padded batch"},
                                {"--node", "NAME", &one_more_name, &node_names,
                                 "gives this node instead of the outputs; may be repeated"},
                                {NULL}},
    .examples = (const example[]){{"tutti export out/model model.onnx", "takes features"},
                                  {"tutti export out/model live.onnx --waveform --streaming",
                                   "takes a microphone's samples as they come"},
                                  {"tutti export out/model weights.safetensors",
                                   "gives a state dict for PyTorch"},
                                  {NULL}},
    .run = run_export,
};
