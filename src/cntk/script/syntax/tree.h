/* The tree that both BrainScript and NDL are parsed into. It lives in the document's memory. */
#ifndef TUTTI_CNTK_SCRIPT_SYNTAX_TREE_H
#define TUTTI_CNTK_SCRIPT_SYNTAX_TREE_H

#include "cntk/language/document.h"

typedef enum tt_expr_kind {
    TT_EXPR_NUMBER,
    TT_EXPR_TRUTH,    /* `number` is 0 or 1 */
    TT_EXPR_STRING,   /* text */
    TT_EXPR_NAME,     /* text */
    TT_EXPR_MACRO,    /* text: what an NDL call names, which is never a variable */
    TT_EXPR_MEMBER,   /* parts[0].text */
    TT_EXPR_INDEX,    /* parts[0][parts[1]] */
    TT_EXPR_CALL,     /* parts[0](items); an item without a name is given by position */
    TT_EXPR_FUNCTION, /* text(items) = parts[0]; an item's value is its default, or NULL */
    TT_EXPR_RECORD,   /* { items }; `text`, unless NULL, names the field that it stands for */
    TT_EXPR_LIST,     /* [| items |] */
    TT_EXPR_JOIN,     /* items : items, where an array gives all its elements */
    TT_EXPR_RANGE,    /* parts[2] for each `text` from parts[0] to parts[1] */
    TT_EXPR_IF,       /* if parts[0] then parts[1] else parts[2] */
    TT_EXPR_UNARY,    /* text parts[0] */
    TT_EXPR_BINARY,   /* parts[0] text parts[1] */
    TT_EXPR_NEW       /* new text parts[0], which is refused only if it is needed */
} tt_expr_kind;

typedef struct tt_expr tt_expr;

typedef struct tt_expr_item {
    const char *name, *origin;
    const tt_expr *value;
    struct tt_expr_item *next;
} tt_expr_item;

struct tt_expr {
    tt_expr_kind kind;
    bool is_ndl;        /* so its names ignore case */
    bool is_bracketed;  /* it stands in ( ) */
    const char *origin; /* NULL in tutti's own library */
    const char *text;
    double number;
    const tt_expr *parts[3];
    tt_expr_item *items, *last_item;
    size_t n_items;
};

/* Each gives NULL after a failure, which the document records. */

/* A builder's value. Fields of later layers, such as the command line's, replace earlier ones. */
const tt_expr *tt_parse_brainscript(tt_setting *builder);
/* The record of what the files of library/ define. */
const tt_expr *tt_parse_library(tt_document *document);
/* One record of the macros and the network that an NDLNetworkBuilder block names. */
const tt_expr *tt_parse_ndl(tt_block *builder);

#endif
