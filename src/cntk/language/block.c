#include "cntk/language/block.h"

#include <string.h>

#include "base/spelling.h"
#include "cntk/language/syntax.h"
#include "cntk/language/variables.h"

static tt_setting *take(tt_setting *setting) {
    if (!setting) return NULL;
    setting->read = true;
    tt_variables_expand(setting);
    for (tt_block *outer = setting->owner->parent; outer; outer = outer->parent) {
        tt_setting *hidden = tt_block_find(outer, setting->key);
        if (hidden) hidden->hidden_by = setting;
    }
    bool is_default = strcmp(setting->text, "default") == 0;
    return is_default || tt_document_failed(setting->document) ? NULL : setting;
}

tt_setting *tt_block_get(tt_block *block, const char *key) {
    for (; block; block = block->parent) {
        tt_setting *setting = tt_block_find(block, key);
        if (setting) return take(setting);
    }
    return NULL;
}

tt_setting *tt_block_get_own(tt_block *block, const char *key) {
    return block ? take(tt_block_find(block, key)) : NULL;
}

const char *tt_block_origin(const tt_block *block) {
    const tt_setting *first = block->setting;
    while (first && first->earlier)
        first = first->earlier;
    return first ? first->origin : block->document->name;
}

static const tt_setting *find_misspelling(const tt_block *block, const char *key) {
    size_t tolerance = strlen(key) > 4 ? 2 : 1;
    for (; block; block = block->parent)
        for (const tt_setting *setting = block->first; setting; setting = setting->next) {
            size_t distance = tt_edit_distance(setting->key, key);
            if (!setting->read && distance > 0 && distance <= tolerance) return setting;
        }
    return NULL;
}

void tt_block_fail_missing(tt_block *block, const char *key, const char *what) {
    if (!block) return;
    tt_document *document = block->document;
    const tt_setting *near = find_misspelling(block, key);
    const char *hint = "";
    if (near)
        hint = tt_document_format(document, "; is '%s' (%s) misspelt?", near->key, near->origin);
    tt_document_fail(document, TUTTI_ERR_USAGE, tt_block_origin(block), "%s needs %s%s",
                     block->setting ? block->setting->key : "the config", what, hint);
}

static tt_setting *insist(tt_block *block, const char *key, tt_setting *setting) {
    if (setting && *setting->text) return setting;
    if (setting)
        tt_document_fail(setting->document, TUTTI_ERR_USAGE, setting->origin,
                         "%s is empty, but needs a value", key);
    tt_block_fail_missing(block, key, key);
    return NULL;
}

tt_setting *tt_block_require(tt_block *block, const char *key) {
    return insist(block, key, tt_block_get(block, key));
}

tt_setting *tt_block_require_own(tt_block *block, const char *key) {
    return insist(block, key, tt_block_get_own(block, key));
}

/* Oldest first, so that later items win. */
static void parse_layers(tt_block *block, tt_setting *newest) {
    size_t n_layers = 0;
    for (tt_setting *layer = newest; layer; layer = layer->earlier, n_layers++) {
        tt_variables_expand(layer);
        if (!tt_syntax_is_block(layer->text)) break;
    }
    const tt_setting **layers = TT_DOCUMENT_NEW(block->document, const tt_setting *, n_layers);
    if (!layers) return;
    for (size_t i = 0; i < n_layers; i++)
        layers[i] = i == 0 ? newest : layers[i - 1]->earlier;
    while (n_layers > 0)
        tt_syntax_parse_block(block, layers[--n_layers]);
}

static tt_block *parse(tt_setting *setting) {
    tt_document *document = setting->document;
    if (!tt_syntax_is_block(setting->text)) {
        tt_document_fail(document, TUTTI_ERR_USAGE, setting->origin,
                         "%s must be a block in balanced brackets, such as %s = [ key = value ]",
                         setting->key, setting->key);
        return NULL;
    }
    tt_block *block = TT_DOCUMENT_NEW(document, tt_block, 1);
    if (!block) return NULL;
    *block = (tt_block){.document = document, .setting = setting, .parent = setting->owner};
    tt_block *last = &document->top;
    while (last->next)
        last = last->next;
    last->next = block;
    parse_layers(block, setting);
    return block;
}

tt_block *tt_block_open(tt_setting *setting, unsigned scopes) {
    if (!setting) return NULL;
    setting->read = true;
    if (!setting->block) setting->block = parse(setting);
    if (setting->block) setting->block->scopes |= scopes;
    return setting->block;
}
