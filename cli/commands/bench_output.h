/* The figures of `tutti bench`, for people and as JSON lines. */
#ifndef TUTTI_CLI_COMMANDS_BENCH_OUTPUT_H
#define TUTTI_CLI_COMMANDS_BENCH_OUTPUT_H

#include "tools.h"

typedef struct bench_output {
    void (*step)(const char *name, const tt_bench_report *report);
    void (*ops)(const char *name, const tt_bench_report *report);
    void (*link)(const tt_bench_link *link, const char *source);
    void (*predictions)(const char *name, const tt_bench_report *report);
} bench_output;

extern const bench_output plain_output, json_output;

#endif
