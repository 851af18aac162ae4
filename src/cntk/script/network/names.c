/* Nodes are named by the path of fields that leads to them. */
#include <string.h>
#include <strings.h>

#include "cntk/script/network/sketch.h"

void tt_sketch_claim(tt_sketch *sketch, const tt_name_path *path) {
    if (sketch->shapes) sketch = sketch->shapes;
    if (sketch->is_named || !path) return;
    sketch->path = path;
    sketch->is_named = true;
}

static void write_path(const tt_name_path *path, tt_text *text) {
    if (path->outer) write_path(path->outer, text);
    tt_text_format(text, "%s%s", path->outer ? "." : "", path->label);
}

void tt_sketch_write_name(const tt_sketch *sketch, tt_text *text) {
    const tt_name_path *path = sketch->path;
    bool is_whole = sketch->is_named || sketch->kind == TT_SKETCH_PARAMETER;
    while (!is_whole && path && path->is_weak)
        path = path->outer;
    if (path) write_path(path, text);
    if (!is_whole || !path) tt_text_format(text, "%s%s", path ? "." : "", sketch->op);
}

static int precedence(const tt_sketch *sketch) {
    return 4 * (sketch->kind == TT_SKETCH_INPUT) + 2 * sketch->is_on_top +
           (sketch->kind == TT_SKETCH_PARAMETER);
}

static int compare(const void *left, const void *right) {
    const tt_sketch *a = *(const tt_sketch *const *)left, *b = *(const tt_sketch *const *)right;
    int order = strcasecmp(a->name, b->name);
    if (order == 0) order = precedence(b) - precedence(a);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* No label holds a '-', so a numbered name cannot be another's. */
void tt_sketchbook_name(tt_sketchbook *book, tt_document *document) {
    tt_sketch **sorted = TT_DOCUMENT_NEW(document, tt_sketch *, book->count + 1);
    if (!sorted) return;
    tt_text text = {0};
    for (size_t i = 0; i < book->count; i++) {
        sorted[i] = book->items[i];
        tt_text_clear(&text);
        tt_sketch_write_name(sorted[i], &text);
        sorted[i]->name = tt_document_substring(document, tt_text_string(&text), text.length);
    }
    tt_document_check(document, NULL, tt_text_status(&text));
    tt_text_free(&text);
    qsort((void *)sorted, book->count, sizeof(tt_sketch *), compare);
    for (size_t i = 1, first = 0; i < book->count; i++) {
        if (strcasecmp(sorted[i]->name, sorted[first]->name) != 0)
            first = i;
        else
            sorted[i]->name =
                tt_document_format(document, "%s-%zu", sorted[i]->name, i - first + 1);
    }
}
