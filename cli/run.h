/* `tutti run`, `bench` and `doctor`, as one worker of the job sees them. Both functions return an
 * exit status. */
#ifndef TUTTI_CLI_RUN_H
#define TUTTI_CLI_RUN_H

#include "arguments.h"

int run_worker(const arguments *parsed);
/* Shows the problem once, however many workers a launcher has started. */
int refuse_arguments(const char *problem);

#endif
