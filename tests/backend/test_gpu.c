/* What only a GPU has: the ways to cuBLASLt, graphs, transfers, and failures. It needs
 * TUTTI_TEST_GPU (sets.h). What must count calls or cause a fault runs on the stand-in alone. */
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "backend/self_test.h"
#include "sets.h"
#include "standin/standin.h"

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static const standin_counts *counts; /* NULL on a real GPU */

static void expect(bool holds, const char *condition, int line) {
    if (holds) return;
    printf("FAILED in line %d: %s\nThe last error was: %s\n", line, condition, tt_error_message());
    exit(1);
}

static void *floats_on(tt_device *gpu, size_t count) {
    void *memory = NULL;
    EXPECT(tt_device_alloc(gpu, count, "a test", &memory) == TUTTI_OK);
    return memory;
}

typedef enum precision { FP32, TF32, BF16, N_PRECISIONS } precision;
typedef enum chain { NO_STEPS, BIAS, ADDEND, COLUMN, BIAS_AND_RELU, N_CHAINS } chain;

static void check_product(size_t m, size_t n, size_t k, unsigned form, precision p, chain c) {
    bool of_a = form & 1, of_b = form & 2;
    char what[64];
    snprintf(what, sizeof what, "product of form %u, precision %d, chain %d", form, p, c);
    test_case test = new_case(what, of_a ? k : m, n, (p == TF32 ? 2e-4 : 1e-6) * sqrt((double)k));
    test.is_dense = true;
    test.tf32_factors = p == TF32;
    test.bf16_factors = p == BF16;
    tt_instr *instr = &test.instr;
    *instr = (tt_instr){TT_PRODUCT, .transpose_a = of_a, .transpose_b = of_b};
    instr->a = case_operand(&test, 0, of_a ? m : k, 1);
    instr->b = case_operand(&test, of_b ? n : k, of_b ? k : n, 1);
    instr->out = case_operand(&test, of_a ? m : 0, n, 1);
    if (c != NO_STEPS)
        instr->steps[instr->n_steps++] =
            (tt_step){TT_ADD, case_operand(&test, c == ADDEND || c == COLUMN ? m : 1,
                                           c == COLUMN ? 1 : n, 1)};
    if (c == BIAS_AND_RELU) instr->steps[instr->n_steps++] = (tt_step){TT_RELU};

    size_t kernels_before = counts ? counts->kernels : 0;
    check(&test);
    bool is_one_call = p != BF16 && c <= ADDEND && m % 8 == 0 && n % 8 == 0 && k % 8 == 0;
    if (counts && is_one_call) EXPECT(counts->kernels == kernels_before);
}

static void check_products(void) {
    const size_t shapes[][3] = {{24, 16, 40}, {21, 16, 40}, {24, 13, 40}, {24, 16, 37},
                                {12, 20, 28}, {1, 16, 8},   {24, 1, 8},   {8, 16, 1}};
    for (size_t i = 0; i < TT_COUNT(shapes); i++)
        for (unsigned form = 0; form < 4; form++)
            for (precision p = 0; p < N_PRECISIONS; p++)
                for (chain c = 0; c < N_CHAINS; c++)
                    check_product(shapes[i][0], shapes[i][1], shapes[i][2], form, p, c);
}

/* Every round adds to `out`, so one that is replayed with old keys, seed or rows shows in it. */
static void run_rounds(const test_case *test, tt_device *device, void *memory) {
    const tt_instr *product = &test->instr;
    tt_operand sum = product->in[0], first = product->in[1], second = product->out;
    const tt_instr instrs[] = {
        *product,
        {TT_MAP, first, second, .n_steps = 2, .steps = {{TT_DROPOUT, .constant = 1}, {TT_TANH}}},
        {TT_MAP, second, first, .n_steps = 1, .steps = {{TT_ADD, sum}}},
        {TT_MAP, sum, second}};
    test_case round = *test;
    for (; round.pass < 15; round.pass++) {
        round.seed = test->seed + (round.pass >= 5 && round.pass < 10 ? 100 : 0);
        round.n_rows = test->n_rows - (round.pass == 12);
        run_instructions(&round, instrs, TT_COUNT(instrs), device, memory);
    }
}

static standin_counts check_rounds(void) {
    test_case test = new_case("rounds", 16, 24, 1e-5);
    test.is_dense = true;
    test.run = run_rounds;
    test.instr = (tt_instr){TT_PRODUCT, .n_steps = 1};
    test.instr.a = case_operand(&test, 0, 8, 1);
    test.instr.b = case_operand(&test, 8, 24, 1);
    test.instr.steps[0] = (tt_step){TT_ADD, case_operand(&test, 1, 24, 1)};
    test.instr.out = case_operand(&test, 0, 24, 1);
    test.instr.in[0] = case_operand(&test, 0, 24, 1);
    test.instr.in[1] = case_operand(&test, 0, 24, 1);
    tt_device *gpu = open_tested_gpu(1);
    standin_counts before = counts ? *counts : (standin_counts){0};
    compare(&test, &gpu, 1);
    standin_counts after = counts ? *counts : before;
    tt_device_close(gpu);
    return (standin_counts){.graphs_made = after.graphs_made - before.graphs_made,
                            .graph_launches = after.graph_launches - before.graph_launches,
                            .downloads = after.downloads - before.downloads,
                            .waits = after.waits - before.waits};
}

static void check_graphs(void) {
    standin_counts used = check_rounds();
    if (!counts) return;
    /* One for each seed, from its third round on. Only the result is waited for. */
    EXPECT(used.graphs_made == 2 && used.graph_launches == 3 + 3 + 4);
    EXPECT(used.downloads == 1 && used.waits == 1);
    setenv("TUTTI_STANDIN_NO_GRAPHS", "1", 1);
    EXPECT(check_rounds().graph_launches == 0);
    unsetenv("TUTTI_STANDIN_NO_GRAPHS");
}

/* Several uploads from one array of the host's, before anything waits. */
static void check_transfers(tt_device *gpu, size_t rows, size_t cols, size_t gap) {
    enum { N_VIEWS = 3 };
    size_t count = rows * cols, span = rows * (cols + gap);
    float *memory = floats_on(gpu, N_VIEWS * span);
    int32_t *sent = malloc(count * sizeof *sent);
    double *found = malloc(span * sizeof *found);
    EXPECT(sent && found);
    for (size_t v = 0; v < N_VIEWS; v++) {
        for (size_t i = 0; i < count; i++)
            sent[i] = (int32_t)(i + v + 1);
        gpu->backend->upload(gpu, (tt_view){memory + v * span, rows, cols, cols + gap}, sent,
                             TT_INT32);
    }
    for (size_t v = 0; v < N_VIEWS; v++) {
        gpu->backend->download(gpu, (tt_view){memory + v * span, rows, cols, cols + gap}, found,
                               TT_DOUBLE);
        for (size_t i = 0; i < count; i++)
            EXPECT(found[i] == (double)(i + v + 1));
    }
    gpu->backend->download(gpu, (tt_view){memory + cols, rows, gap, cols + gap}, found, TT_DOUBLE);
    for (size_t i = 0; i < rows * gap; i++)
        EXPECT(found[i] == 0);
    free(found);
    free(sent);
    tt_device_release(gpu, memory);
}

/* Squares a value with two maps. */
static float square_on(tt_device *gpu, void *memory, float value) {
    tt_operand x = {TT_VALUES, TT_FIXED, 0, 1, 1, 1}, y = {TT_VALUES, TT_FIXED, 1, 1, 1, 1};
    tt_instr instrs[] = {{TT_MAP, y, x, .n_steps = 1, .steps = {{TT_SQUARE}}}, {TT_MAP, x, y}};
    tt_frame frame = {.base[TT_VALUES] = memory, .element_size = sizeof value};
    gpu->backend->upload(gpu, tt_resolve(&frame, x), &value, TT_FLOAT);
    gpu->backend->run(gpu, instrs, TT_COUNT(instrs), &frame);
    gpu->backend->download(gpu, tt_resolve(&frame, x), &value, TT_FLOAT);
    return value;
}

static void *square_many(void *gpu) {
    void *memory = floats_on(gpu, 2);
    for (int i = 0; i < 200; i++)
        EXPECT(square_on(gpu, memory, (float)i) == (float)(i * i));
    tt_device_release(gpu, memory);
    return NULL;
}

static void check_threads(tt_device *gpu) {
    pthread_t threads[3];
    for (size_t i = 0; i < TT_COUNT(threads); i++)
        EXPECT(pthread_create(&threads[i], NULL, square_many, gpu) == 0);
    for (size_t i = 0; i < TT_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

static void check_lack_of_memory(tt_device *gpu) {
    void *memory = NULL;
    EXPECT(tt_device_alloc(gpu, (size_t)1 << 40, "a test", &memory) == TUTTI_ERR_MEMORY);
    square_many(gpu);
    EXPECT(tt_device_finish(gpu) == TUTTI_OK);
}

static void check_self_test(tt_device *gpu) {
    size_t before = counts ? counts->graph_launches : 0;
    EXPECT(tt_self_test(gpu) == TUTTI_OK);
    if (counts) EXPECT(counts->graph_launches == before + 2);
}

/* It comes last, since the process has no GPU afterwards. */
static void check_fault(void) {
    tt_device *gpu = open_tested_gpu(1);
    void *memory = floats_on(gpu, 2);
    char number[32];
    snprintf(number, sizeof number, "%zu", counts->kernels + 4);
    setenv("TUTTI_STANDIN_FAULT_AT", number, 1);
    EXPECT(square_on(gpu, memory, 3) == 9 && tt_device_status(gpu) == TUTTI_OK);
    for (int i = 0; i < 2; i++) {
        EXPECT(square_on(gpu, memory, 3) == 0 && tt_device_status(gpu) == TUTTI_ERR_SYSTEM);
        EXPECT(strstr(tt_error_message(), "GPU 0") && strstr(tt_error_message(), "illegal memory"));
    }
    void *more = NULL;
    EXPECT(tt_device_alloc(gpu, 1, "a test", &more) == TUTTI_ERR_SYSTEM);
    tt_device_release(gpu, memory);
    tt_device_close(gpu);
}

int main(void) {
    tt_device *gpu = open_tested_gpu(1);
    EXPECT(gpu);
    const char *path = getenv("TUTTI_CUDA_MODULE");
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    counts = module ? dlsym(module, STANDIN_COUNTS_SYMBOL) : NULL;

    check_self_test(gpu);
    check_transfers(gpu, 7, 1, 2);
    check_transfers(gpu, 1024, 1320, 0); /* one to a buffer */
    check_transfers(gpu, 700, 3100, 5);  /* these two fit in none */
    check_transfers(gpu, 2, 2200000, 1);
    check_threads(gpu);
    check_lack_of_memory(gpu);
    tt_device_close(gpu);
    check_graphs();
    int verdict = check_on_every_set(check_products);
    if (counts) {
        EXPECT(counts->bytes_in_use == 0);
        check_fault();
    }
    return verdict;
}
