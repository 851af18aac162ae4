#include <stdio.h>

#include "line/help.h"
#include "line/options.h"
#include "tutti/job.h"

/* Whatever roff would take for markup, or set in another shape, stays as it is typed. */
static void print_text(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        switch (*text) {
        case '\n': fputs("\n.PP\n\\&", stdout); break;
        case '\\': fputs("\\e", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '`': fputs("\\(ga", stdout); break;
        case '~': fputs("\\(ti", stdout); break;
        default: putchar(*text);
        }
    }
}

static void print_term(const char *name, const char *value, const char *meaning) {
    fputs(".TP\n\\fB", stdout);
    print_text(name);
    fputs(value ? "\\fR \\fI" : "", stdout);
    print_text(value ? value : "");
    puts("\\fR");
    print_text(meaning);
    putchar('\n');
}

static void print_terms(const char *heading, const term *terms) {
    printf(".SH %s\n", heading);
    for (; terms->name; terms++)
        print_term(terms->name, NULL, terms->meaning);
}

static void print_examples(const example *examples) {
    for (; examples->line; examples++)
        print_term(examples->line, NULL, examples->effect);
}

static void print_command(const command *about) {
    printf(".SS\ntutti %s ", about->name);
    print_text(about->operands);
    putchar('\n');
    print_text(about->details);
    printf("\nSee docs/%s.\n", about->page);
    option_list list = options_of(about, NULL);
    for (size_t i = 0; i < list.count; i++)
        print_term(list.all[i].name, list.all[i].value_name, list.all[i].help);
    puts(".PP\nExamples:");
    print_examples(about->examples);
}

void print_man_page(void) {
    printf(".TH TUTTI 1 \"\" \"tutti %s\"\n.nh\n.ad l\n", tutti_version());
    printf(".SH NAME\ntutti \\- %s\n", tutti_purpose);
    puts(".SH SYNOPSIS\n\\fBtutti\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR ...]\n.br\n"
         "\\fBtutti configFile=\\fICONFIG\\fR [\\fIkey\\fR=\\fIvalue\\fR ...]\n.br\n"
         "\\fBtutti \\-\\-help\\fR | \\fB\\-\\-version\\fR\n.SH EXAMPLES");
    print_examples(first_steps);
    puts(".SH COMMANDS");
    for (const command *const *each = commands; *each; each++)
        print_command(*each);
    print_terms("EXIT STATUS", exit_statuses);
    print_terms("ENVIRONMENT", environment_variables);
    puts(".SH SEE ALSO\n.BR mpiexec (1),\n.BR srun (1)");
}
