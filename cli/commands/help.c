#include "line/help.h"
#include "exit.h"

static bool wants_man_page;

static int help(const arguments *parsed) {
    const command *about = parsed->n_words ? find_command(parsed->words[0]) : NULL;
    if (parsed->n_words && !about)
        return refuse_arguments("unknown command '%s'; `tutti --help` lists the commands",
                                parsed->words[0]);
    if (wants_man_page && about) return refuse_arguments("one man page covers all commands");
    if (wants_man_page)
        print_man_page();
    else
        print_help(about);
    return finish_tool(TUTTI_OK);
}

const command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "explains a command",
    .details = "Lists the commands, or explains one of them as its --help does.",
    .page = "command.md",
    .most_operands = 1,
    .options =
        (const option[]){
            {"--man", .value = &wants_man_page, .help = "prints the man page, in roff"}, {NULL}},
    .examples = (const example[]){{"tutti help run", "explains `tutti run`"},
                                  {"tutti help --man | man -l -", "shows the man page"},
                                  {NULL}},
    .run = help,
};
