#include <signal.h>
#include <stdio.h>

#include "exit.h"
#include "line/arguments.h"
#include "line/help.h"
#include "tutti/job.h"
#include "workers/spinning.h"

static int perform(const command_line *line) {
    if (*line->problem) return refuse_arguments("%s", line->problem);
    if (line->wants_help)
        print_help(line->command);
    else if (line->wants_version)
        printf("tutti %s\n", tutti_version());
    else
        return line->command->run(&line->parsed);
    return finish_tool(TUTTI_OK);
}

int main(int argc, char **argv) {
    limit_spinning(argv);
    signal(SIGXFSZ, SIG_IGN); /* a file beyond `ulimit -f` then fails as on a full disk */
    command_line line;
    command_line_parse(&line, argc, argv);
    int status = perform(&line);
    command_line_free(&line);
    return status;
}
