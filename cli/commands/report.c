#include "tutti/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "exit.h"
#include "tools.h"

static const char *output;

static const option options[] = {
    {"-o", "FILE", &a_path, &output, "where the page goes; - for standard output"},
    {NULL},
};

static tutti_status write_page(const arguments *parsed, const char *path) {
    tutti_status status = tutti_report_write(parsed->words, parsed->n_words, path);
    if (status == TUTTI_OK && path && !tt_is_stream(path)) printf("%s\n", path);
    return status;
}

static int report(const arguments *parsed) {
    if (output) return finish_tool(write_page(parsed, strcmp(output, "-") == 0 ? NULL : output));
    const char *first = parsed->words[0];
    if (parsed->n_words > 1 || !tt_is_folder(first))
        return finish_tool(write_page(parsed, "report.html"));
    char *path = NULL;
    if (asprintf(&path, "%s%sreport.html", first, first[strlen(first) - 1] == '/' ? "" : "/") < 0)
        return finish_tool(tutti_fail(TUTTI_ERR_MEMORY, "out of memory"));
    tutti_status status = write_page(parsed, path);
    free(path);
    return finish_tool(status);
}

const command report_command = {
    .name = "report",
    .operands = "RUN_DIR...",
    .summary = "shows runs as one HTML page",
    .details = "Makes a page of the runs whose models are in these folders, finished or not: their "
               "curves, where each worker's time goes, what limits them, their networks and their "
               "configs. A model's path stands for that run alone.\n"
               "The page is report.html: in the folder, if one is given, and else here. Its path "
               "is printed.",
    .page = "reports.md",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = options,
    .examples = (const example[]){{"tutti report out", "writes out/report.html"},
                                  {"tutti report exp/a exp/b -o ab.html", "compares two runs"},
                                  {NULL}},
    .run = report,
};
