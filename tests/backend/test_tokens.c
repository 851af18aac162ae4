/* CTC and the edit distance, on ragged sequences. */
#include <math.h>

#include "backend/fused.h"
#include "sets.h"

typedef struct lengths {
    size_t count;
    const uint32_t *frames, *targets;
} lengths;

/* Every target fits, even if all its classes are the same. */
static const lengths ragged = {11, (const uint32_t[]){1, 1, 0, 3, 9, 29, 31, 70, 2, 95, 400},
                               (const uint32_t[]){1, 0, 0, 2, 0, 15, 16, 17, 1, 48, 33}};

static test_case ctc_case(const char *what, lengths l, size_t n_classes, size_t blank,
                          double scale) {
    test_case test = new_case(what, blank, n_classes, 1e-4);
    case_sequences(&test, l.count, l.frames, l.targets);
    test.instr = (tt_instr){TT_CTC, .blank = (int64_t)blank};
    test.instr.a = case_along(&test, TT_TIME, n_classes, scale);
    test.instr.b = case_classes(&test, OTHER_TIME, n_classes - 1);
    for (size_t row = 0; row < test.starts[1][l.count]; row++)
        *case_value(&test, test.instr.b, row, 0) +=
            *case_value(&test, test.instr.b, row, 0) >= (double)blank;
    test.instr.out = case_along(&test, TT_SEQUENCES, 1, 1);
    test.instr.also[TT_CTC_BY_LOGITS] = case_along(&test, TT_TIME, n_classes, 1);
    return test;
}

static void check_ragged_ctc(size_t n_classes, size_t blank, double scale) {
    test_case test = ctc_case("ctc", ragged, n_classes, blank, scale);
    if (n_classes % 2) test.run = run_sequences_apart;
    check(&test);
    test_case loss_only = ctc_case("ctc without a gradient", ragged, n_classes, blank, scale);
    loss_only.instr.also[TT_CTC_BY_LOGITS] = (tt_operand){0};
    check(&loss_only);
}

/* `lead` is added to the blank's logit, as in a model that has only learnt to say nothing. */
static void check_long_ctc(double scale, float lead) {
    lengths one = {1, (const uint32_t[]){10000}, (const uint32_t[]){60}};
    test_case test = ctc_case("long ctc", one, 7, 0, scale);
    for (size_t row = 0; row < test.n_rows; row++)
        *case_value(&test, test.instr.a, row, 0) =
            (float)*case_value(&test, test.instr.a, row, 0) + lead;
    check(&test);
}

/* A model that is sure and right: the loss is a sum of terms below a float's precision. */
static void check_confident_ctc(void) {
    enum { FRAMES_PER_TARGET = 200 };
    lengths one = {1, (const uint32_t[]){10000}, (const uint32_t[]){10000 / FRAMES_PER_TARGET}};
    test_case test = ctc_case("confident ctc", one, 30, 0, 1);
    for (size_t row = 0; row < test.n_rows; row++) {
        double target = *case_value(&test, test.instr.b, row / FRAMES_PER_TARGET, 0);
        *case_value(&test, test.instr.a, row, row % FRAMES_PER_TARGET ? 0 : (size_t)target) = 20;
    }
    check(&test);
}

/* Class 1 is no target, so only the softmax can carry its NaN into the loss. */
static void check_odd_logit(double logit) {
    lengths two = {2, (const uint32_t[]){5, 5}, (const uint32_t[]){1, 1}};
    test_case test = ctc_case("ctc with an odd logit", two, 3, 0, 1);
    *case_value(&test, test.instr.b, 0, 0) = 2;
    *case_value(&test, test.instr.a, 2, 1) = logit;
    if (isnan(logit)) test.instr.also[TT_CTC_BY_LOGITS] = (tt_operand){0};
    check(&test);
}

/* More states than a GPU's block has threads. */
static const lengths wordy = {2, (const uint32_t[]){1100, 4}, (const uint32_t[]){530, 2}};

static void check_wordy_ctc(void) {
    test_case test = ctc_case("wordy ctc", wordy, 6, 1, 2);
    check(&test);
}

static void check_edit_distance(lengths l, int64_t blank) {
    test_case test = new_case("edit distance", 0, 0, 0);
    case_sequences(&test, l.count, l.frames, l.targets);
    test.instr = (tt_instr){TT_EDIT_DISTANCE, .blank = blank};
    test.instr.a = case_classes(&test, TT_TIME, 4);
    test.instr.b = case_classes(&test, OTHER_TIME, 3);
    test.instr.out = case_along(&test, TT_SEQUENCES, 1, 1);
    if (blank >= 0) test.run = run_sequences_apart;
    check(&test);
}

static void check_everything(void) {
    check_ragged_ctc(2, 0, 1);
    check_ragged_ctc(3, 2, 4);
    check_ragged_ctc(16, 5, 30);
    check_ragged_ctc(45, 44, 150);
    check_long_ctc(1, 0);
    check_long_ctc(60, 0);
    check_long_ctc(2, 120);
    check_confident_ctc();
    check_odd_logit(NAN);
    check_odd_logit(-INFINITY);
    check_wordy_ctc();
    check_edit_distance(ragged, -1);
    check_edit_distance(ragged, 3);
    check_edit_distance(wordy, 3);
}

int main(void) {
    return check_on_every_set(check_everything);
}
