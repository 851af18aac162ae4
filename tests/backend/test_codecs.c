/* The codec instructions of every kernel set against the reference, and against known values. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/reference/reference.h"
#include "base/random.h"
#include "sets.h"

enum { N_MESSAGES = 3, GUARD = 0x5A, GUARD_BYTES = 64 };

static const tt_code codes[] = {
    {TT_FORMAT_COLUMNS, 1},
    {TT_FORMAT_COLUMNS, 1, true},
    {TT_FORMAT_COLUMNS, 2},
    {TT_FORMAT_COLUMNS, 4},
    {TT_FORMAT_COLUMNS, 8},
    {TT_FORMAT_BF16},
    {TT_FORMAT_QUANTA, .threshold = 0.5},   /* maps */
    {TT_FORMAT_QUANTA, .threshold = 1.625}, /* mostly lists */
};

static void expect(bool holds, const char *condition, int line) {
    if (holds) return;
    printf("FAILED on line %d: %s\n", line, condition);
    exit(1);
}
#define CHECK(condition) expect(condition, #condition, __LINE__)

static void *guarded(size_t size) {
    void *bytes = malloc(size + GUARD_BYTES);
    if (!bytes) abort();
    return memset(bytes, GUARD, size + GUARD_BYTES);
}

static void free_guarded(void *bytes, size_t size) {
    for (size_t i = size; i < size + GUARD_BYTES; i++)
        CHECK(((char *)bytes)[i] == GUARD);
    free(bytes);
}

/* Encodes each matrix of values with its residual, and decodes the sum of their messages. */
static void round_trip(tt_device *device, tt_code code, const tt_view *values,
                       const tt_view *residuals, size_t count, tt_view out) {
    size_t room = tt_message_size(code, out.rows, out.cols);
    tt_bytes messages[N_MESSAGES];
    for (size_t i = 0; i < count; i++) {
        tt_encode encode = {code, values[i], residuals[i], guarded(room), guarded(room)};
        messages[i] = (tt_bytes){encode.message, device->backend->encode(device, &encode)};
        CHECK(code.format == TT_FORMAT_QUANTA ? messages[i].size <= room
                                              : messages[i].size == room);
        free_guarded(encode.scratch, room);
    }
    device->backend->decode(device, &(tt_decode){code, out, messages, count});
    for (size_t i = 0; i < count; i++)
        free_guarded(messages[i].data, room);
}

/* The present case's. */
static tt_code case_code;
static tt_operand case_values[N_MESSAGES], case_residuals[N_MESSAGES], case_out;

static tt_view view_of(const tt_device *device, void *memory, tt_operand operand) {
    return (tt_view){tt_device_at(device, memory, operand.offset), operand.rows, operand.cols,
                     operand.stride};
}

static void run_round_trip(const test_case *test, tt_device *device, void *memory) {
    (void)test;
    tt_view values[N_MESSAGES], residuals[N_MESSAGES];
    for (size_t i = 0; i < N_MESSAGES; i++) {
        values[i] = view_of(device, memory, case_values[i]);
        residuals[i] = view_of(device, memory, case_residuals[i]);
    }
    round_trip(device, case_code, values, residuals, N_MESSAGES, view_of(device, memory, case_out));
}

static double *value_at(const test_case *test, tt_operand operand, size_t row, size_t col) {
    return &test->memory.items[operand.offset + row * operand.stride + col];
}

static double sum_at(const test_case *test, size_t message, size_t row, size_t col) {
    return *value_at(test, case_values[message], row, col) +
           *value_at(test, case_residuals[message], row, col);
}

static bool touches_an_edge(const test_case *test, size_t message, size_t col) {
    double squares = 0;
    for (size_t row = 0; row < case_out.rows; row++)
        squares += pow(sum_at(test, message, row, col), 2);
    double step = 8 * sqrt(squares / (double)case_out.rows) / tt_top_code(case_code.bits);
    for (size_t row = 0; row < case_out.rows; row++)
        if (fabs(remainder(sum_at(test, message, row, col) / step + 0.5, 1)) < 1e-4) return true;
    return false;
}

/* Rounding may put a value at the edge between two codes on either side. So the values move to a
 * grid on which floats add exactly, and off the edges of more than one bit. */
static void avoid_ties(test_case *test) {
    for (size_t i = 0; i < test->memory.count; i++)
        test->memory.items[i] = round(test->memory.items[i] * 16) / 16;
    for (size_t message = 0; message < N_MESSAGES && case_code.bits > 1; message++)
        for (size_t col = 0; col < case_out.cols; col++)
            for (size_t row = 0; touches_an_edge(test, message, col); row++)
                *value_at(test, case_values[message], row % case_out.rows, col) += 1.0 / 16;
}

static void compare_round_trip(tt_code code, size_t rows, size_t cols) {
    test_case test = {.seed = rows * 1000 + cols, .tolerance = 1e-5, .run = run_round_trip};
    snprintf(test.name, sizeof test.name, "format %d, %u bits, %zu x %zu", code.format, code.bits,
             rows, cols);
    case_code = code;
    for (size_t i = 0; i < N_MESSAGES; i++) {
        case_values[i] = case_operand(&test, rows, cols, 1);
        case_residuals[i] = case_operand(&test, rows, cols, 1);
    }
    case_out = case_operand(&test, rows, cols, 1);
    if (code.format != TT_FORMAT_BF16) avoid_ties(&test);
    check(&test);
}

static void compare_sizes(tt_code code) {
    static const size_t shapes[][2] = {{1, 3},   {2, 17},   {31, 1},   {32, 8},
                                       {33, 47}, {1001, 1}, {67, 259}, {9, 2101}};
    for (size_t i = 0; i < TT_COUNT(shapes) && code.format == TT_FORMAT_COLUMNS; i++)
        compare_round_trip(code, shapes[i][0], shapes[i][1]);
    for (size_t cols = 1; cols <= 50 && code.format != TT_FORMAT_COLUMNS; cols++)
        compare_round_trip(code, 1, cols < 50 ? cols : 20011);
}

static tt_low_rank_stage case_stage;
static tt_operand case_matrices[4];

static void run_low_rank(const test_case *test, tt_device *device, void *memory) {
    (void)test;
    tt_view m[TT_COUNT(case_matrices)];
    for (size_t i = 0; i < TT_COUNT(m); i++)
        m[i] = view_of(device, memory, case_matrices[i]);
    device->backend->low_rank(device, &(tt_low_rank){case_stage, m[0], m[1], m[2], m[3], 0.25});
}

static void compare_low_rank(size_t rows, size_t cols, size_t rank) {
    for (case_stage = TT_FIND_U; case_stage <= TT_EXPAND; case_stage++) {
        test_case test = {.seed = rows * 1000 + cols, .tolerance = 1e-4, .run = run_low_rank};
        snprintf(test.name, sizeof test.name, "stage %d of rank %zu, %zu x %zu", case_stage, rank,
                 rows, cols);
        case_matrices[0] = case_operand(&test, rows, cols, 1);
        case_matrices[1] = case_operand(&test, rows, cols, 1);
        case_matrices[2] = case_operand(&test, rows, rank, 1);
        case_matrices[3] = case_operand(&test, rank, cols, 1);
        check(&test);
    }
}

/* Through one message: as a column if the format has columns. */
static void pass(tt_device *device, tt_code code, const double *in, size_t count, double *out) {
    void *memory = NULL;
    CHECK(tt_device_alloc(device, 2 * count, "a test", &memory) == TUTTI_OK);
    tt_view values = code.format == TT_FORMAT_COLUMNS ? (tt_view){memory, count, 1, 1}
                                                      : (tt_view){memory, 1, count};
    tt_view residual = values;
    residual.data = tt_device_at(device, memory, count);
    device->backend->upload(device, values, in, TT_DOUBLE);
    round_trip(device, code, &values, &residual, 1, values);
    device->backend->download(device, values, out, TT_DOUBLE);
    tt_device_release(device, memory);
}

static void check_known_values(tt_device *device) {
    static const struct {
        tt_code code;
        double in[4], out[4];
    } cases[] = {
        {{TT_FORMAT_COLUMNS, 1}, {7, 1, -1, 1}, {3, 3, -1, 3}},
        {{TT_FORMAT_COLUMNS, 1}, {0, 1, 2, 5}, {2, 2, 2, 2}},
        {{TT_FORMAT_COLUMNS, 1, true}, {7, 1, -1, 1}, {4.5, -0.5, -0.5, -0.5}},
        {{TT_FORMAT_COLUMNS, 4}, {3, 1, -1, -5}, {3.2, 1.6, -1.6, -4.8}},
        {{TT_FORMAT_COLUMNS, 8}, {0}, {0}},
        {{TT_FORMAT_BF16},
         {1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1.1p-8, -3},
         {1, 1 + 0x1p-6, 1 + 0x1p-7, -3}},
        {{TT_FORMAT_QUANTA, .threshold = 2}, {2, -2, 9, -2.5}, {0, 0, 2, -2}},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        double out[4];
        pass(device, cases[i].code, cases[i].in, 4, out);
        for (size_t j = 0; j < 4; j++)
            CHECK(fabs(out[j] - cases[i].out[j]) < 1e-6);
    }
}

static void check_faults_stay_visible(tt_device *device, tt_code code) {
    const double faults[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < TT_COUNT(faults); i++) {
        double in[67] = {1, -1}, out[67];
        in[21 * i + 3] = faults[i];
        pass(device, code, in, TT_COUNT(in), out);
        CHECK(!isfinite(out[21 * i + 3]));
    }
}

static void check_the_shorter_form_is_sent(void) {
    uint32_t map[4] = {1U << 0 | 1U << (16 + 3), 0, 0, 1U << 15}, message[4];
    CHECK(tt_quanta_shorten(map, 64, message) == 12);
    CHECK(message[0] == 0 && message[1] == 0x80000003 && message[2] == 63);
    CHECK(tt_quanta_count((tt_bytes){message, 12}, 64) == 3);
    map[1] = 0x00F0000F;
    CHECK(tt_quanta_shorten(map, 64, message) == sizeof map && !memcmp(map, message, sizeof map));
    CHECK(tt_quanta_count((tt_bytes){message, sizeof map}, 64) == 11);
}

/* The columns are: random, zero, a multiple of the first, and random. */
static void check_orthonormalize(tt_device *device) {
    enum { ROWS = 37, COLS = 4 };
    double in[ROWS][COLS] = {{0}}, out[ROWS][COLS];
    for (size_t row = 0; row < ROWS; row++) {
        in[row][0] = tt_random_normal(1, row);
        in[row][2] = -3 * in[row][0];
        in[row][3] = tt_random_normal(2, row);
    }
    tt_view matrix = {NULL, ROWS, COLS, COLS};
    CHECK(tt_device_alloc(device, (size_t)ROWS * COLS, "a test", &matrix.data) == TUTTI_OK);
    device->backend->upload(device, matrix, in, TT_DOUBLE);
    device->backend->orthonormalize(device, matrix);
    device->backend->download(device, matrix, out, TT_DOUBLE);
    tt_device_release(device, matrix.data);
    for (size_t pair = 0; pair < (size_t)COLS * COLS; pair++) {
        size_t a = pair / COLS, b = pair % COLS;
        double product = 0, overlap = 0;
        for (size_t row = 0; row < ROWS; row++) {
            product += out[row][a] * out[row][b];
            overlap += out[row][a] * in[row][b];
        }
        CHECK(fabs(product - (a == b)) < 1e-6);
        CHECK(a <= b || fabs(overlap) < 1e-5);
    }
}

static void check_device(tt_device *device) {
    check_known_values(device);
    check_orthonormalize(device);
    for (size_t i = 0; i < TT_COUNT(codes); i++)
        check_faults_stay_visible(device, codes[i]);
}

static void check_everything(void) {
    check_device(device_under_test());
    for (size_t i = 0; i < TT_COUNT(codes); i++)
        compare_sizes(codes[i]);
    compare_low_rank(3, 5, 1);
    compare_low_rank(32, 48, 4);
    compare_low_rank(131, 203, 7);
}

int main(void) {
    tt_device *reference = NULL;
    CHECK(tt_reference_open(&reference) == TUTTI_OK);
    check_device(reference);
    tt_device_close(reference);
    check_the_shorter_form_is_sent();
    return check_on_every_set(check_everything);
}
