#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "command.h"
#include "exit.h"
#include "tools.h"
#include "tutti/export.h"

static tutti_onnx_options onnx;
static const char *node_name;

static bool ends_with(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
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
    if (!ends_with(to, ".onnx"))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s: the name must end in .onnx, which tells the format",
                       to);
    if (is_same_file(from, to))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s is the model itself; choose another name", to);
    tutti_model *model = NULL;
    TT_TRY(tutti_model_load(from, &(tutti_model_options){0}, &model));
    tutti_status status = write_onnx(model, from, to);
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
               "check a runtime with.",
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
                                  {NULL}},
    .run = run_export,
};
