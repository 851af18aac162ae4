/* Times attention and CTC on one thread, and prints a JSON line for each size: bench_fused */
#include "backend/fused.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "base/clock.h"
#include "base/random.h"

enum { FRAMES = 2000, LONGEST = 10000, HEADS = 4, FLOATS = 24 * 1024 * 1024 };

#define TARGETS ((tt_axis)(TT_TIME + 1))

typedef struct rig {
    tt_device *device;
    tt_frame frame;
    size_t used; /* floats */
    uint32_t frame_starts[FRAMES + 1], target_starts[FRAMES + 1];
} rig;

/* About FRAMES frames, in sequences of one length. */
static void lay_out(rig *r, size_t n_frames, size_t n_targets) {
    size_t count = tt_max(1, FRAMES / n_frames);
    for (size_t i = 0; i <= count; i++) {
        r->frame_starts[i] = (uint32_t)(i * n_frames);
        r->target_starts[i] = (uint32_t)(i * n_targets);
    }
    r->used = 0;
    r->frame.n_sequences = r->frame.axes[TT_SEQUENCES].count = count;
    r->frame.axes[TT_TIME] = (tt_rows){count * n_frames, .starts = r->frame_starts};
    r->frame.axes[TARGETS] = (tt_rows){count * n_targets, .starts = r->target_starts};
}

/* Normal values, or classes from 1 below `n_classes` if that is not 0. */
static tt_operand random_operand(rig *r, tt_axis axis, size_t cols, size_t n_classes) {
    tt_operand operand = {TT_VALUES, axis, r->used, 1, cols, cols};
    float *memory = r->frame.base[TT_VALUES];
    r->used += tt_round_up(r->frame.axes[axis].count * cols, 16);
    for (size_t i = operand.offset; i < r->used; i++)
        memory[i] = n_classes ? (float)(1 + tt_random(1, i) % (n_classes - 1))
                              : (float)tt_random_normal(1, i);
    return operand;
}

static double best_seconds(rig *r, const tt_instr *instr) {
    if (r->device->backend->reserve(r->device, instr, 1, &r->frame) != TUTTI_OK) abort();
    double best = 1e9, deadline = tt_now() + 0.2;
    while (tt_now() < deadline) {
        double start = tt_now();
        r->device->backend->run(r->device, instr, 1, &r->frame);
        double seconds = tt_now() - start;
        best = seconds < best ? seconds : best;
    }
    return best;
}

/* Only the scores that a query sees count: two products of them forward, and five backward. */
static void time_attention(rig *r, size_t n_frames, size_t head_size, bool causal) {
    lay_out(r, n_frames, 0);
    tt_instr grad = {TT_ATTENTION_GRAD, .attention = {HEADS, causal}};
    tt_operand *wide[] = {&grad.out,
                          &grad.a,
                          &grad.b,
                          &grad.in[TT_ATTENTION_VALUES],
                          &grad.in[TT_ATTENTION_SAVED_OUT],
                          &grad.in[TT_ATTENTION_BY_OUT],
                          &grad.also[TT_ATTENTION_BY_KEYS],
                          &grad.also[TT_ATTENTION_BY_VALUES]};
    for (size_t i = 0; i < TT_COUNT(wide); i++)
        *wide[i] = random_operand(r, TT_TIME, HEADS * head_size, 0);
    grad.in[TT_ATTENTION_SAVED_NORMS] = random_operand(r, TT_TIME, HEADS, 0);
    tt_instr forward = grad;
    forward.opcode = TT_ATTENTION;
    forward.out = grad.in[TT_ATTENTION_SAVED_OUT];
    forward.also[TT_ATTENTION_NORMS] = grad.in[TT_ATTENTION_SAVED_NORMS];
    double keys_seen = causal ? (double)(n_frames + 1) / 2 : (double)n_frames;
    double gflop = 2e-9 * keys_seen * (double)(r->frame.axes[TT_TIME].count * HEADS * head_size);
    printf("{\"op\": \"%s\", \"frames\": %zu, \"head_size\": %zu, \"forward_gflops\": %.0f, ",
           causal ? "causal attention" : "attention", n_frames, head_size,
           2 * gflop / best_seconds(r, &forward));
    printf("\"backward_gflops\": %.0f}\n", 5 * gflop / best_seconds(r, &grad));
}

static void time_ctc(rig *r, size_t n_frames, size_t n_targets, size_t n_classes) {
    lay_out(r, n_frames, n_targets);
    tt_instr ctc = {TT_CTC, .blank = 0};
    ctc.out = random_operand(r, TT_SEQUENCES, 1, 0);
    ctc.a = random_operand(r, TT_TIME, n_classes, 0);
    ctc.b = random_operand(r, TARGETS, 1, n_classes);
    ctc.also[TT_CTC_BY_LOGITS] = random_operand(r, TT_TIME, n_classes, 0);
    printf("{\"op\": \"ctc\", \"frames\": %zu, \"targets\": %zu, \"classes\": %zu, "
           "\"ns_per_frame\": %.0f}\n",
           n_frames, n_targets, n_classes,
           1e9 * best_seconds(r, &ctc) / (double)r->frame.axes[TT_TIME].count);
}

int main(void) {
    static rig r = {.frame.element_size = sizeof(float)};
    const tt_kernels *kernels = NULL;
    if (tt_kernels_select(getenv("TUTTI_ISA"), &kernels) != TUTTI_OK ||
        tt_cpu_open(kernels, 1, &r.device) != TUTTI_OK ||
        tt_device_alloc(r.device, FLOATS, "operands", &r.frame.base[TT_VALUES]) != TUTTI_OK) {
        fprintf(stderr, "%s\n", tt_error_message());
        return 1;
    }
    const size_t lengths[] = {50, 100, 300, 1000};
    for (int causal = 0; causal < 2; causal++)
        for (size_t head_size = 32; head_size <= 64; head_size *= 2)
            for (size_t i = 0; i < TT_COUNT(lengths); i++)
                time_attention(&r, lengths[i], head_size, causal);
    for (size_t n_frames = 100; n_frames <= LONGEST; n_frames *= 10) {
        time_ctc(&r, n_frames, 10, 40);
        time_ctc(&r, n_frames, n_frames / 5, 40);
    }
    time_ctc(&r, 400, 40, 5000);
    tt_device_release(r.device, r.frame.base[TT_VALUES]);
    tt_device_close(r.device);
    return 0;
}
