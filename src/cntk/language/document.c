#include "cntk/language/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void tt_document_free(tt_document *document) {
    tt_arena_free(&document->arena);
    tt_text_free(&document->text);
    free(document->lines.items);
    free(document->notices.items);
}

TT_PRINTF(3, 0)
static void compose(char message[TT_MESSAGE_SIZE], const char *origin, const char *format,
                    va_list arguments) {
    int start = origin ? snprintf(message, TT_MESSAGE_SIZE, "%.1024s: ", origin) : 0;
    vsnprintf(message + start, (size_t)(TT_MESSAGE_SIZE - start), format, arguments);
}

void tt_document_fail(tt_document *document, tutti_status status, const char *origin,
                      const char *format, ...) {
    if (tt_document_failed(document)) return;
    document->failure.status = status;
    va_list arguments;
    va_start(arguments, format);
    compose(document->failure.message, origin, format, arguments);
    va_end(arguments);
}

bool tt_document_check(tt_document *document, const char *origin, tutti_status status) {
    if (status != TUTTI_OK) tt_document_fail(document, status, origin, "%s", tt_error_message());
    return status == TUTTI_OK;
}

tutti_status tt_document_status(const tt_document *document) {
    return tt_failure_raise(&document->failure);
}

void tt_document_tell(tt_document *document, tutti_event_kind kind, const char *origin,
                      const char *format, ...) {
    if (tt_document_failed(document)) return;
    char message[TT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(message, origin, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < document->notices.count; i++)
        if (strcmp(document->notices.items[i].message, message) == 0) return;
    tt_document_notice notice = {kind, tt_document_substring(document, message, strlen(message))};
    tt_document_check(document, NULL, TT_PUSH(&document->notices, notice));
}

void tt_document_deliver(tt_document *document, tt_notifier notifier) {
    while (document->n_delivered < document->notices.count) {
        tt_document_notice notice = document->notices.items[document->n_delivered++];
        tutti_event event = {.kind = notice.kind, .message = notice.message};
        notifier.listener(&event, notifier.user);
    }
}

void *tt_document_alloc(tt_document *document, size_t count, size_t size) {
    void *memory = tt_arena_alloc(&document->arena, count, size);
    if (!memory) tt_document_check(document, NULL, TT_NO_MEMORY());
    return memory;
}

/* A failed allocation is recorded, and reads as empty text. */
static const char *checked_text(tt_document *document, const char *text) {
    if (!text) tt_document_check(document, NULL, TT_NO_MEMORY());
    return text ? text : "";
}

const char *tt_document_substring(tt_document *document, const char *text, size_t length) {
    return checked_text(document, tt_arena_substring(&document->arena, text, length));
}

const char *tt_document_format(tt_document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = tt_arena_vformat(&document->arena, format, arguments);
    va_end(arguments);
    return checked_text(document, text);
}

const char *tt_document_origin(const tt_document *document, size_t line) {
    return line < document->lines.count ? document->lines.items[line].origin : document->name;
}

tt_setting *tt_block_find(const tt_block *block, const char *key) {
    for (tt_setting *setting = block->first; setting; setting = setting->next)
        if (strcasecmp(setting->key, key) == 0) return setting;
    return NULL;
}
