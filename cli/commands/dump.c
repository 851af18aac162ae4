#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "exit.h"
#include "tools.h"

static bool reads_back(const char *text, double value, bool is_float) {
    double number = strtod(text, NULL);
    return is_float ? strtof(text, NULL) == value && (float)number == value : number == value;
}

/* With as few digits as still give the same value. */
static void print_value(double value, bool is_float) {
    char text[32];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (reads_back(text, value, is_float)) break;
    }
    /* JSON readers take -0 for an integer, and lose its sign. */
    fputs(strcmp(text, "-0") == 0 ? "-0.0" : text, stdout);
}

/* JSON must be Unicode, so text that is not UTF-8 is taken for Latin-1. */
static void print_json_string(const char *text) {
    json_t *as_utf8 = json_string(text);
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '"' || *at == '\\')
            printf("\\%c", *at);
        else if (*at < ' ' || (*at > '~' && !as_utf8))
            printf("\\u%04x", *at);
        else
            putchar(*at);
    }
    putchar('"');
    json_decref(as_utf8);
}

static double sparse_value(const tt_record *record, size_t frame, size_t index) {
    size_t first = 0;
    for (size_t end = record->n_weights; first < end;) {
        const tt_record_weight *middle = &record->weights[first + (end - first) / 2];
        if (middle->frame < frame || (middle->frame == frame && middle->index < index))
            first = (size_t)(middle - record->weights) + 1;
        else
            end = (size_t)(middle - record->weights);
    }
    double sum = 0;
    for (; first < record->n_weights && record->weights[first].frame == frame &&
           record->weights[first].index == index;
         first++)
        sum += record->weights[first].value;
    return sum;
}

static void print_number(const tt_record *record, size_t frame, size_t index) {
    size_t at = record->dim ? frame * record->dim + index : frame;
    if (record->is_sparse) {
        double value = sparse_value(record, frame, index);
        print_value(value, (float)value == value);
    } else {
        print_value(record->floats ? record->floats[at] : record->doubles[at], record->floats);
    }
}

static void print_frame(const tt_record *record, size_t frame, bool json) {
    if (record->ids) {
        printf("%" PRIu32, record->ids[frame]);
    } else if (record->names && json) {
        print_json_string(record->names[frame]);
    } else if (record->names) {
        fputs(record->names[frame], stdout);
    } else if (record->dim == 0) {
        print_number(record, frame, 0);
    } else {
        if (json) putchar('[');
        for (size_t i = 0; i < record->dim; i++) {
            if (i) fputs(json ? ", " : " ", stdout);
            print_number(record, frame, i);
        }
        if (json) putchar(']');
    }
}

static tutti_status check_output(void) {
    if (!ferror(stdout)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
}

static tutti_status print_json(const tt_record *record, void *user) {
    (void)user;
    fputs("{\"key\": ", stdout);
    print_json_string(record->key);
    if (record->stream) {
        fputs(", \"stream\": ", stdout);
        print_json_string(record->stream);
    }
    if (record->sample_rate) printf(", \"sample_rate\": %d", record->sample_rate);
    fputs(", \"values\": [", stdout);
    for (size_t frame = 0; frame < record->n_frames; frame++) {
        if (frame) fputs(", ", stdout);
        print_frame(record, frame, true);
    }
    puts("]}");
    return check_output();
}

static tutti_status print_text(const tt_record *record, void *user) {
    (void)user;
    fputs(record->key, stdout);
    if (record->stream) printf(" |%s", record->stream);
    if (record->sample_rate)
        printf(" (%zu x %zu at %d Hz)", record->n_frames, record->dim, record->sample_rate);
    else if (record->dim)
        printf(" (%zu x %zu)", record->n_frames, record->dim);
    else
        printf(" (%zu)", record->n_frames);
    for (size_t frame = 0; frame < record->n_frames; frame++) {
        fputs(record->dim || frame == 0 ? "\n  " : " ", stdout);
        print_frame(record, frame, false);
    }
    putchar('\n');
    return check_output();
}

static void print_warning(const tutti_event *event, void *user) {
    (void)user;
    fprintf(stderr, "warning: %s\n", event->message);
}

static int dump(const arguments *parsed) {
    tt_visitor visitor = {.visit = parsed->json ? print_json : print_text,
                          .notifier = {print_warning},
                          .allow_commands = parsed->allow_commands};
    return finish_tool(tt_inspect(parsed->words[0], &visitor));
}

const command dump_command = {
    .name = "dump",
    .operands = "FILE",
    .summary = "prints a feature, label or audio file",
    .details = "Prints each matrix or label sequence of an HTK, Kaldi, CTF, NumPy or audio file, "
               "or of a list of such files, as tutti reads it.",
    .page = "data.md",
    .least_operands = 1,
    .most_operands = 1,
    .common = TAKES_JSON | TAKES_COMMANDS,
    .examples = (const example[]){{"tutti dump feats.scp | head", "shows the first frames"},
                                  {"tutti dump train.mlf --json", "gives the labels to a script"},
                                  {NULL}},
    .run = dump,
};
