#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "arguments.h"
#include "check.h"
#include "dump.h"
#include "exit.h"
#include "extract.h"
#include "info.h"
#include "launch.h"
#include "run.h"
#include "script.h"
#include "spinning.h"
#include "tutti/job.h"

static int finish_tool(tutti_status status) {
    if (status != TUTTI_OK) {
        fflush(stdout);
        fprintf(stderr, "tutti: %s\n", tutti_last_error());
        return exit_status(status);
    }
    if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_DONE;
    fprintf(stderr, "tutti: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAILED;
}

static int perform(const arguments *parsed) {
    if (*parsed->problem) return refuse_arguments(parsed->problem);
    switch (parsed->command) {
    case COMMAND_RUN:
    case COMMAND_DOCTOR:
    case COMMAND_BENCH: return must_launch(parsed) ? launch_workers(parsed) : run_worker(parsed);
    case COMMAND_CHECK: return finish_tool(check_config(parsed));
    case COMMAND_LAUNCH: return launch_script(parsed);
    case COMMAND_INFO: return finish_tool(show_model(parsed->words[0], parsed->json));
    case COMMAND_DUMP:
        return finish_tool(dump_file(parsed->words[0], parsed->json, parsed->allow_commands));
    case COMMAND_FEATURES: return finish_tool(compute_features(parsed->given + 1));
    case COMMAND_HELP: fputs(help_text, stdout); break;
    case COMMAND_VERSION: printf("tutti %s\n", tutti_version()); break;
    }
    return finish_tool(TUTTI_OK);
}

int main(int argc, char **argv) {
    limit_spinning(argv);
    signal(SIGXFSZ, SIG_IGN); /* a file beyond `ulimit -f` then fails as on a full disk */
    arguments parsed;
    arguments_parse(&parsed, argc, argv);
    int status = perform(&parsed);
    arguments_free(&parsed);
    return status;
}
