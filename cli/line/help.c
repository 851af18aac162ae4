#include "line/help.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "line/options.h"
#include "tools.h"

enum { PAGE_WIDTH = 80, MEANING_COLUMN = 22 };

const char tutti_purpose[] = "trains speech and sequence networks, on one worker or many";

const example first_steps[] = {
    {"tutti init ctc --train data/train --valid data/dev -o ctc.cntk",
     "writes a config for your recordings"},
    {"tutti run ctc.cntk -n 4", "trains it on four workers"},
    {NULL},
};

const term exit_statuses[] = {
    {"0", "done"},
    {"1", "the run failed"},
    {"2", "bad usage, config or data"},
    {"75", "stopped and saved, after SIGUSR1, SIGTERM, SIGINT or --max-time"},
    {NULL},
};

const term environment_variables[] = {
    {"NO_COLOR", "unless empty, turns colour and bold text off"},
    {"OMP_NUM_THREADS", "threads of each worker, unless --threads or the config says"},
    {"TUTTI_CACHE", "the folder for indexes of corpora"},
    {"TUTTI_ISA", "forces a set of CPU kernels: avx2, portable or reference"},
    {"TUTTI_MPIEXEC", "the launcher that -n uses"},
    {"TUTTI_PYTHON", "the interpreter that `tutti launch` uses"},
    {"TUTTI_TIMEOUT", "the seconds for which a worker may be silent, unless the config says"},
    {NULL},
};

static void print_heading(const char *heading) {
    bool is_bold = isatty(STDOUT_FILENO) && tt_colour_is_welcome();
    printf(is_bold ? "\n\033[1m%s:\033[0m\n" : "\n%s:\n", heading);
}

/* Goes on from `column`, and ends the line. */
static void print_wrapped(const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < indent ? indent - column : column > indent, "", length,
                         text);
        text += length;
        if (*text == '\n') {
            puts("\n");
            column = 0;
        }
        if (*text) text++;
    }
    putchar('\n');
}

static void print_term(const char *name, const char *value, const char *meaning, int indent) {
    int column = printf("  %s%s%s", name, value ? " " : "", value ? value : "");
    if (column + 2 > indent) putchar('\n');
    print_wrapped(meaning, column + 2 > indent ? 0 : column, indent);
}

static void print_examples(const example *examples) {
    print_heading("examples");
    for (; examples->line; examples++) {
        printf("  %s\n", examples->line);
        print_wrapped(examples->effect, 0, 6);
    }
}

static void print_overview(void) {
    printf("tutti %s.\n", tutti_purpose);
    print_heading("usage");
    puts("  tutti COMMAND [ARGUMENT ...]\n"
         "  tutti COMMAND --help\n"
         "  tutti configFile=CONFIG [key=value ...]    `tutti run CONFIG`, as CNTK spells it\n"
         "  tutti --version");
    print_heading("commands");
    for (const command *const *each = commands; *each; each++)
        print_term((*each)->name, NULL, (*each)->summary, 14);
    print_examples(first_steps);
    print_heading("exit status");
    for (const term *status = exit_statuses; status->name; status++)
        print_term(status->name, NULL, status->meaning, 6);
}

static void print_command(const command *about) {
    option_list list = options_of(about, NULL);
    printf("usage: tutti %s %s%s\n\n", about->name, about->operands,
           list.count ? " [OPTION ...]" : "");
    print_wrapped(about->details, 0, 0);
    if (list.count) print_heading("options");
    for (size_t i = 0; i < list.count; i++)
        print_term(list.all[i].name, list.all[i].value_name, list.all[i].help, MEANING_COLUMN);
    if (about->print_more_help) about->print_more_help();
    print_examples(about->examples);
    printf("\nThe manual has more, in docs/%s.\n", about->page);
}

void print_help(const command *about) {
    if (about)
        print_command(about);
    else
        print_overview();
}
