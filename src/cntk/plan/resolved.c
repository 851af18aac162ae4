#include "cntk/plan/resolved.h"

#include <string.h>
#include <unistd.h>

#include "cntk/language/source.h"
#include "cntk/language/syntax.h"
#include "cntk/language/variables.h"
#include "cntk/plan/keys.h"

enum { INDENT = 4 };

static bool is_plain(const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_.:*/+-";
    return *word && word[strspn(word, plain)] == '\0';
}

/* Quotes do not nest, so a text that holds one came without them. */
static void write_word(tt_text *text, const char *word) {
    bool is_bare = is_plain(word) || strchr(word, '"') || tt_syntax_is_block(word);
    tt_text_format(text, is_bare ? "%s" : "\"%s\"", word);
}

/* A block that did not run may use variables that this run never defined. It then stays as it is
 * written, and the document as it was. */
static const char *expanded(tt_setting *setting) {
    tt_document *document = setting->document;
    if (setting->variables != TT_UNEXPANDED) return setting->text;
    TT_ARRAY(tt_setting) before = {0};
    for (const tt_setting *top = document->top.first; top; top = top->next)
        if (TT_PUSH(&before, *top) != TUTTI_OK) goto done;
    tt_setting own = *setting;
    tt_variables_expand(setting);
    if (!tt_document_failed(document)) goto done;
    document->failure.status = TUTTI_OK;
    size_t i = 0;
    for (tt_setting *top = document->top.first; top && i < before.count; top = top->next)
        *top = before.items[i++];
    *setting = own;
done:
    free(before.items);
    return setting->text;
}

static void write_key(tt_text *text, const char *key, int depth) {
    tt_text_format(text, "%*s", INDENT * depth, "");
    write_word(text, key);
    tt_text_format(text, " = ");
}

/* BrainScript seeks `include "file"` beside the config, from where this text moves away. */
static void write_script(tt_text *text, const tt_setting *setting) {
    static const char word[] = "include";
    tt_document *document = setting->document;
    const char *at = setting->text;
    size_t line = setting->line;
    for (const char *found; (found = strstr(at, word));) {
        const char *next = found + strlen(word) + strspn(found + strlen(word), " \t");
        bool has_path = *next == '"';
        next += has_path;
        tt_text_append(text, at, (size_t)(next - at));
        for (; at < next; at++)
            line += *at == '\n';
        if (!has_path) continue;
        const char *path = tt_document_substring(document, at, strcspn(at, "\"\n"));
        tt_text_format(text, "%s",
                       tt_document_beside(document, tt_document_origin(document, line), path));
        at += strlen(path);
    }
    tt_text_format(text, "%s", at);
}

/* What was never read as a block may be in another language, so its layers are left to merge. */
static void write_layers(tt_text *text, tt_setting *newest, int depth) {
    for (const tt_setting *written = NULL; written != newest;) {
        tt_setting *layer = newest;
        while (layer->earlier != written)
            layer = layer->earlier;
        write_key(text, layer->key, depth);
        if (tt_syntax_is_block(expanded(layer)))
            write_script(text, layer);
        else
            write_word(text, layer->text);
        tt_text_format(text, "\n");
        written = layer;
    }
}

static void write_setting(tt_text *text, tt_setting *setting, int depth) {
    if (!setting->block) {
        write_layers(text, setting, depth);
        return;
    }
    write_key(text, setting->key, depth);
    tt_text_format(text, "[\n");
    for (tt_setting *inner = setting->block->first; inner; inner = inner->next)
        write_setting(text, inner, depth + 1);
    tt_text_format(text, "%*s]\n", INDENT * depth, "");
}

/* With its uses gone, it would be warned of as a key that does nothing. But a network's file
 * still uses it. */
static bool is_only_variable(tt_setting *setting) {
    return !setting->read && !tt_keys_include(setting->key) &&
           tt_variables_mention(setting->document, setting->key) &&
           !tt_variables_mention_from(setting->document, setting->document->own_length,
                                      setting->key) &&
           !strchr(expanded(setting), '\n') && !setting->earlier;
}

static void write_heading(tt_text *text) {
    char *folder = get_current_dir_name();
    tt_text_format(text, "# The config of this run, with its overrides and variables in place.\n");
    if (folder && !strpbrk(folder, "\r\n"))
        tt_text_format(text, "# Relative paths start from %s\n", folder);
    free(folder);
}

void tt_cntk_resolve(tt_document *document, tt_text *text) {
    write_heading(text);
    for (tt_setting *setting = document->top.first; setting; setting = setting->next) {
        if (setting == document->top.first || tt_syntax_is_block(setting->text))
            tt_text_format(text, "\n");
        if (is_only_variable(setting)) tt_text_format(text, "# ");
        write_setting(text, setting, 0);
    }
}
