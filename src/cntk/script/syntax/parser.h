/* What the two parsers share: words, and the making of the tree. After a failure every word is the
 * end, and new expressions are NULL, which all these functions accept. */
#ifndef TUTTI_CNTK_SCRIPT_SYNTAX_PARSER_H
#define TUTTI_CNTK_SCRIPT_SYNTAX_PARSER_H

#include "cntk/script/syntax/tree.h"

typedef enum tt_word_kind {
    TT_WORD_END,
    TT_WORD_NAME,
    TT_WORD_NUMBER,
    TT_WORD_STRING,
    TT_WORD_SYMBOL
} tt_word_kind;

typedef struct tt_word {
    tt_word_kind kind;
    const char *start; /* of a string: inside its quotes */
    size_t length;
} tt_word;

typedef struct tt_parser {
    tt_document *document;
    const char *at; /* after the word */
    size_t line;    /* of the word, among the document's */
    bool is_ndl, is_library;
    int depth;
    tt_word word; /* the next, which is not taken yet */
} tt_parser;

/* A parser at the first word of the setting's text, with its variables expanded. */
tt_parser tt_parser_open(tt_setting *setting, bool is_ndl);
void tt_parser_advance(tt_parser *p);
const char *tt_parser_origin(const tt_parser *p);

/* Whether the next word is this symbol or name. */
bool tt_parser_sees(const tt_parser *p, const char *text);
/* Whether the next is a name, and the one after it this symbol. */
bool tt_parser_sees_name_before(const tt_parser *p, const char *symbol);
bool tt_parser_accept(tt_parser *p, const char *text);
void tt_parser_expect(tt_parser *p, const char *text);
const char *tt_parser_take_name(tt_parser *p);
/* The next word as an expression: a number, a string, a truth value or a name. */
tt_expr *tt_parser_take_atom(tt_parser *p);
/* "expected WHAT, but found ..." */
void tt_parser_fail_expecting(tt_parser *p, const char *what);

/* Counts one more level of nesting, and is false if that is too many. Lower `depth` afterwards. */
bool tt_parser_descend(tt_parser *p);

/* A new expression at the next word, which may wrap `first`. */
tt_expr *tt_parser_new(tt_parser *p, tt_expr_kind kind, const tt_expr *first);
/* Fails if it has an item of that name. */
void tt_parser_add(tt_parser *p, tt_expr *to, tt_expr_item item);
/* Takes the place of an item of that name. */
void tt_parser_replace(tt_parser *p, tt_expr *in, tt_expr_item item);

/* Adds the arguments of a call up to `closing`, each read by `value`. */
typedef tt_expr *tt_argument_parser(tt_parser *p, const char *name);
void tt_parser_arguments(tt_parser *p, tt_expr *call, const char *closing,
                         tt_argument_parser *value);
/* Takes what was read as a call for the head of a definition. */
void tt_parser_define(tt_parser *p, tt_expr *call, const char *name, const tt_expr *body);

#endif
