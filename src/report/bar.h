/* The text of the live progress bar. */
#ifndef TUTTI_REPORT_BAR_H
#define TUTTI_REPORT_BAR_H

#include "tutti/events.h"

enum { TT_BAR_SIZE = 160 };

/* A zeroed bar is ready to use. */
typedef struct tt_bar {
    char activity[48];
    uint32_t epoch;
    uint64_t first_done, last_done; /* samples, at this pass's first and latest ticks */
    double began, drawn;            /* when; `drawn` is 0 before the first tick */
} tt_bar;

/* Follows a TICK, and tells whether it is time to draw. */
bool tt_bar_follow(tt_bar *bar, const tutti_event *tick, double now);
/* Fewer than `columns` characters. Where they are scarce, the less useful parts give way. */
void tt_bar_word(const tt_bar *bar, const tutti_event *tick, double now, int columns,
                 char text[TT_BAR_SIZE]);

#endif
