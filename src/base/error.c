#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[TT_MESSAGE_SIZE];

void tt_error_set(const char *format, ...) {
    char fresh[TT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh, sizeof fresh, format, arguments);
    va_end(arguments);
    memcpy(message, fresh, strlen(fresh) + 1);
}

const char *tt_error_message(void) {
    return message;
}

tutti_status tt_error_at(const char *origin, tutti_status status) {
    if (tt_is_failure(status) && origin) tt_error_set("%s: %s", origin, message);
    return status;
}

void tt_failure_capture(tt_failure *failure, tutti_status status) {
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s", status == TUTTI_OK ? "" : message);
}

tutti_status tt_failure_raise(const tt_failure *failure) {
    if (failure->status != TUTTI_OK) tt_error_set("%s", failure->message);
    return failure->status;
}
