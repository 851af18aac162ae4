/* A config as text and as a tree of settings.
 *
 * A document keeps its first failure. After one, calls go on returning defaults or NULL, so code
 * that reads many keys checks tt_document_status() once, at its end. */
#ifndef TUTTI_CNTK_LANGUAGE_DOCUMENT_H
#define TUTTI_CNTK_LANGUAGE_DOCUMENT_H

#include "base/arena.h"
#include "base/array.h"
#include "base/notice.h"
#include "base/text.h"

typedef struct tt_document tt_document;
typedef struct tt_block tt_block;
typedef struct tt_setting tt_setting;

typedef struct tt_setting_list {
    tt_setting *items;
    size_t count;
} tt_setting_list;

/* `key = text` in a block, or one element of an array. */
struct tt_setting {
    tt_document *document;
    tt_block *owner; /* NULL for an element, which inherits nothing */
    const char *key;
    const char *text; /* without its quotes */
    size_t line;      /* an index into the document's lines */
    const char *origin;

    tt_setting *next;    /* in its block */
    tt_setting *earlier; /* the block that this one is merged into */
    enum { TT_EXPANDED, TT_UNEXPANDED, TT_EXPANDING } variables;
    tt_block *block;          /* the text as a block, once asked for */
    tt_setting_list elements; /* the text as an array, once asked for */

    /* What the warnings about unused keys need to know. */
    bool read;
    const tt_setting *hidden_by; /* the same key in an inner block, which was read instead */
    const tt_setting *cut_from;  /* the item that a comma or a closing bracket ended before it */
};

struct tt_block {
    tt_document *document;
    const tt_setting *setting; /* whose value it is; NULL at the top level */
    tt_block *parent;
    tt_setting *first;
    unsigned scopes; /* what it has been read as: a set of tt_key_scope */
    tt_block *next;  /* among all that have been parsed */
};

typedef struct tt_source_line {
    const char *origin; /* "train.cntk:12", or "argument 'x=1'" */
    bool is_argument;
} tt_source_line;

typedef struct tt_document_notice {
    tutti_event_kind kind;
    const char *message;
} tt_document_notice;

struct tt_document {
    tt_arena arena;
    tt_text text;      /* every file and argument, without comments */
    size_t own_length; /* of that text, before the files that settings name */
    TT_ARRAY(tt_source_line) lines;
    const char *name;    /* of the first file */
    bool allow_commands; /* given by whoever runs it, never by its text */
    tt_block top;
    size_t expanded_bytes;
    TT_ARRAY(tt_document_notice) notices;
    size_t n_delivered;
    tt_failure failure;
};

void tt_document_free(tt_document *document);

/* Records a failure, unless there already is one. `origin` may be NULL. */
void tt_document_fail(tt_document *document, tutti_status status, const char *origin,
                      const char *format, ...) TT_PRINTF(4, 5);
/* Records the failure of another call, with this thread's message. True for TUTTI_OK. */
bool tt_document_check(tt_document *document, const char *origin, tutti_status status);
/* Also makes the failure's message this thread's. */
TT_MUST_USE tutti_status tt_document_status(const tt_document *document);

static inline bool tt_document_failed(const tt_document *document) {
    return document->failure.status != TUTTI_OK;
}

/* Notes and warnings wait until they are delivered. One that was given before is dropped. */
void tt_document_tell(tt_document *document, tutti_event_kind kind, const char *origin,
                      const char *format, ...) TT_PRINTF(4, 5);
void tt_document_deliver(tt_document *document, tt_notifier notifier);

/* Memory that lives as long as the document. When it runs out, these record the failure; the first
 * then returns NULL and the others "". */
void *tt_document_alloc(tt_document *document, size_t count, size_t size);
const char *tt_document_substring(tt_document *document, const char *text, size_t length);
const char *tt_document_format(tt_document *document, const char *format, ...) TT_PRINTF(2, 3);

#define TT_DOCUMENT_NEW(document, type, count)                                                     \
    ((type *)tt_document_alloc(document, count, sizeof(type)))

const char *tt_document_origin(const tt_document *document, size_t line);

/* The block's own setting of that key, as it stands. Case is ignored. */
tt_setting *tt_block_find(const tt_block *block, const char *key);

#endif
