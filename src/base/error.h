/* Failing: a function records one message for the user and returns a status. */
#ifndef TUTTI_BASE_ERROR_H
#define TUTTI_BASE_ERROR_H

#include "tutti/status.h"

#define TT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define TT_MUST_USE TUTTI_MUST_USE

enum { TT_MESSAGE_SIZE = 2048 };

/* A failure as a value, to carry to another thread or worker. */
typedef struct tt_failure {
    tutti_status status;
    char message[TT_MESSAGE_SIZE];
} tt_failure;

static inline bool tt_is_failure(tutti_status status) {
    return status != TUTTI_OK && status != TUTTI_STOPPED;
}

/* Sets this thread's message. The arguments may include the current one. */
void tt_error_set(const char *format, ...) TT_PRINTF(1, 2);
const char *tt_error_message(void);

/* Puts "origin: " before the message of a failure. Passes TUTTI_OK and a NULL origin through. */
tutti_status tt_error_at(const char *origin, tutti_status status);

void tt_failure_capture(tt_failure *failure, tutti_status status);
tutti_status tt_failure_raise(const tt_failure *failure);

/* `return TT_FAIL(TUTTI_ERR_DATA, "%s:%zu: what is wrong; what to do", path, line);` */
#define TT_FAIL(status, ...) (tt_error_set(__VA_ARGS__), (tutti_status)(status))
#define TT_NO_MEMORY() TT_FAIL(TUTTI_ERR_MEMORY, "out of memory")

/* Returns at once on failure, so it suits only functions that hold nothing of their own. */
#define TT_TRY(call)                                                                               \
    do {                                                                                           \
        tutti_status tried_ = (call);                                                              \
        if (tried_ != TUTTI_OK) return tried_;                                                     \
    } while (0)

#endif
