#include <stdio.h>

#include "store/lineage.h"
#include "store/model_file.h"
#include "support/network.h"
#include "support/support.h"

static tutti_model *new_model(size_t hidden, tutti_model_options options) {
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "x", 2);
    assert_ok(tutti_graph_mark(graph, dense(graph, x, hidden, "tanh"), TUTTI_ROLE_OUTPUT));
    tutti_model *model = NULL;
    assert_ok(tutti_model_create(graph, &options, &model));
    tutti_graph_destroy(graph);
    return model;
}

static void seed_0_gives_cntks_first_weights(void **state) {
    (void)state;
    tutti_model *model = new_model(50, (tutti_model_options){TUTTI_PRECISION_DOUBLE});
    const double *weights =
        tt_model_array(model, tt_layout_find(&model->layout, 1), model->values).data;
    const double published[] = {-0.036612336, -0.036359297, -0.004878510}; /* at scale 0.05 */
    for (size_t row = 0; row < 3; row++)
        assert_close(weights[2 * row] / 0.7 * 0.05, published[row], 2e-9);
    tutti_model *other = new_model(50, (tutti_model_options){TUTTI_PRECISION_DOUBLE, .seed = 1});
    assert_true(tt_model_hash(model) != tt_model_hash(other));
    tutti_model_destroy(other);
    tutti_model_destroy(model);
}

static void a_model_comes_back_whole_in_either_precision(void **state) {
    (void)state;
    tutti_model *model = new_model(3, (tutti_model_options){0}), *wide = NULL, *back = NULL;
    model->history = (tt_history){1, 2, 3, UINT64_C(1) << 40, 5, UINT64_MAX};
    assert_ok(tutti_model_save(model, scratch_path("float")));
    assert_ok(tutti_model_load(scratch_path("float"),
                               &(tutti_model_options){TUTTI_PRECISION_DOUBLE}, &wide));
    assert_ok(tutti_model_save(wide, scratch_path("double")));
    assert_ok(tutti_model_load(scratch_path("double"), NULL, &back));
    assert_true(tt_model_hash(back) == tt_model_hash(model));
    assert_memory_equal(&back->history, &model->history, sizeof(tt_history));
    assert_int_equal(tt_graph_first_with_role(back->graph, TUTTI_ROLE_OUTPUT), 5);
    tutti_model_destroy(back);
    tutti_model_destroy(wide);
    tutti_model_destroy(model);
}

static void assert_refused(const unsigned char *bytes, size_t size) {
    FILE *file = fopen(scratch_path("changed"), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    tutti_model *model = NULL;
    assert_fails(tutti_model_load(scratch_path("changed"), NULL, &model), TUTTI_ERR_DATA,
                 "damaged");
    assert_int_equal(remove(scratch_path("changed")), 0);
}

static void any_changed_or_missing_byte_is_noticed(void **state) {
    (void)state;
    tutti_model *model = new_model(3, (tutti_model_options){0});
    assert_ok(tutti_model_save(model, scratch_path("whole")));
    tutti_model_destroy(model);
    unsigned char bytes[4096];
    FILE *file = fopen(scratch_path("whole"), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_in_range(size, 100, sizeof bytes - 1);
    for (size_t i = 0; i < size; i++) {
        assert_refused(bytes, i);
        bytes[i] ^= 1;
        assert_refused(bytes, size);
        bytes[i] ^= 1;
    }
}

static void another_network_is_not_restored(void **state) {
    (void)state;
    tutti_model *saved = new_model(3, (tutti_model_options){0});
    tutti_model *wanted = new_model(4, (tutti_model_options){0});
    assert_ok(tutti_model_save(saved, scratch_path("three")));
    assert_fails(tt_model_restore(wanted, scratch_path("three")), TUTTI_ERR_USAGE,
                 "(parameter, 3 x 2) where this one has 'parameter_1' (parameter, 4 x 2)");
    tutti_model_destroy(saved);
    tutti_model_destroy(wanted);
}

/* Leaves the files of a run that stopped after `last` epochs. */
static void leave_run(const char *path, uint64_t run, uint64_t last, bool finished) {
    tt_text name = {0};
    for (uint64_t epoch = 0, parent = 0; epoch <= last; epoch++) {
        tutti_model *model = new_model(3, (tutti_model_options){.seed = 100 * run + epoch});
        model->history = (tt_history){.epochs = epoch, .parent_hash = parent};
        uint64_t number = finished && epoch == last ? TT_FINAL_MODEL : epoch;
        assert_ok(tutti_model_save(model, tt_lineage_name(&name, path, number, "")));
        parent = tt_model_hash(model);
        tutti_model_destroy(model);
    }
    tt_text_free(&name);
}

static uint64_t newest(const char *path, uint64_t max_epochs) {
    tt_mark mark = TT_NO_MARK;
    assert_ok(tt_lineage_newest_model(path, max_epochs, &mark));
    return mark;
}

static void the_leftovers_of_an_earlier_run_are_not_resumed(void **state) {
    (void)state;
    const char *path = scratch_path("run/model");
    leave_run(path, 1, 6, true);
    assert_true(newest(path, 4) == TT_FINAL_MODEL);
    assert_true(newest(path, 9) == TT_FINAL_MODEL);
    leave_run(path, 2, 2, false);
    assert_int_equal(newest(path, 6), 2);
    assert_int_equal(newest(path, 1), 1);
    leave_run(path, 3, 3, true);
    assert_true(newest(path, 6) == TT_FINAL_MODEL);
    assert_int_equal(remove(scratch_path("run/model.1")), 0);
    assert_int_equal(remove(path), 0);
    assert_int_equal(newest(path, 6), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seed_0_gives_cntks_first_weights),
        cmocka_unit_test(a_model_comes_back_whole_in_either_precision),
        cmocka_unit_test(any_changed_or_missing_byte_is_noticed),
        cmocka_unit_test(another_network_is_not_restored),
        cmocka_unit_test(the_leftovers_of_an_earlier_run_are_not_resumed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
