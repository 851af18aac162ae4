/* Remarks go to standard error, and the figures to standard output. With --json, both go there. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "command.h"
#include "exit.h"
#include "quote.h"
#include "tools.h"

enum { MOST_CLASSES_NAMED = 20 };

static bool shows_plan;

static const char *const memory_uses[TT_MEMORY_USES] = {[TT_MEMORY_MODEL] = "model",
                                                        [TT_MEMORY_GRADIENTS] = "gradients",
                                                        [TT_MEMORY_STATE] = "state",
                                                        [TT_MEMORY_CHECKPOINT] = "checkpoint",
                                                        [TT_MEMORY_ACTIVATIONS] = "activations",
                                                        [TT_MEMORY_WINDOW] = "window",
                                                        [TT_MEMORY_BATCHES] = "batches",
                                                        [TT_MEMORY_INDEX] = "index",
                                                        [TT_MEMORY_PROGRAM] = "program"};

static uint64_t total_memory(const tt_training_report *r) {
    uint64_t total = 0;
    for (tt_memory_use use = 0; use < TT_MEMORY_USES; use++)
        total += r->memory[use];
    return total;
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_remark(tt_remark kind, const char *message, const void *user) {
    static const char *const prefixes[] = {"", "WARNING: ", "PROBLEM: "};
    (void)user;
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefixes[kind], message);
}

static void print_data(const tt_data_report *r, const void *user) {
    (void)user;
    printf("%s: %s%s has %" PRIu64 " usable utterance%s, %" PRIu64 " samples", r->command,
           r->is_validation ? "for validation, " : "", r->list, r->utterances,
           plural(r->utterances), r->samples);
    if (!isnan(r->hours)) printf(", %.*f hours", r->hours < 1 ? 4 : 2, r->hours);
    putchar('\n');
}

static void print_classes(const tt_class_report *r, const void *user) {
    (void)user;
    printf("%s: %zu of the %zu classes of '%s' %s never seen", r->command, r->n_unseen,
           r->n_classes, r->stream, r->n_unseen == 1 ? "is" : "are");
    for (size_t i = 0; i < r->n_unseen && i < MOST_CLASSES_NAMED; i++) {
        printf("%s%zu", i ? ", " : ": ", r->unseen[i]);
        if (r->names && *r->names[i]) printf(" (%s)", r->names[i]);
    }
    puts(r->n_unseen > MOST_CLASSES_NAMED ? ", ... (--json lists all)" : "");
}

static void print_training(const tt_training_report *r, const void *user) {
    (void)user;
    printf("%s: %" PRIu64 " parameters; %" PRIu64 " step%s per epoch of %" PRIu64 " samples\n",
           r->command, r->parameters, r->steps, plural(r->steps), r->epoch_samples);
    printf("%s: memory for each worker: %.0f MB, with %d worker%s\n", r->command,
           (double)total_memory(r) / 1e6, r->workers, plural((uint64_t)r->workers));
    for (tt_memory_use use = 0; use < TT_MEMORY_USES; use++)
        printf("  %-12s %9.1f MB\n", memory_uses[use], (double)r->memory[use] / 1e6);
    if (shows_plan) fputs(r->program, stdout);
}

static void put_text(const char *key, const char *text) {
    printf(", \"%s\": ", key);
    print_quoted(text);
}

static void put_count(const char *key, uint64_t count) {
    printf(", \"%s\": %" PRIu64, key, count);
}

static void begin_object(const char *event, const char *key, const char *text) {
    printf("{\"event\": \"%s\"", event);
    put_text(key, text);
}

static void print_json_remark(tt_remark kind, const char *message, const void *user) {
    static const char *const events[] = {"note", "warning", "problem"};
    print_remark(kind, message, user);
    begin_object(events[kind], "message", message);
    puts("}");
}

static void print_json_data(const tt_data_report *r, const void *user) {
    (void)user;
    begin_object("data", "command", r->command);
    put_text("reader", r->is_validation ? "cvReader" : "reader");
    put_text("list", r->list);
    put_count("utterances", r->utterances);
    put_count("samples", r->samples);
    if (isnan(r->hours))
        puts(", \"hours\": null}");
    else
        printf(", \"hours\": %.9g}\n", r->hours);
}

static void print_json_classes(const tt_class_report *r, const void *user) {
    (void)user;
    begin_object("classes", "command", r->command);
    put_text("stream", r->stream);
    put_count("classes", r->n_classes);
    printf(", \"unseen\": [");
    for (size_t i = 0; i < r->n_unseen; i++)
        printf("%s%zu", i ? ", " : "", r->unseen[i]);
    if (r->names) printf("], \"unseen_names\": [");
    for (size_t i = 0; r->names && i < r->n_unseen; i++) {
        fputs(i ? ", " : "", stdout);
        print_quoted(r->names[i]);
    }
    puts("]}");
}

static void print_json_training(const tt_training_report *r, const void *user) {
    (void)user;
    begin_object("training", "command", r->command);
    put_count("workers", (uint64_t)r->workers);
    put_count("parameters", r->parameters);
    put_count("epoch_samples", r->epoch_samples);
    put_count("steps_per_epoch", r->steps);
    put_count("memory_bytes", total_memory(r));
    for (tt_memory_use use = 0; use < TT_MEMORY_USES; use++)
        printf("%s\"%s\": %" PRIu64, use ? ", " : ", \"memory\": {", memory_uses[use],
               r->memory[use]);
    putchar('}');
    if (shows_plan) put_text("plan", r->program);
    puts("}");
}

static tutti_status check_config(const arguments *parsed) {
    bool json = parsed->json;
    tt_check_request request = {.arguments = parsed->words,
                                .n_arguments = parsed->n_words,
                                .workers = parsed->workers,
                                .threads = parsed->threads,
                                .allow_commands = parsed->allow_commands,
                                .remark = json ? print_json_remark : print_remark,
                                .data = json ? print_json_data : print_data,
                                .classes = json ? print_json_classes : print_classes,
                                .training = json ? print_json_training : print_training};
    size_t n_problems = 0;
    TT_TRY(tt_check(&request, &n_problems));
    if (json) printf("{\"event\": \"checked\", \"problems\": %zu}\n", n_problems);
    if (n_problems > 0)
        return TT_FAIL(TUTTI_ERR_DATA, "found %zu problem%s", n_problems, plural(n_problems));
    if (!json) puts("No problems found.");
    return TUTTI_OK;
}

static int check(const arguments *parsed) {
    return finish_tool(check_config(parsed));
}

const command check_command = {
    .name = "check",
    .operands = "CONFIG [key=value ...]",
    .summary = "lists all problems of a config and its data",
    .details = "Reads the config and all of its data, and lists every problem in one pass. It "
               "trains nothing and starts no worker: -n and --threads say what to predict the "
               "memory for.",
    .page = "check.md",
    .kind = CONFIG_OPERANDS,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .common = TAKES_WORKERS | TAKES_THREADS | TAKES_JSON | TAKES_COMMANDS,
    .options = (const option[]){{"--plan", .value = &shows_plan,
                                 .help = "prints the instructions of a training step"},
                                {NULL}},
    .examples = (const example[]){{"tutti check train.cntk -n 8",
                                   "checks it, and predicts the memory of each of eight workers"},
                                  {NULL}},
    .run = check,
};
