/* `tutti bench`, as one worker of the job sees it. */
#ifndef TUTTI_CLI_BENCH_H
#define TUTTI_CLI_BENCH_H

#include "arguments.h"
#include "tutti/job.h"

/* Collective. Worker 0 prints the figures on standard output. */
tutti_status run_bench(const arguments *parsed, tutti_job *job);

#endif
