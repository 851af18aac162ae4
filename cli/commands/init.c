#include <stdio.h>

#include "command.h"
#include "exit.h"
#include "quote.h"
#include "tools.h"

static tt_init_request request;

/* The notes are this command's result. */
static void print_finding(const tutti_event *event, void *user) {
    if (event->kind == TUTTI_EVENT_NOTE) puts(event->message);
    fflush(stdout);
    if (event->kind == TUTTI_EVENT_WARNING) show_notice(event, user);
}

static void print_word(const char *before, const char *word) {
    fputs(before, stdout);
    print_shell_word(stdout, word);
}

static void print_next_commands(const tt_init_result *result) {
    const char *permission = request.allow_commands ? " --allow-commands" : "";
    print_word("\nNext, train and then try the model:\n  tutti run ", request.config);
    printf(" -n 2%s\n", permission);
    if (result->writes_scores) {
        print_word("  tutti run ", request.config);
        printf(" command=scores%s > scores.ark\n", permission);
        return;
    }
    print_word("  tutti decode ", result->model);
    print_word(" ", result->valid);
    if (result->references) print_word(" --references ", result->references);
    puts(permission);
}

static int write_config(const arguments *parsed) {
    if (!request.train || !request.valid || !request.config)
        return refuse_arguments("use `tutti init RECIPE --train DATA --valid DATA -o CONFIG`");
    request.recipe = parsed->words[0];
    request.allow_commands = parsed->allow_commands;
    request.notifier = (tt_notifier){print_finding};
    tt_arena arena = {0};
    tt_init_result result;
    tutti_status status = tt_init(&request, &arena, &result);
    if (status == TUTTI_OK) print_next_commands(&result);
    tt_arena_free(&arena);
    return finish_tool(status);
}

const command init_command = {
    .name = "init",
    .operands = "RECIPE --train DATA --valid DATA -o CONFIG",
    .summary = "writes a config that suits your data",
    .details = "The recipes ctc and seq2seq learn from transcripts, classifier from one word for "
               "each utterance, and hybrid and lstmp from a state for each frame.\n"
               "DATA is a Kaldi data directory, a manifest, a Kaldi or HTK script of features, or "
               "a folder of audio with a subfolder for each class. Labels are sought beside it. "
               "The network and the schedule are sized to the data, and a list of the tokens is "
               "written beside the config.",
    .page = "recipes.md",
    .least_operands = 1,
    .most_operands = 1,
    .choices = (const char *const[]){"ctc", "classifier", "seq2seq", "hybrid", "lstmp", NULL},
    .common = TAKES_COMMANDS,
    .options =
        (const option[]){
            {"--train", "DATA", &a_path, &request.train, "what to train on"},
            {"--valid", "DATA", &a_path, &request.valid, "what to test on after each epoch"},
            {"-o", "CONFIG", &a_path, &request.config, "the file to write"},
            {"--train-labels", "FILE", &a_path, &request.train_labels,
             "transcripts or alignments that lie elsewhere"},
            {"--valid-labels", "FILE", &a_path, &request.valid_labels, "the same for --valid"},
            {"--states", "FILE", &a_path, &request.state_list,
             "the states' names, in the decoder's order"},
            {"--tokens", "UNIT", &a_name, &request.token_unit,
             "words or characters; by default, words if they are few"},
            {"--max-errors", "N", &a_large_count, &request.max_errors,
             "skips so many unreadable utterances, in training too"},
            {"--force", NULL, NULL, &request.overwrites, "replaces the config and its list"},
            {NULL}},
    .examples =
        (const example[]){
            {"tutti init ctc --train data/train --valid data/dev -o speech.cntk",
             "from recordings and their transcripts"},
            {"tutti init lstmp --train train.scp --valid dev.scp -o am.cntk",
             "with the alignments in train.mlf and dev.mlf, or train.ali.scp and dev.ali.scp"},
            {NULL}},
    .run = write_config,
};
