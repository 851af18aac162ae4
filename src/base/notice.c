#include "base/notice.h"

#include <stdarg.h>
#include <stdio.h>

TT_PRINTF(3, 0)
static void notify(tt_notifier notifier, tutti_event_kind kind, const char *format,
                   va_list arguments) {
    if (!notifier.listener) return;
    char message[TT_MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    notifier.listener(&(tutti_event){.kind = kind, .message = message}, notifier.user);
}

void tt_note(tt_notifier notifier, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    notify(notifier, TUTTI_EVENT_NOTE, format, arguments);
    va_end(arguments);
}

void tt_warn(tt_notifier notifier, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    notify(notifier, TUTTI_EVENT_WARNING, format, arguments);
    va_end(arguments);
}
