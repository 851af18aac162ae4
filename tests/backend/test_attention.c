/* Attention and its gradients, on ragged sequences. */
#include "backend/fused.h"
#include "sets.h"

typedef struct shape {
    size_t heads, key_cols, value_cols; /* of one head */
    double scale;
} shape;

typedef enum kind { SELF, CAUSAL, CROSS } kind;

/* The case holds the gradient, whose saved inputs come from a forward run. */
static void run_both(const test_case *test, tt_device *device, void *memory,
                     void (*run)(const test_case *, tt_device *, void *)) {
    test_case forward = *test;
    forward.instr.opcode = TT_ATTENTION;
    forward.instr.out = test->instr.in[TT_ATTENTION_SAVED_OUT];
    forward.instr.also[TT_ATTENTION_NORMS] = test->instr.in[TT_ATTENTION_SAVED_NORMS];
    run(&forward, device, memory);
    run(test, device, memory);
}

static void run_together(const test_case *test, tt_device *device, void *memory) {
    run_both(test, device, memory, run_instruction);
}

static void run_apart(const test_case *test, tt_device *device, void *memory) {
    run_both(test, device, memory, run_sequences_apart);
}

static void check_attention(size_t count, const uint32_t *lengths, const uint32_t *other, shape s,
                            kind k) {
    test_case test = new_case("attention", k, s.key_cols, 2e-5 * s.scale * s.scale);
    case_sequences(&test, count, lengths, other);
    tt_axis key_axis = k == CROSS ? OTHER_TIME : TT_TIME;
    size_t key_cols = s.heads * s.key_cols, value_cols = s.heads * s.value_cols;
    tt_instr *instr = &test.instr;
    *instr = (tt_instr){TT_ATTENTION_GRAD, .attention = {s.heads, k == CAUSAL}};
    instr->a = case_along(&test, TT_TIME, key_cols, s.scale);
    instr->b = case_along(&test, key_axis, key_cols, s.scale);
    instr->in[TT_ATTENTION_VALUES] = case_along(&test, key_axis, value_cols, 1);
    instr->in[TT_ATTENTION_SAVED_OUT] = case_along(&test, TT_TIME, value_cols, 1);
    instr->in[TT_ATTENTION_SAVED_NORMS] = case_along(&test, TT_TIME, s.heads, 1);
    instr->in[TT_ATTENTION_BY_OUT] = case_along(&test, TT_TIME, value_cols, 1);
    instr->out = case_along(&test, TT_TIME, key_cols, 1);
    instr->also[TT_ATTENTION_BY_KEYS] = case_along(&test, key_axis, key_cols, 1);
    instr->also[TT_ATTENTION_BY_VALUES] = case_along(&test, key_axis, value_cols, 1);
    test.run = s.heads % 2 ? run_apart : run_together;
    check(&test);
}

static void check_everything(void) {
    static const uint32_t lengths[] = {3, 1, 0, 17, 2, 49, 0, 66},
                          other[] = {1, 0, 4, 70, 9, 8, 0, 2};
    static const shape shapes[] = {{1, 1, 1, 2},    {3, 5, 7, 2},  {2, 32, 32, 1}, {1, 64, 64, 1},
                                   {1, 101, 17, 1}, {2, 3, 70, 1}, {4, 8, 50, 12}};
    static const uint32_t many_blocks[] = {1, 401}, as_keys[] = {790, 5};
    for (kind k = SELF; k <= CROSS; k++) {
        for (size_t i = 0; i < TT_COUNT(shapes); i++)
            check_attention(TT_COUNT(lengths), lengths, other, shapes[i], k);
        check_attention(TT_COUNT(many_blocks), many_blocks, as_keys, (shape){1, 6, 3, 3}, k);
        check_attention(0, NULL, NULL, shapes[1], k);
    }
}

int main(void) {
    return check_on_every_set(check_everything);
}
