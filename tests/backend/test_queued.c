/* What a GPU does in its own way so that a step need not wait for it: clipping by a norm, refusing
 * an update, and stacking context. */
#include <math.h>

#include "sets.h"

static void run_clipped(const test_case *test, tt_device *device, void *memory) {
    size_t count = test->update.on.count;
    void *squares = NULL;
    if (tt_device_alloc(device, 2, "a test", &squares) != TUTTI_OK) abort();
    tt_update update = test->update;
    update.on = (tt_update_arrays){count, memory, tt_device_at(device, memory, count)};
    update.squares = squares;
    tt_device_add_squares(device, memory, count, squares, true); /* which the next must replace */
    tt_device_add_squares(device, update.on.gradient, count / 2, squares, true);
    tt_device_add_squares(device, tt_device_at(device, memory, count + count / 2),
                          count - count / 2, squares, false);
    device->backend->update(device, &update);
    tt_device_release(device, squares);
}

static void check_clipping(size_t count, double limit) {
    test_case test = new_case("clipping by the norm", 1, count, 1e-6);
    case_operand(&test, 1, 2 * count, 1);
    test.run = run_clipped;
    test.update = (tt_update){
        .on.count = count, .gradient_scale = 1, .clip = INFINITY, .rate = 0.5, .norm_limit = limit};
    check(&test);
}

/* Of three tensors of one value, the last two get gradients that are not finite. The fourth value
 * becomes the number of the tensor that is named. */
static void run_refusals(const test_case *test, tt_device *device, void *memory) {
    const double gradients[] = {1, test->update.rate, NAN};
    void *gradient = NULL;
    const void *refused = NULL;
    if (tt_device_alloc(device, 1, "a test", &gradient) != TUTTI_OK) abort();
    for (size_t i = 0; i < TT_COUNT(gradients); i++) {
        tt_update update = {.on = {1, tt_device_at(device, memory, i), gradient},
                            .gradient_scale = 1,
                            .clip = INFINITY,
                            .rate = 1};
        device->backend->upload(device, (tt_view){gradient, 1, 1}, &gradients[i], TT_DOUBLE);
        if (!device->backend->update(device, &update) && !refused) refused = update.on.values;
    }
    if (!refused) refused = tt_device_take_refusal(device);
    double named = refused == tt_device_at(device, memory, 1) && !tt_device_take_refusal(device);
    if (named != 1) abort();
    device->backend->upload(device, tt_device_span(device, memory, 3, 1), &named, TT_DOUBLE);
    tt_device_release(device, gradient);
}

static void check_refusals(double bad_gradient) {
    test_case test = new_case("refusals", 1, 4, 1e-6);
    case_operand(&test, 1, 4, 1);
    test.run = run_refusals;
    test.update.rate = bad_gradient;
    check(&test);
}

enum { FRAME = 3, CONTEXT = 5, STACKED = FRAME * CONTEXT, STACKED_ROWS = 40 };

/* Utterances of `n_rows` frames, with their ends repeated. One value breaks the pattern. */
static void run_stacking(const test_case *test, tt_device *device, void *memory) {
    float rows[STACKED_ROWS][STACKED];
    for (size_t row = 0; row < STACKED_ROWS; row++) {
        size_t time = row % test->n_rows;
        for (size_t col = 0; col < STACKED; col++) {
            size_t frame = tt_min(tt_max(time + col / FRAME, 2) - 2, test->n_rows - 1);
            rows[row][col] = (float)((row - time + frame) * FRAME + col % FRAME);
        }
    }
    rows[7][4] = -1;
    tt_view to = {memory, STACKED_ROWS, STACKED, test->instr.out.stride};
    if (device->backend->upload_stacked)
        device->backend->upload_stacked(device, to, rows[0], FRAME);
    else
        device->backend->upload(device, to, rows, TT_FLOAT);
}

static void check_stacking(size_t length) {
    test_case test = new_case("stacking", length, STACKED, 0);
    test.instr.out = case_operand(&test, STACKED_ROWS, STACKED, 1);
    test.run = run_stacking;
    check(&test);
}

static void check_everything(void) {
    const size_t counts[] = {1, 37, 20011}, lengths[] = {1, 13, STACKED_ROWS};
    for (size_t i = 0; i < TT_COUNT(counts); i++) {
        check_clipping(counts[i], 0.01);
        check_clipping(counts[i], 1000);
        check_stacking(lengths[i]);
    }
    check_refusals(NAN);
    check_refusals(INFINITY);
}

int main(void) {
    return check_on_every_set(check_everything);
}
