#include <stdio.h>
#include <string.h>

#include "exit.h"
#include "line/options.h"

static const char *const shells[] = {"bash", "zsh", "fish", NULL};

static void print_choices(const command *of) {
    for (const char *const *choice = of->choices; choice && *choice; choice++)
        printf(" %s", *choice);
    for (const command *const *each = commands; of == find_command("help") && *each; each++)
        printf(" %s", (*each)->name);
}

static void print_bash_case(const command *of) {
    option_list list = options_of(of, NULL);
    printf("    %s)\n        options='", of->name);
    for (size_t i = 0; i < list.count; i++)
        printf("%s ", list.all[i].name);
    printf("--help'\n        choices='");
    print_choices(of);
    puts("'\n        ;;");
}

/* Where the function offers nothing, the shell offers files. */
static void print_bash(void) {
    printf("_tutti() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} options='--help --version' choices=''\n"
           "    case ${COMP_WORDS[1]} in\n");
    for (const command *const *each = commands; *each; each++)
        print_bash_case(*each);
    printf("    esac\n"
           "    [[ $COMP_CWORD -eq 2 ]] || choices=''\n"
           "    [[ $COMP_CWORD -ne 1 ]] || choices='");
    print_choices(find_command("help"));
    puts("'\n"
         "    [[ $word != -* ]] || choices=$options\n"
         "    COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n"
         "}\n"
         "complete -o default -F _tutti tutti");
}

static void print_fish_description(const char *text) {
    fputs(" -d '", stdout);
    for (; *text; text++)
        printf(*text == '\'' || *text == '\\' ? "\\%c" : "%c", *text);
    puts("'");
}

static void print_fish_command(const command *of) {
    printf("complete -c tutti -f -n __fish_is_first_token -a %s", of->name);
    print_fish_description(of->summary);
    printf("complete -c tutti -n '__fish_seen_subcommand_from %s; and __fish_is_nth_token 2' -a '",
           of->name);
    print_choices(of);
    puts("'");
    option_list list = options_of(of, NULL);
    for (const option *each = list.all; each < list.all + list.count; each++) {
        bool is_long = each->name[1] == '-';
        const char *value = !each->value_name ? "" : each->type == &a_path ? " -r" : " -x";
        printf("complete -c tutti -n '__fish_seen_subcommand_from %s' -%c %s%s", of->name,
               is_long ? 'l' : 's', each->name + 1 + is_long, value);
        print_fish_description(each->help);
    }
}

static int print_completion(const arguments *parsed) {
    const char *shell = parsed->words[0];
    if (strcmp(shell, "fish") == 0) {
        for (const command *const *each = commands; *each; each++)
            print_fish_command(*each);
    } else if (strcmp(shell, "zsh") == 0) {
        puts("(( $+functions[compdef] )) || { autoload -U compinit && compinit }\n"
             "autoload -U bashcompinit && bashcompinit");
        print_bash();
    } else if (strcmp(shell, "bash") == 0) {
        print_bash();
    } else {
        return refuse_arguments("there is completion for bash, zsh and fish, but not '%s'", shell);
    }
    return finish_tool(TUTTI_OK);
}

const command completion_command = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "prints a script that makes Tab complete commands and options",
    .details = "Prints a script for bash, zsh or fish that makes Tab complete tutti's commands and "
               "options. An installation has those of bash and fish in place already.",
    .page = "command.md",
    .least_operands = 1,
    .most_operands = 1,
    .choices = shells,
    .examples = (const example[]){{"source <(tutti completion bash)", "in ~/.bashrc"},
                                  {"tutti completion fish | source", "in fish's config"},
                                  {NULL}},
    .run = print_completion,
};
