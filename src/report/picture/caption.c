#include "report/picture/caption.h"

#include <string.h>

#include "base/text.h"
#include "graph/names.h"

typedef struct box {
    const tutti_graph *graph;
    const tt_grouping *grouping;
    size_t number;
} box;

/* The next node of the box, from `*at` on; NULL after the last. */
static const tt_node *next_member(const box *b, tutti_node *at) {
    while (*at < tt_graph_size(b->graph))
        if (b->grouping->box_of[(*at)++] == b->number) return tt_graph_node(b->graph, *at - 1);
    return NULL;
}

static const tt_node *find_op(const box *b, const char *op) {
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));)
        if (strcmp(node->op->name, op) == 0) break;
    return node;
}

static const tt_node *result_of(const box *b) {
    const tt_node *result = NULL, *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));)
        if (!result || result->shape.rows || !node->shape.rows) result = node;
    return result;
}

static void add_word(tt_text *text, const char *separator, const char *word) {
    tt_text_format(text, "%s%s", text->length ? separator : "", word);
}

/* Some ops stand for a whole layer, whose other ops then go without saying. */
static const struct {
    const char *op, *word, *covers;
} idioms[] = {
    {"placeholder", "loop",
     " times plus minus multiply scale sigmoid tanh splice slice past_value future_value "},
    {"lstm", "LSTM", " times plus splice "},
    {"gru", "GRU", " times plus splice "},
    {"attention", "attention", " times plus "},
    {"patches", "patches", " window "},
    {"standardize", "layer norm", " multiply plus "},
    {"batch_norm", "batch norm", " multiply plus "},
    {"inverse_deviation", "normalize", " minus multiply "},
    {"log_prior", "scaled likelihood", " minus "},
    {"times", "dense", " plus patches window "},
};

static bool is_listed(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if (at > list && at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

/* NULL for a node that is not worth a word. */
static const char *word_for(const box *b, const tt_node *node) {
    const char *op = node->op->name;
    const char *word = node->shape.rows || strcmp(op, "reshape") == 0 ? NULL : op;
    for (size_t i = 0; i < TT_COUNT(idioms); i++) {
        if (is_listed(idioms[i].covers, op) && find_op(b, idioms[i].op)) return NULL;
        if (strcmp(idioms[i].op, op) == 0) word = idioms[i].word;
    }
    if (strcmp(op, "times") != 0) return word;
    return find_op(b, "patches") ? "convolution" : find_op(b, "window") ? "TDNN" : word;
}

static void describe_work(const box *b, const tt_caption *caption, tt_text *text) {
    enum { MOST_WORDS = 12 };
    const char *words[MOST_WORDS];
    size_t n_words = 0;
    const tt_node *node = NULL;
    for (tutti_node at = 0; n_words < MOST_WORDS && (node = next_member(b, &at));) {
        const char *word = word_for(b, node);
        for (size_t i = 0; i < n_words && word; i++)
            if (strcmp(words[i], word) == 0) word = NULL;
        if (word) add_word(text, " · ", words[n_words++] = word);
    }
    if (!n_words) add_word(text, "", result_of(b)->shape.rows ? "unused" : result_of(b)->op->name);
    if (caption->looks_ahead) add_word(text, ", ", caption->looks_back ? "both ways" : "backwards");
}

static void find_loops(const box *b, tt_caption *caption) {
    bool has_loop = find_op(b, "placeholder");
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));) {
        bool is_cell = strcmp(node->op->name, "lstm") == 0 || strcmp(node->op->name, "gru") == 0;
        bool backwards = is_cell && tt_setting_of(node, 0) != 0;
        caption->looks_ahead |= backwards || (has_loop && node->op->reach == TT_LATER_FRAME);
        caption->looks_back |=
            (is_cell && !backwards) || (has_loop && node->op->reach == TT_EARLIER_FRAME);
    }
}

/* Without a layer's name: the last name that somebody chose. */
static const char *title_of(const box *b) {
    const char *title = b->grouping->names[b->number];
    if (title) return title;
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));)
        if (!node->shape.rows && !tt_has_made_up_name(node) &&
            (!title || strcmp(node->op->name, "dropout") != 0))
            title = node->name;
    return title;
}

static void describe_shape(tt_shape shape, tt_text *text) {
    if (shape.rows) return;
    tt_text_format(text, "%s", tt_is_per_sequence(shape) ? "sequences" : shape.along.name);
    if (shape.along.stride > 1) tt_text_format(text, "/%zu", shape.along.stride);
    for (size_t i = 0; i < shape.rank; i++)
        tt_text_format(text, " × %zu", shape.sizes[i]);
}

static const char *name_within(const char *name, const char *scope) {
    bool is_inside = scope && tt_is_within(name, scope) && name[strlen(scope)];
    return is_inside ? name + strlen(scope) + 1 : name;
}

static uint64_t describe_tensors(const box *b, tt_text *text) {
    const char *scope = b->grouping->names[b->number];
    uint64_t count = 0;
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));) {
        if (node->op->kind != TT_OP_PARAMETER) continue;
        count += tt_node_elements(node);
        const char *name = name_within(node->name, scope);
        if (tt_is_within(name, "backwards")) continue;
        bool has_twin = name_within(name, "forwards") != name;
        add_word(text, ", ", has_twin && !text->length ? "each way " : "");
        tt_text_format(text, "%s", name_within(name, "forwards"));
        if (node->shape.rows > 1)
            tt_text_format(text, " %zu×%zu", node->shape.rows, node->shape.dim);
        else
            tt_text_format(text, " %zu", node->shape.dim);
    }
    return count;
}

static void describe_sharing(const box *b, tt_text *text) {
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));) {
        for (size_t i = 0; i < node->n_inputs; i++) {
            tutti_node from = node->inputs[i];
            if (from == TUTTI_NO_NODE || b->grouping->box_of[from] == b->number) continue;
            if (tt_graph_node(b->graph, from)->op->kind != TT_OP_PARAMETER) continue;
            add_word(text, ", ", "shares ");
            tt_text_format(text, "%s", tt_graph_node(b->graph, from)->name);
        }
    }
}

/* Three digits, without a decimal point that the locale could change. */
static void describe_count(uint64_t count, tt_text *text) {
    static const char *const units[] = {"", " k", " M", " G", " T", " P", " E"};
    size_t n_dropped = 0;
    uint64_t digits = count;
    for (uint64_t unit = 10; digits > 999; unit *= 10, n_dropped++)
        digits = (count + unit / 2) / unit;
    int rounded = (int)digits;
    if (n_dropped % 3 == 1) tt_text_format(text, "%d.%02d", rounded / 100, rounded % 100);
    if (n_dropped % 3 == 2) tt_text_format(text, "%d.%d", rounded / 10, rounded % 10);
    if (n_dropped % 3 == 0 && count) tt_text_format(text, "%d", rounded);
    tt_text_format(text, "%s", units[(n_dropped + 2) / 3]);
}

static unsigned describe_roles(const box *b, tt_text *text) {
    unsigned roles = 0;
    const tt_node *node = NULL;
    for (tutti_node at = 0; (node = next_member(b, &at));)
        roles |= node->roles;
    if (roles & TUTTI_ROLE_LOSS) add_word(text, ", ", "loss");
    if (roles & TUTTI_ROLE_METRIC) add_word(text, ", ", "metric");
    if (roles & TUTTI_ROLE_OUTPUT) add_word(text, ", ", "output");
    return roles;
}

static tt_box_kind kind_of(const box *b, const tt_caption *caption, unsigned roles) {
    if (find_op(b, "input")) return TT_BOX_INPUT;
    if (roles & (TUTTI_ROLE_LOSS | TUTTI_ROLE_METRIC)) return TT_BOX_SCORE;
    if (caption->looks_back || caption->looks_ahead) return TT_BOX_RECURRENT;
    if (find_op(b, "attention")) return TT_BOX_ATTENTION;
    return find_op(b, "parameter") || find_op(b, "times") ? TT_BOX_WEIGHTS : TT_BOX_PLAIN;
}

tutti_status tt_caption_box(const tutti_graph *graph, const tt_grouping *grouping, size_t number,
                            tt_arena *arena, tt_caption *caption) {
    box b = {graph, grouping, number};
    tt_text work = {0}, shape = {0}, tensors = {0}, count = {0}, roles = {0};
    *caption = (tt_caption){.title = title_of(&b)};
    find_loops(&b, caption);
    caption->kind = kind_of(&b, caption, describe_roles(&b, &roles));
    describe_work(&b, caption, &work);
    describe_shape(result_of(&b)->shape, &shape);
    describe_count(describe_tensors(&b, &tensors), &count);
    describe_sharing(&b, &tensors);
    caption->work = tt_text_keep(&work, arena);
    caption->shape = tt_text_keep(&shape, arena);
    caption->tensors = tt_text_keep(&tensors, arena);
    caption->count = tt_text_keep(&count, arena);
    caption->roles = tt_text_keep(&roles, arena);
    if (!caption->work || !caption->shape || !caption->tensors || !caption->count ||
        !caption->roles)
        return TT_NO_MEMORY();
    if (caption->title) return TUTTI_OK;
    caption->title = caption->work;
    caption->work = "";
    return TUTTI_OK;
}
