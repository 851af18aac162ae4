#include "backend/self_test.h"

#include <math.h>

#include "backend/reference/reference.h"
#include "base/random.h"

/* Odd sizes, so that every kernel meets a tail. */
enum { ROWS = 19, INPUTS = 37, OUTPUTS = 11 };
static const double TOLERANCE = 1e-4;

enum { X, W, BIAS, Y, LOG_SUM, DY, DW, DBIAS, VELOCITY, N_VALUES };

static const struct {
    const char *name;
    size_t rows, cols;
} values[N_VALUES] = {
    [X] = {"an upload", ROWS, INPUTS},
    [W] = {"an update", OUTPUTS, INPUTS},
    [BIAS] = {"an upload", 1, OUTPUTS},
    [Y] = {"a layer", ROWS, OUTPUTS},
    [LOG_SUM] = {"a sum along rows", ROWS, 1},
    [DY] = {"a softmax", ROWS, OUTPUTS},
    [DW] = {"a weight's gradient", OUTPUTS, INPUTS},
    [DBIAS] = {"a sum down columns", 1, OUTPUTS},
    [VELOCITY] = {"an update", OUTPUTS, INPUTS},
};

/* Each value has so much room. */
enum { ROOM = ROWS * INPUTS, TOTAL = N_VALUES * ROOM };

static tt_operand operand(size_t index) {
    return (tt_operand){TT_VALUES,          TT_FIXED,           index * ROOM,
                        values[index].rows, values[index].cols, values[index].cols};
}

static tutti_status take_step(tt_device *device, void *memory) {
    const tt_instr program[] = {
        {TT_PRODUCT, operand(Y), operand(X), operand(W), .transpose_b = true, .n_steps = 2,
         .steps = {{TT_ADD, operand(BIAS)}, {TT_TANH}}},
        {TT_ROW_LOG_SUM_EXP, operand(LOG_SUM), operand(Y)},
        {TT_MAP, operand(DY), operand(Y), .n_steps = 2,
         .steps = {{TT_SUBTRACT, operand(LOG_SUM)}, {TT_EXP}}},
        {TT_PRODUCT, operand(DW), operand(DY), operand(X), .transpose_a = true},
        {TT_COLUMN_SUM, operand(DBIAS), operand(DY)},
    };
    tt_frame frame = {.base[TT_VALUES] = memory, .element_size = tt_type_size(device->type)};
    TT_TRY(device->backend->reserve(device, program, TT_COUNT(program), &frame));
    device->backend->run(device, program, TT_COUNT(program), &frame);
    tt_update_arrays on = {(size_t)OUTPUTS * INPUTS, tt_resolve(&frame, operand(W)).data,
                           tt_resolve(&frame, operand(DW)).data,
                           tt_resolve(&frame, operand(VELOCITY)).data};
    device->backend->update(device, &(tt_update){TT_UPDATE_MOMENTUM, on, .gradient_scale = 1,
                                                 .clip = INFINITY, .rate = 0.5, .momentum = 0.9});
    return TUTTI_OK;
}

static tutti_status run(tt_device *device, double *results) {
    for (size_t i = 0; i < TOTAL; i++)
        results[i] = (float)(tt_random_unit(0, i) - 0.5);
    void *memory = NULL;
    TT_TRY(tt_device_alloc(device, TOTAL, "a self-test", &memory));
    tt_view all = tt_device_span(device, memory, 0, TOTAL);
    device->backend->upload(device, all, results, TT_DOUBLE);
    tutti_status status = take_step(device, memory);
    device->backend->download(device, all, results, TT_DOUBLE);
    tt_device_release(device, memory);
    return status == TUTTI_OK ? tt_device_status(device) : status;
}

/* The weights come last, since every other fault reaches them too. */
static tutti_status compare(const double *found, const double *expected) {
    for (size_t k = 0; k < TOTAL; k++) {
        size_t i = (k + (size_t)BIAS * ROOM) % TOTAL;
        if (!(fabs(found[i] - expected[i]) <= TOLERANCE * fmax(1, fabs(expected[i]))))
            return TT_FAIL(TUTTI_ERR_SYSTEM, "%s gives %g where the reference has %g",
                           values[i / ROOM].name, found[i], expected[i]);
    }
    return TUTTI_OK;
}

tutti_status tt_self_test(tt_device *device) {
    tt_device *reference = NULL;
    double *results = malloc(sizeof *results * 2 * TOTAL);
    tutti_status status = results ? tt_reference_open(&reference) : TT_NO_MEMORY();
    if (status == TUTTI_OK) status = run(reference, results);
    if (status == TUTTI_OK) status = run(device, results + TOTAL);
    if (status == TUTTI_OK) status = compare(results + TOTAL, results);
    tt_device_close(reference);
    free(results);
    return status;
}
