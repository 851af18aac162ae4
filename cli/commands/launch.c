#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "command.h"
#include "exit.h"
#include "tutti/job.h"
#include "workers/launch.h"

static bool is_python(const char *program) {
    const char *ending = strrchr(program, '.');
    return ending && strcasecmp(ending, ".py") == 0;
}

/* The Python package's `tutti` sets the variable to the interpreter that it is installed for. */
static const char *find_python(void) {
    const char *chosen = getenv("TUTTI_PYTHON");
    return chosen && *chosen ? chosen : "python3";
}

static void pass_threads(const arguments *parsed) {
    char threads[16];
    snprintf(threads, sizeof threads, "%d", parsed->threads);
    if (parsed->threads) setenv("OMP_NUM_THREADS", threads, 1);
}

static int launch_script(const arguments *parsed) {
    char *const *words = (char *const *)parsed->words;
    if (tutti_job_launched_workers() > 1)
        return refuse_arguments("a launcher has started the workers; leave `tutti launch` out");
    if (is_python(words[0]) && access(words[0], R_OK) != 0) {
        fprintf(stderr, "tutti: cannot read %s: %s\n", words[0], strerror(errno));
        return EXIT_BAD_INPUT;
    }
    pass_threads(parsed);
    return launch(&(launch_plan){.program = is_python(words[0]) ? find_python() : words[0],
                                 .arguments = is_python(words[0]) ? words : words + 1,
                                 .workers = parsed->workers ? parsed->workers : 1,
                                 .restarts = parsed->restarts,
                                 .max_time_s = parsed->max_time_s});
}

const command launch_command = {
    .name = "launch",
    .operands = "SCRIPT [ARGUMENT ...]",
    .summary = "runs a Python script or a program on each worker",
    .details = "Starts a Python script, or any program that uses the library, on each worker, and "
               "leaves none behind. Options come before the script: all that follows is its own.",
    .page = "python.md",
    .kind = PROGRAM_OPERANDS,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .common = TAKES_WORKERS | TAKES_THREADS | TAKES_SUPERVISION,
    .examples = (const example[]){{"tutti launch -n 4 train.py --epochs 3",
                                   "runs train.py --epochs 3 on four workers"},
                                  {NULL}},
    .run = launch_script,
};
