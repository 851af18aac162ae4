/* A check lists every transcript that CTC cannot align, after allowing for subsampling. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "check/check.h"
#include "support/support.h"
#include "tutti/tutti.h"

enum { TOKENS = 4, FRAMES = 21 };

static tt_text problems;
static uint64_t epoch_samples;

static void hear(tt_remark kind, const char *message, const void *user) {
    (void)user;
    if (kind == TT_REMARK_PROBLEM) tt_text_format(&problems, "%s\n", message);
}

static void skip_data(const tt_data_report *report, const void *user) {
    (void)report, (void)user;
}

static void skip_classes(const tt_class_report *report, const void *user) {
    (void)report, (void)user;
}

static void take_training(const tt_training_report *report, const void *user) {
    (void)user;
    epoch_samples = report->epoch_samples;
}

static void save_model(void) {
    tutti_graph *graph = NULL;
    tutti_model *model = NULL;
    tutti_node in[2], loss = TUTTI_NO_NODE;
    assert_ok(tutti_graph_create(&graph));
    assert_ok(tutti_graph_input(graph, "features", 1, &in[0]));
    assert_ok(tutti_graph_input_along(graph, "labels", TOKENS, "text", &in[1]));
    tutti_tdnn_options subsampler = {"tdnn", TOKENS + 1, .size = 3, .stride = 4};
    assert_ok(tutti_layer_tdnn(graph, in[0], &subsampler, &in[0]));
    assert_ok(tutti_graph_apply(graph, "ctc", "loss", in, 2, &loss));
    assert_ok(tutti_graph_mark(graph, loss, TUTTI_ROLE_LOSS));
    assert_ok(tutti_model_create(graph, &(tutti_model_options){0}, &model));
    assert_ok(tutti_model_save(model, "original"));
    tutti_model_destroy(model);
    tutti_graph_destroy(graph);
}

/* "hello" needs six output frames. 21 frames give them, and 20 do not. */
static void write_data(void) {
    const uint8_t features[12 + 4 * FRAMES] = {0, 0, 0, FRAMES, 0, 1, 0x86, 0xA0, 0, 4, 0, 9};
    scratch_bytes("f", features, sizeof features);
    scratch_text("tokens", "h\ne\nl\no\n");
    scratch_text("a.scp", "fits=f[0,20]\nsilent=f[0,3]\na=f[0,19]\nb=f[0,19]\nc=f[0,19]\n"
                          "d=f[0,19]\ne=f[0,19]\ng=f[0,19]\n");
    scratch_text("text", "fits h e l l o\nsilent\na h e l l o\nb h e l l o\nc h e l l o\n"
                         "d h e l l o\ne h e l l o\ng h e l l o\n");
    scratch_text("a.cntk",
                 "reader = [ readerType = HTKMLFReader; frameMode = false\n"
                 "  features = [ dim = 1; scpFile = a.scp ]\n"
                 "  labels = [ labelDim = 4; textFile = text; labelMappingFile = tokens ] ]\n"
                 "train = [ action = adapt; origModelFileName = original; modelPath = adapted\n"
                 "  SGD = [ maxEpochs = 1; learningRatesPerMB = 0.1 ] ]\n"
                 "test = [ action = test; modelPath = original ]\n");
}

static void impossible_targets_are_all_listed(void **state) {
    (void)state;
    assert_int_equal(chdir(scratch_path(".")), 0);
    save_model();
    write_data();
    const char *const commands[] = {"command=test", "command=train"};
    for (size_t i = 0; i < 2; i++) {
        const char *arguments[] = {"configFile=a.cntk", commands[i]};
        tt_check_request request = {arguments,
                                    2,
                                    .remark = hear,
                                    .data = skip_data,
                                    .classes = skip_classes,
                                    .training = take_training};
        size_t n_problems = 0;
        assert_ok(tt_check(&request, &n_problems));
        assert_contains(tt_text_string(&problems), "text:3: utterance 'a' is too short for CTC");
        assert_contains(tt_text_string(&problems), "text:8: utterance 'g' is too short for CTC");
        assert_int_equal(n_problems, 6);
        tt_text_free(&problems);
    }
    assert_int_equal(epoch_samples, FRAMES + 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(impossible_targets_are_all_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
