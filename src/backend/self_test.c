#include "backend/self_test.h"

#include <math.h>

#include "backend/fused.h"
#include "backend/reference/reference.h"
#include "base/random.h"

/* Odd sizes, so that every kernel meets a tail. A GPU makes a graph of the third step. */
enum { FRAMES = 13, INPUTS = 21, CELLS = 5, N_GATES = 4 * CELLS, N_STEPS = 4 };
static const uint32_t starts[] = {0, 5, 7, FRAMES};
static const double TOLERANCE = 1e-4;

/* In the order in which a fault would reach them. */
enum { X, R, BIAS, Z, GATES, C, H, NORMS, Y, LOG_SUM, DY, DZ, DW, DBIAS, VELOCITY, W, N_VALUES };
enum { EACH_FRAME = 0 };

static const struct {
    const char *name;
    size_t rows, cols;
} values[N_VALUES] = {
    [X] = {"an upload", EACH_FRAME, INPUTS},
    [R] = {"an upload", N_GATES, CELLS},
    [BIAS] = {"an upload", 1, N_GATES},
    [Z] = {"a layer", EACH_FRAME, N_GATES},
    [GATES] = {"an LSTM", EACH_FRAME, N_GATES},
    [C] = {"an LSTM", EACH_FRAME, CELLS},
    [H] = {"an LSTM", EACH_FRAME, CELLS},
    [NORMS] = {"attention", EACH_FRAME, 1},
    [Y] = {"attention", EACH_FRAME, CELLS},
    [LOG_SUM] = {"a sum along rows", EACH_FRAME, 1},
    [DY] = {"a softmax", EACH_FRAME, CELLS},
    [DZ] = {"an LSTM's gradient", EACH_FRAME, N_GATES},
    [DW] = {"a weight's gradient", N_GATES, INPUTS},
    [DBIAS] = {"a sum down columns", 1, N_GATES},
    [VELOCITY] = {"an update", N_GATES, INPUTS},
    [W] = {"an update", N_GATES, INPUTS},
};

/* Each value has so much room. */
enum { ROOM = N_GATES * INPUTS, TOTAL = N_VALUES * ROOM, N_RESULTS = N_STEPS * TOTAL };

static tt_operand operand(size_t index) {
    size_t rows = values[index].rows, cols = values[index].cols;
    tt_axis axis = rows == EACH_FRAME ? TT_TIME : TT_FIXED;
    return (tt_operand){TT_VALUES, axis, index * ROOM, tt_max(rows, 1), cols, cols};
}

static tutti_status take_step(tt_device *device, void *memory) {
    const tt_instr program[] = {
        {TT_PRODUCT, operand(Z), operand(X), operand(W), .transpose_b = true, .n_steps = 1,
         .steps = {{TT_ADD, operand(BIAS)}}},
        {TT_LSTM, operand(H), operand(Z), operand(R),
         .also = {[TT_LSTM_GATES] = operand(GATES), [TT_LSTM_CELLS] = operand(C)}},
        {TT_ATTENTION, operand(Y), operand(H), operand(C), .in[TT_ATTENTION_VALUES] = operand(H),
         .also[TT_ATTENTION_NORMS] = operand(NORMS), .attention.heads = 1},
        {TT_ROW_LOG_SUM_EXP, operand(LOG_SUM), operand(Y)},
        {TT_MAP, operand(DY), operand(Y), .n_steps = 2,
         .steps = {{TT_SUBTRACT, operand(LOG_SUM)}, {TT_EXP}}},
        {TT_LSTM_GRAD, operand(DZ), operand(DY), operand(R),
         .in = {[TT_LSTM_SAVED_GATES] = operand(GATES), [TT_LSTM_SAVED_CELLS] = operand(C)}},
        {TT_PRODUCT, operand(DW), operand(DZ), operand(X), .transpose_a = true},
        {TT_COLUMN_SUM, operand(DBIAS), operand(DZ)},
    };
    tt_frame frame = {.base[TT_VALUES] = memory,
                      .element_size = tt_type_size(device->type),
                      .axes[TT_TIME] = {.count = FRAMES, .starts = starts},
                      .n_sequences = TT_COUNT(starts) - 1};
    TT_TRY(device->backend->reserve(device, program, TT_COUNT(program), &frame));
    device->backend->run(device, program, TT_COUNT(program), &frame);
    tt_update_arrays on = {(size_t)N_GATES * INPUTS, tt_resolve(&frame, operand(W)).data,
                           tt_resolve(&frame, operand(DW)).data,
                           tt_resolve(&frame, operand(VELOCITY)).data};
    device->backend->update(device, &(tt_update){TT_UPDATE_MOMENTUM, on, .gradient_scale = 1,
                                                 .clip = INFINITY, .rate = 0.5, .momentum = 0.5});
    return TUTTI_OK;
}

/* Gives all values after each step. */
static tutti_status run(tt_device *device, double *results) {
    for (size_t i = 0; i < TOTAL; i++)
        results[i] = (float)(tt_random_unit(0, i) - 0.5);
    void *memory = NULL;
    TT_TRY(tt_device_alloc(device, TOTAL, "a self-test", &memory));
    tt_view all = tt_device_span(device, memory, 0, TOTAL);
    device->backend->upload(device, all, results, TT_DOUBLE);
    tutti_status status = TUTTI_OK;
    for (size_t step = 0; step < N_STEPS && status == TUTTI_OK; step++) {
        status = take_step(device, memory);
        device->backend->download(device, all, results + step * TOTAL, TT_DOUBLE);
    }
    tt_device_release(device, memory);
    return status == TUTTI_OK ? tt_device_status(device) : status;
}

static tutti_status compare(const double *found, const double *expected) {
    for (size_t i = 0; i < N_RESULTS; i++)
        if (!(fabs(found[i] - expected[i]) <= TOLERANCE * fmax(1, fabs(expected[i]))))
            return TT_FAIL(TUTTI_ERR_SYSTEM, "in step %zu, %s gives %g where the reference has %g",
                           i / TOTAL + 1, values[i % TOTAL / ROOM].name, found[i], expected[i]);
    return TUTTI_OK;
}

tutti_status tt_self_test(tt_device *device) {
    tt_device *reference = NULL;
    double *results = malloc(sizeof *results * 2 * N_RESULTS);
    tutti_status status = results ? tt_reference_open(&reference) : TT_NO_MEMORY();
    if (status == TUTTI_OK) status = run(reference, results);
    if (status == TUTTI_OK) status = run(device, results + N_RESULTS);
    if (status == TUTTI_OK) status = compare(results + N_RESULTS, results);
    tt_device_close(reference);
    free(results);
    return status;
}
