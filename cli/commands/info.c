#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "exit.h"
#include "quote.h"
#include "tutti/model.h"

static const struct {
    tutti_role role;
    const char *name;
} roles[] = {
    {TUTTI_ROLE_LOSS, "loss"}, {TUTTI_ROLE_METRIC, "metric"}, {TUTTI_ROLE_OUTPUT, "output"}};

static const char *precision_name(const tutti_model_info *info) {
    return info->stored_precision == TUTTI_PRECISION_DOUBLE ? "double" : "float";
}

static void print_plain(const char *text) {
    fputs(text, stdout);
}

static void print_inputs(const tutti_graph *graph, const tutti_node_info *node,
                         void (*print)(const char *)) {
    for (size_t i = 0; i < node->n_inputs; i++) {
        if (node->inputs[i] == TUTTI_NO_NODE) continue;
        if (i) printf(", ");
        print(tutti_graph_describe(graph, node->inputs[i]).name);
    }
}

static void print_roles(const tutti_node_info *node, void (*print)(const char *)) {
    const char *separator = "";
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (!(node->roles & roles[i].role)) continue;
        print_plain(separator);
        print(roles[i].name);
        separator = ", ";
    }
}

static void print_json_node(const tutti_graph *graph, const tutti_node_info *node) {
    printf("{\"name\": ");
    print_quoted(node->name);
    printf(", \"op\": ");
    print_quoted(node->op);
    if (node->rows)
        printf(", \"shape\": [%zu", node->rows);
    else
        printf(", \"shape\": [null");
    for (size_t i = 0; i < node->rank; i++)
        printf(", %zu", node->sizes[i]);
    putchar(']');
    if (node->axis) {
        printf(", \"axis\": ");
        print_quoted(node->axis);
        printf(", \"stride\": %zu", node->stride);
    }
    printf(", \"inputs\": [");
    print_inputs(graph, node, print_quoted);
    printf("], \"roles\": [");
    print_roles(node, print_quoted);
    printf("]}");
}

static const char *cmvn_name(tutti_cmvn_kind kind) {
    return kind == TUTTI_CMVN_NONE ? "none" : kind == TUTTI_CMVN_MEAN ? "mean" : "meanVariance";
}

/* Calls `print` for each input that was trained on audio, with how many came before. */
static void each_front_end(const tutti_model *model,
                           void (*print)(const tutti_stream_options *, size_t)) {
    const tutti_graph *graph = tutti_model_graph(model);
    tutti_stream_options stream;
    for (size_t i = 0, n = 0; i < tutti_graph_size(graph); i++)
        if (tutti_model_front_end(model, tutti_graph_describe(graph, (tutti_node)i).name, &stream))
            print(&stream, n++);
}

static void print_json_front_end(const tutti_stream_options *stream, size_t index) {
    if (index) printf(", ");
    print_quoted(stream->name);
    printf(": {\"context\": [%zu, %zu], \"cmvn\": \"%s\", \"settings\": ", stream->context_left,
           stream->context_right, cmvn_name(stream->cmvn.kind));
    print_quoted(stream->front_end);
    putchar('}');
}

static void print_front_end(const tutti_stream_options *stream, size_t index) {
    (void)index;
    printf("\nfront end of %s, with a context of %zu:%zu and cmvn = %s\n%s", stream->name,
           stream->context_left, stream->context_right, cmvn_name(stream->cmvn.kind),
           stream->front_end);
}

/* The same for each input that has names for its classes. */
static void each_token_list(const tutti_model *model,
                            void (*print)(const char *, const tutti_tokens *, size_t)) {
    const tutti_graph *graph = tutti_model_graph(model);
    tutti_tokens tokens;
    for (size_t i = 0, n = 0; i < tutti_graph_size(graph); i++) {
        const char *name = tutti_graph_describe(graph, (tutti_node)i).name;
        if (tutti_model_tokens(model, name, &tokens)) print(name, &tokens, n++);
    }
}

static void print_json_tokens(const char *input, const tutti_tokens *tokens, size_t index) {
    if (index) printf(", ");
    print_quoted(input);
    printf(": {\"unit\": \"%s\", ", tokens->unit == TUTTI_TOKEN_WORDS ? "words" : "characters");
    if (tokens->end_token) {
        printf("\"end_token\": ");
        print_quoted(tokens->end_token);
        printf(", ");
    }
    printf("\"names\": [");
    for (size_t i = 0; i < tokens->n_names; i++) {
        if (i) printf(", ");
        print_quoted(tokens->names[i]);
    }
    printf("]}");
}

static void print_tokens(const char *input, const tutti_tokens *tokens, size_t index) {
    enum { MOST_SHOWN = 12 };
    printf("%s%s has %zu %s", index ? "" : "\n", input, tokens->n_names,
           tokens->unit == TUTTI_TOKEN_WORDS ? "names" : "characters");
    if (tokens->end_token) printf(", and ends with %s", tokens->end_token);
    putchar(':');
    for (size_t i = 0; i < tokens->n_names && i < MOST_SHOWN; i++)
        printf(" %s", tokens->names[i]);
    puts(tokens->n_names > MOST_SHOWN ? " ..." : "");
}

static void print_json(const tutti_model *model, const tutti_model_info *info) {
    const tutti_graph *graph = tutti_model_graph(model);
    printf("{\"format_version\": %d, \"precision\": \"%s\", \"parameters\": %" PRIu64
           ", \"params_hash\": \"%016" PRIx64 "\", \"epochs\": %" PRIu32 ", \"steps\": %" PRIu64
           ", \"samples\": %" PRIu64 ", \"nodes\": [",
           info->format_version, precision_name(info), info->parameters, info->params_hash,
           info->epochs, info->steps, info->samples);
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        tutti_node_info node = tutti_graph_describe(graph, (tutti_node)i);
        if (i) printf(", ");
        print_json_node(graph, &node);
    }
    printf("], \"front_ends\": {");
    each_front_end(model, print_json_front_end);
    printf("}, \"tokens\": {");
    each_token_list(model, print_json_tokens);
    printf("}}\n");
}

/* Such as "512 x 40", "text x 30" or "time/2 x 20 x 8", in a column. */
static void print_shape(const tutti_node_info *node) {
    enum { WIDTH = 24 };
    int used = node->axis ? printf("%s", node->axis) : printf("%zu", node->rows);
    if (node->stride > 1) used += printf("/%zu", node->stride);
    for (size_t i = 0; i < node->rank; i++)
        used += printf(" x %zu", node->sizes[i]);
    printf("%*s", used < WIDTH ? WIDTH - used : 1, "");
}

static void print_node(const tutti_graph *graph, const tutti_node_info *node, int name_width) {
    printf("%-*s  ", name_width, node->name);
    print_shape(node);
    print_plain(node->op);
    if (node->n_inputs) {
        putchar('(');
        print_inputs(graph, node, print_plain);
        putchar(')');
    }
    if (node->roles) printf("  <- ");
    print_roles(node, print_plain);
    putchar('\n');
}

static int widest_name(const tutti_graph *graph) {
    size_t width = 0;
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        size_t length = strlen(tutti_graph_describe(graph, (tutti_node)i).name);
        if (length > width) width = length;
    }
    return (int)width;
}

static void print_text(const char *path, const tutti_graph *graph, const tutti_model_info *info) {
    printf("model        %s\n", path);
    printf("format       version %d, %s\n", info->format_version, precision_name(info));
    printf("parameters   %" PRIu64 "\n", info->parameters);
    printf("params_hash  %016" PRIx64 "\n", info->params_hash);
    printf("trained for  %" PRIu32 " epochs, %" PRIu64 " steps, %" PRIu64 " samples\n\n",
           info->epochs, info->steps, info->samples);
    int name_width = widest_name(graph);
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        tutti_node_info node = tutti_graph_describe(graph, (tutti_node)i);
        print_node(graph, &node, name_width);
    }
}

static tutti_status show_model(const char *path, bool json) {
    tutti_model *model = NULL;
    tutti_model_info info;
    tutti_status status = tutti_model_load(path, &(tutti_model_options){0}, &model);
    if (status == TUTTI_OK) status = tutti_model_describe(model, &info);
    if (status == TUTTI_OK && json) print_json(model, &info);
    if (status == TUTTI_OK && !json) print_text(path, tutti_model_graph(model), &info);
    if (status == TUTTI_OK && !json) each_token_list(model, print_tokens);
    if (status == TUTTI_OK && !json) each_front_end(model, print_front_end);
    tutti_model_destroy(model);
    return status;
}

static int describe(const arguments *parsed) {
    return finish_tool(show_model(parsed->words[0], parsed->json));
}

const command info_command = {
    .name = "info",
    .operands = "MODEL",
    .summary = "shows a model's nodes and history",
    .details = "Checks a model file, and shows its size, its hash, how long it was trained, its "
               "nodes, its tokens, and how its features are computed.",
    .page = "command.md",
    .least_operands = 1,
    .most_operands = 1,
    .common = TAKES_JSON,
    .examples = (const example[]){{"tutti info out/model", "lists the nodes by name"}, {NULL}},
    .run = describe,
};
