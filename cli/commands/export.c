#include <string.h>
#include <strings.h>

#include "command.h"
#include "exit.h"
#include "tools.h"
#include "tutti/export.h"
#include "tutti/transfer.h"

static tutti_onnx_options onnx;
static const char *node_name;

static bool ends_with(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static tutti_status write_onnx(tutti_model *model, const char *from, const char *to) {
    tutti_onnx_options options = onnx;
    tutti_node node = node_name ? tutti_graph_find(tutti_model_graph(model), node_name) : 0;
    if (node == TUTTI_NO_NODE)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s has no node '%s'; `tutti info` lists its nodes", from,
                       node_name);
    options.nodes = &node;
    options.n_nodes = node_name != NULL;
    return tutti_model_export_onnx(model, to, &options);
}

static tutti_status export_model(const char *from, const char *to) {
    bool is_weights = ends_with(to, ".safetensors");
    if (!is_weights && !ends_with(to, ".onnx"))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s: the name must end in .onnx or .safetensors, which tells the format",
                       to);
    if (is_weights && (onnx.waveform || onnx.streaming || onnx.lengths || node_name))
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
    .options =
        (const option[]){
            {"--waveform", NULL, NULL, &onnx.waveform, "takes samples, and computes the features"},
            {"--streaming", NULL, NULL, &onnx.streaming,
             "takes chunks of any length, with explicit state"},
            {"--lengths", NULL, NULL, &onnx.lengths,
             "takes the length of each sequence in a padded batch"},
            {"--node", "NAME", &a_name, &node_name, "gives this node instead of the outputs"},
            {NULL}},
    .examples = (const example[]){{"tutti export out/model model.onnx", "takes features"},
                                  {"tutti export out/model live.onnx --waveform --streaming",
                                   "takes a microphone's samples as they come"},
                                  {"tutti export out/model weights.safetensors",
                                   "gives a state dict for PyTorch"},
                                  {NULL}},
    .run = run_export,
};
