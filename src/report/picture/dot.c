#include "base/unicode.h"
#include "graph/op.h"
#include "report/picture.h"

/* Inside a quoted label, where Graphviz also reads entities. */
static void append_quoted(tt_text *dot, const char *text) {
    for (; *text; text += tt_character_length(text)) {
        if (*text == '"' || *text == '\\') tt_text_append(dot, "\\", 1);
        if (tt_starts_malformed(text) || (unsigned char)*text < ' ')
            tt_text_format(dot, "\uFFFD");
        else if (*text == '&')
            tt_text_format(dot, "&amp;");
        else
            tt_text_append(dot, text, tt_character_length(text));
    }
}

static const char *colour_of(const tt_node *node) {
    if (node->op->kind == TT_OP_INPUT) return "#d3f0dc";
    if (node->op->kind == TT_OP_PARAMETER) return "#d8e6fd";
    return node->roles & (TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC) ? "#fae4d8" : "#f3f4f6";
}

static void append_node(tt_text *dot, const tt_node *node, tutti_node number) {
    tt_text_format(dot, "  n%d [label=\"", number);
    append_quoted(dot, node->name);
    tt_text_format(dot, "\\n");
    append_quoted(dot, node->op->name);
    tt_text_format(dot, "\\n");
    append_quoted(dot, tt_shape_text(node->shape).text);
    tt_text_format(dot, "\", fillcolor=\"%s\"%s];\n", colour_of(node),
                   node->roles ? ", penwidth=2" : "");
    bool is_placeholder = node->op->kind == TT_OP_PLACEHOLDER;
    for (size_t i = is_placeholder ? TT_BOUND_TO : 0; i < node->n_inputs; i++)
        if (node->inputs[i] != TUTTI_NO_NODE)
            tt_text_format(dot, "  n%d -> n%d%s;\n", node->inputs[i], number,
                           is_placeholder ? " [style=dashed, constraint=false]" : "");
}

tutti_status tt_graph_to_dot(const tutti_graph *graph, tt_text *dot) {
    tt_text_format(dot, "digraph network {\n"
                        "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n");
    for (tutti_node i = 0; i < tt_graph_size(graph); i++)
        append_node(dot, tt_graph_node(graph, i), i);
    tt_text_format(dot, "}\n");
    return tt_text_status(dot);
}
