#include "cntk/language/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/lines.h"
#include "base/number.h"
#include "cntk/language/brackets.h"

enum { MAX_ITEMS = 10000, MAX_ELEMENTS = 100000 };

/* Walks one list. The text goes on past `end`, to a closing bracket or a NUL. */
typedef struct scanner {
    tt_document *document;
    const char *at, *end;
    size_t line; /* of `at` */
    char separator;
} scanner;

static size_t line_of(const scanner *self, const char *place) {
    size_t line = self->line;
    for (const char *at = self->at; at < place; at++)
        line += *at == '\n';
    return line;
}

static const char *origin_of(const scanner *self, const char *place) {
    return tt_document_origin(self->document, line_of(self, place));
}

static void move_to(scanner *self, const char *place) {
    self->line = line_of(self, place);
    self->at = place;
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static bool ends_item(const scanner *self, const char *at) {
    return at >= self->end || *at == self->separator || *at == '\n' || *at == ',';
}

/* Moves to the start of the next item, if there is one. */
static bool find_item(scanner *self) {
    while (self->at < self->end && (tt_is_blank(*self->at) || ends_item(self, self->at)))
        move_to(self, self->at + 1);
    return self->at < self->end && !tt_document_failed(self->document);
}

/* Moves past one character, or past the whole group that it opens. */
static void step(scanner *self) {
    tt_group group = {.end = self->at + 1};
    if (tt_opens_group(*self->at)) group = tt_scan_group(self->at, self->end);
    if (tt_is_closing_bracket(*self->at))
        group = (tt_group){.culprit = self->at, .fault = "closes nothing"};
    if (group.rival)
        tt_document_fail(self->document, TUTTI_ERR_USAGE, origin_of(self, group.culprit),
                         "this '%c' is closed by a '%c', at %s", *group.culprit, *group.rival,
                         origin_of(self, group.rival));
    else if (group.culprit)
        tt_document_fail(self->document, TUTTI_ERR_USAGE, origin_of(self, group.culprit),
                         "this '%c' %s", *group.culprit, group.fault);
    move_to(self, group.end ? group.end : self->end);
}

static bool is_one_group(const char *start, const char *end) {
    return start < end && tt_opens_group(*start) && tt_scan_group(start, end).end == end;
}

static void trim(const char **start, const char **end) {
    while (*start < *end && tt_is_blank(**start))
        ++*start;
    while (*start < *end && tt_is_blank((*end)[-1]))
        --*end;
}

const char *tt_syntax_unquote(tt_document *document, const char *start, const char *end) {
    trim(&start, &end);
    if (*start == '"' && is_one_group(start, end)) {
        start++, end--;
        trim(&start, &end);
    }
    return tt_document_substring(document, start, (size_t)(end - start));
}

bool tt_syntax_is_block(const char *text) {
    return (*text == '[' || *text == '{') && is_one_group(text, text + strlen(text));
}

/* Whether the character after an opening bracket replaces the list's separator, as in (;a;b). It
 * does not where it starts a path or, unlike in CNTK, a number. */
static bool names_separator(const char *at) {
    if (!*at || !strchr("`~!@$%^&*_-+|:;,?.", *at)) return false;
    if (at[0] == '.' && (at[1] == '.' || at[1] == '/' || at[1] == '\\')) return false;
    char *after_number = NULL;
    tt_strtod(at, &after_number);
    return after_number == at || !strchr(":*,\n)]}", *skip_blanks(after_number));
}

static scanner scan_inside(const tt_setting *setting, char separator) {
    const char *text = setting->text;
    scanner self = {setting->document, text, text + strlen(text), setting->line, separator};
    if (*text == '"' || !is_one_group(self.at, self.end)) return self;
    self.at++, self.end--;
    if (names_separator(self.at)) self.separator = *self.at++;
    return self;
}

/* CNTK ends an item after its first group, so `a=[..] b=[..]` is two. Here the value goes on where
 * what follows cannot be meant as an item, as in "a":"b" and dir(1)/file. */
static bool value_goes_on(const scanner *self, const char *value) {
    const char *rest = skip_blanks(self->at);
    if (*rest == ':' || *rest == '*') return true;
    if (tt_opens_group(*value)) return false;
    const char *name_end = rest;
    while (name_end < self->end && (isalnum((unsigned char)*name_end) || *name_end == '_'))
        name_end++;
    const char *after = skip_blanks(name_end);
    bool spaced = rest > self->at;
    if (name_end == rest) return !(spaced && strncmp(rest, "//", 2) == 0);
    return !(*after == '=' || *after == '[' || *after == '{' || (spaced && ends_item(self, after)));
}

static const char *scan_value(scanner *self) {
    const char *value = self->at;
    while (!ends_item(self, self->at)) {
        bool is_group = tt_opens_group(*self->at);
        step(self);
        if (is_group && !value_goes_on(self, value)) break;
    }
    return tt_syntax_unquote(self->document, value, self->at);
}

static const char *scan_key(scanner *self) {
    const char *key = self->at;
    while (!ends_item(self, self->at) && *self->at != '=' && !tt_opens_group(*self->at))
        step(self);
    return tt_syntax_unquote(self->document, key, self->at);
}

static void scan_item(scanner *self, tt_setting *item) {
    item->key = scan_key(self);
    item->text = "true";
    if (ends_item(self, self->at)) return;
    if (*self->at == '=') move_to(self, skip_blanks(self->at + 1));
    if (!*item->key && !item->cut_from)
        tt_document_fail(self->document, TUTTI_ERR_USAGE, item->origin,
                         "a value has no key; a block's bracket must be on the line of its key");
    if (ends_item(self, self->at))
        tt_document_fail(self->document, TUTTI_ERR_USAGE, item->origin,
                         "%s has no value; write \"\" for an empty one, and open a block on the "
                         "line of its '='",
                         item->key);
    item->text = scan_value(self);
    if (!*item->key) item->key = item->text;
}

static void redefine(tt_setting *item, tt_setting *old) {
    bool was_block = tt_syntax_is_block(old->text);
    item->next = old->next;
    bool may_hold_block = *old->text == '$' || *old->text == '('; /* a variable, or BrainScript */
    if (*item->text == '[' && (was_block || may_hold_block)) item->earlier = old;
    if (*item->text == '{' && was_block)
        tt_document_tell(item->document, TUTTI_EVENT_WARNING, item->origin,
                         "%s = { } replaces the whole block of %s; to change only some keys, "
                         "write %s = [ ]",
                         item->key, old->origin, item->key);
}

static void insert(tt_block *block, tt_setting *item) {
    tt_setting **link = &block->first;
    size_t n_items = 0;
    for (; *link && strcasecmp((*link)->key, item->key) != 0; n_items++)
        link = &(*link)->next;
    if (*link) redefine(item, *link);
    *link = item;
    if (n_items == MAX_ITEMS)
        tt_document_fail(block->document, TUTTI_ERR_USAGE, item->origin,
                         "a block has more than %d keys; is this a data file?", MAX_ITEMS);
}

static void parse_items(scanner *self, tt_block *block) {
    const tt_setting *cut_from = NULL;
    while (find_item(self)) {
        tt_setting *item = TT_DOCUMENT_NEW(self->document, tt_setting, 1);
        if (!item) return;
        *item = (tt_setting){.document = self->document,
                             .owner = block,
                             .line = self->line,
                             .origin = origin_of(self, self->at),
                             .variables = block->setting ? TT_EXPANDED : TT_UNEXPANDED};
        if (cut_from && cut_from->line == item->line) item->cut_from = cut_from;
        scan_item(self, item);
        insert(block, item);
        cut_from = *skip_blanks(self->at) == self->separator ? NULL : item;
    }
}

void tt_syntax_parse_top(tt_document *document) {
    const char *text = tt_text_string(&document->text);
    scanner self = {document, text, text + document->text.length, 0, ';'};
    parse_items(&self, &document->top);
}

void tt_syntax_parse_block(tt_block *block, const tt_setting *setting) {
    scanner self = scan_inside(setting, ';');
    parse_items(&self, block);
}

/* Gives the n of `v*n`. A star before anything else is text, as in the node name W0*features. */
static uint64_t scan_element(scanner *self, const char **text) {
    const char *start = self->at, *star = NULL;
    for (; !ends_item(self, self->at); step(self))
        if (*self->at == '*') star = self->at;
    uint64_t repeats = 1;
    if (star && (*start == '"' || !tt_opens_group(*start)) &&
        tt_parse_unsigned(tt_syntax_unquote(self->document, star + 1, self->at), &repeats)) {
        *text = tt_syntax_unquote(self->document, start, star);
        return repeats;
    }
    *text = tt_syntax_unquote(self->document, start, self->at);
    return 1;
}

tt_setting_list tt_syntax_parse_array(const tt_setting *setting) {
    tt_document *document = setting->document;
    TT_ARRAY(tt_setting) elements = {0};
    scanner self = scan_inside(setting, ':');
    while (find_item(&self)) {
        tt_setting element = {.document = document,
                              .key = setting->key,
                              .line = self.line,
                              .origin = origin_of(&self, self.at)};
        uint64_t repeats = scan_element(&self, &element.text);
        if (repeats > MAX_ELEMENTS - elements.count)
            tt_document_fail(document, TUTTI_ERR_USAGE, element.origin,
                             "%s has more than %d elements; a schedule's last value repeats by "
                             "itself",
                             setting->key, MAX_ELEMENTS);
        for (; repeats > 0 && !tt_document_failed(document); repeats--)
            tt_document_check(document, NULL, TT_PUSH(&elements, element));
    }
    tt_setting_list list = {TT_DOCUMENT_NEW(document, tt_setting, elements.count), 0};
    for (; list.items && list.count < elements.count; list.count++)
        list.items[list.count] = elements.items[list.count];
    free(elements.items);
    return list;
}
