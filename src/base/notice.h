/* How code below the trainer tells the user something without failing, and without printing. */
#ifndef TUTTI_BASE_NOTICE_H
#define TUTTI_BASE_NOTICE_H

#include "base/error.h"
#include "tutti/events.h"

/* A zeroed notifier drops everything. */
typedef struct tt_notifier {
    tutti_listener listener;
    void *user;
} tt_notifier;

void tt_note(tt_notifier notifier, const char *format, ...) TT_PRINTF(2, 3);
void tt_warn(tt_notifier notifier, const char *format, ...) TT_PRINTF(2, 3);

#endif
