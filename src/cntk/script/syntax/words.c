/* Cuts either language into words. */
#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "cntk/language/variables.h"
#include "cntk/script/syntax/parser.h"

enum { QUOTED_BYTES = 40, MAX_NAME_BYTES = 200 };

static const char digits[] = "0123456789";

const char *tt_parser_origin(const tt_parser *p) {
    return p->is_library ? NULL : tt_document_origin(p->document, p->line);
}

static void move_to(tt_parser *p, const char *place) {
    for (; p->at < place; p->at++)
        p->line += *p->at == '\n';
}

static void fail(tt_parser *p, const char *why) {
    tt_document_fail(p->document, TUTTI_ERR_USAGE, tt_parser_origin(p), "%s", why);
}

static void skip_space(tt_parser *p) {
    for (;;) {
        move_to(p, p->at + strspn(p->at, " \t\r\n"));
        if (*p->at == '#' || strncmp(p->at, "//", 2) == 0) {
            p->at += strcspn(p->at, "\n");
        } else if (strncmp(p->at, "/*", 2) == 0) {
            const char *end = strstr(p->at + 2, "*/");
            if (!end) fail(p, "this '/*' is never closed");
            move_to(p, end ? end + 2 : p->at + strlen(p->at));
        } else {
            return;
        }
    }
}

/* A point belongs to the number, unless it starts `..` or `.*`. */
static size_t number_length(const char *start) {
    const char *at = start + strspn(start, digits);
    if (at[0] == '.' && at[1] != '.' && at[1] != '*') at += 1 + strspn(at + 1, digits);
    if (*at != 'e' && *at != 'E') return (size_t)(at - start);
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    size_t n_digits = strspn(exponent, digits);
    return (size_t)((n_digits ? exponent + n_digits : at) - start);
}

static size_t name_length(const char *start) {
    size_t length = 0;
    while (isalnum((unsigned char)start[length]) || start[length] == '_')
        length++;
    return length;
}

/* Any other character is a symbol by itself, with all the bytes that UTF-8 gives it. */
static size_t symbol_length(const char *start) {
    static const char *const pairs[] = {"=>", "==", "!=", "<=", ">=", "&&", "||",
                                        "**", ".*", "..", ">>", "<<", "[|", "|]"};
    for (size_t i = 0; i < TT_COUNT(pairs); i++)
        if (strncmp(start, pairs[i], 2) == 0) return 2;
    size_t length = 1;
    while (((unsigned char)start[length] & 0xC0) == 0x80)
        length++;
    return length;
}

static tt_word scan_string(tt_parser *p) {
    const char *start = p->at + 1;
    size_t length = strcspn(start, *p->at == '"' ? "\"\n" : "'\n");
    if (start[length] != *p->at) {
        fail(p, "this string is not closed on its line");
        return (tt_word){TT_WORD_END, "", 0};
    }
    p->at = start + length + 1;
    return (tt_word){TT_WORD_STRING, start, length};
}

static tt_word scan_word(tt_parser *p) {
    const char *at = p->at;
    if (!*at || tt_document_failed(p->document)) return (tt_word){TT_WORD_END, "", 0};
    if (*at == '"' || *at == '\'') return scan_string(p);
    tt_word word = {TT_WORD_NAME, at, name_length(at)};
    if (isdigit((unsigned char)at[*at == '.']))
        word = (tt_word){TT_WORD_NUMBER, at, number_length(at)};
    else if (word.length == 0)
        word = (tt_word){TT_WORD_SYMBOL, at, symbol_length(at)};
    if (word.length > MAX_NAME_BYTES) fail(p, "this name or number is longer than 200 characters");
    p->at += word.length;
    return word;
}

void tt_parser_advance(tt_parser *p) {
    size_t line = p->line;
    skip_space(p);
    p->word = scan_word(p);
    if (p->word.kind == TT_WORD_END) p->line = line; /* the next may be another file's */
}

tt_parser tt_parser_open(tt_setting *setting, bool is_ndl) {
    tt_variables_expand(setting);
    tt_parser p = {setting->document, setting->text, setting->line, is_ndl};
    tt_parser_advance(&p);
    return p;
}

bool tt_parser_sees(const tt_parser *p, const char *text) {
    return p->word.kind != TT_WORD_STRING && p->word.length == strlen(text) &&
           strncmp(p->word.start, text, p->word.length) == 0 && !tt_document_failed(p->document);
}

bool tt_parser_sees_name_before(const tt_parser *p, const char *symbol) {
    if (p->word.kind != TT_WORD_NAME) return false;
    tt_parser ahead = *p;
    tt_parser_advance(&ahead);
    return tt_parser_sees(&ahead, symbol);
}

bool tt_parser_accept(tt_parser *p, const char *text) {
    if (!tt_parser_sees(p, text)) return false;
    tt_parser_advance(p);
    return true;
}

void tt_parser_fail_expecting(tt_parser *p, const char *what) {
    const char *found = "the end";
    if (p->word.kind != TT_WORD_END)
        found = tt_document_format(p->document, "'%.*s'", (int)tt_min(p->word.length, QUOTED_BYTES),
                                   p->word.start);
    tt_document_fail(p->document, TUTTI_ERR_USAGE, tt_parser_origin(p), "expected %s, but found %s",
                     what, found);
    p->word = (tt_word){TT_WORD_END, "", 0};
}

void tt_parser_expect(tt_parser *p, const char *text) {
    if (!tt_parser_accept(p, text))
        tt_parser_fail_expecting(p, tt_document_format(p->document, "'%s'", text));
}

static const char *take_text(tt_parser *p) {
    const char *text = tt_document_substring(p->document, p->word.start, p->word.length);
    tt_parser_advance(p);
    return text;
}

const char *tt_parser_take_name(tt_parser *p) {
    if (p->word.kind != TT_WORD_NAME) tt_parser_fail_expecting(p, "a name");
    return take_text(p);
}

tt_expr *tt_parser_take_atom(tt_parser *p) {
    tt_word_kind kind = p->word.kind;
    if (kind == TT_WORD_END || kind == TT_WORD_SYMBOL) tt_parser_fail_expecting(p, "a value");
    bool is_true = tt_parser_sees(p, "true"), is_truth = is_true || tt_parser_sees(p, "false");
    tt_expr *atom = tt_parser_new(p, is_truth ? TT_EXPR_TRUTH : TT_EXPR_NAME, NULL);
    if (!atom) return NULL;
    atom->text = take_text(p);
    atom->number = kind == TT_WORD_NUMBER ? tt_strtod(atom->text, &(char *){NULL}) : is_true;
    if (kind == TT_WORD_NUMBER) atom->kind = TT_EXPR_NUMBER;
    if (kind == TT_WORD_STRING) atom->kind = TT_EXPR_STRING;
    return atom;
}
