/* The keys for recurrent networks, minibatches of sequences and transcripts. */
#include "fixture.h"

#define WHOLE "frameMode=false; "
#define TRUNCATED WHOLE "truncated=true; "
#define NEW_READER "train=[reader=[readerType=HTKDeserializers]]; "
#define SIZES(text) "train=[SGD=[minibatchSize=" text "]]; "
#define BUILDER(text) "train=[SimpleNetworkBuilder=[layerSizes=6:4*4:3; " text "]]; "

static const tutti_trainer_options *trainer(void) {
    return &plan.commands[0].train.trainer;
}

static const tutti_reader_options *reader(void) {
    return &plan.commands[0].reader.options;
}

#define assert_schedule(schedule, ...)                                                             \
    do {                                                                                           \
        const double wanted_[] = {__VA_ARGS__};                                                    \
        assert_int_equal((schedule).count, TT_COUNT(wanted_));                                     \
        assert_memory_equal((schedule).values, wanted_, sizeof wanted_);                           \
    } while (0)

static void only_the_legacy_reader_counts_utterances(void **state) {
    (void)state;
    assert_ok(plan_example(WHOLE));
    assert_schedule(trainer()->minibatch_sequences, 1);
    assert_int_equal(reader()->max_sequence_size, 10000);
    assert_ok(plan_example(WHOLE "nbruttsineachrecurrentiter=2:8"));
    assert_schedule(trainer()->minibatch_sequences, 2, 8);
    assert_contains(notices(), "a minibatch is 2 whole utterances");
    assert_ok(make_plan(3));
    assert_contains(notices(), "too few to keep all workers busy");
    assert_ok(plan_example(WHOLE NEW_READER "nbruttsineachrecurrentiter=8"));
    assert_int_equal(trainer()->minibatch_sequences.count, 0);
    assert_int_equal(reader()->max_sequence_size, 0);
    assert_contains(notices(), "nbruttsineachrecurrentiter has no effect in this reader");
}

static void truncation_has_an_old_and_a_new_form(void **state) {
    (void)state;
    assert_ok(plan_example(TRUNCATED SIZES("20:10:5") "nbruttsineachrecurrentiter=4:2"));
    assert_schedule(trainer()->truncation, 20, 10, 5);
    assert_schedule(trainer()->minibatch_size, 80, 20, 10);
    assert_int_equal(reader()->max_sequence_size, 0);
    assert_contains(notices(), "4 parallel sequences of 20 frames, 80 in all");
    assert_ok(plan_example(TRUNCATED NEW_READER SIZES("50") "truncationLength=20"));
    assert_schedule(trainer()->truncation, 20);
    assert_schedule(trainer()->minibatch_size, 50);
    assert_contains(notices(), "2 parallel sequences of 20 frames, 40 in all");
    assert_fails(make_plan(3), TUTTI_ERR_USAGE, "3 workers cannot share; raise minibatchSize");
    assert_ok(plan_example(TRUNCATED "train=[action=test]; truncationLength=20"));
    assert_null(strstr(notices(), "truncat"));
}

static void recurrent_layers_are_counted_as_in_cntk(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {BUILDER("rnnType=LSTM"), "x...", "forgetGateInitVal = 1"},
        {BUILDER("rnnType=LSTM; recurrentLayer=1:3"), "xx.x", "the LSTM layers are: 1, 2, 4"},
        {BUILDER("rnnType=LSTM; recurrentLayer=1; addDropoutNodes"), "xx..", "dropout twice"},
        {BUILDER("rnnType=LSTM; recurrentLayer=0:1"), "x...", "no effect from its entry 0 on"},
        {BUILDER("rnnType=LSTM; recurrentLayer=2; lookupTableOrder=2"), ".xx.", "are: 2, 3"},
        {BUILDER("rnnType=LSTM; layerTypes=Tanh"), "x...", "the LSTM's gates"},
        {BUILDER("rnnType=SIMPLERNN; recurrentLayer=1:3:5"), "x.x.", "from its entry 5 on"},
        {BUILDER("rnnType=SIMPLERNN; recurrentLayer=2; layerTypes=Tanh:None"), ".x..", "their own"},
        {BUILDER("rnnType=SIMPLERNN"), "....", "no layer is recurrent"},
        {BUILDER("recurrentLayer=1"), "....", "no effect without an rnnType"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        assert_ok(plan_example(cases[i][0]));
        for (size_t j = 0; j < 4; j++)
            assert_int_equal(plan.commands[0].train.network.simple.layers[j + 1].is_recurrent,
                             cases[i][1][j] == 'x');
        assert_contains(notices(), cases[i][2]);
    }
}

static void label_streams_can_be_transcripts(void **state) {
    (void)state;
    assert_ok(plan_example("train=[reader=[labels=[labelType=tokens; tokenLevel=2\n"
                           "tokenUnit=characters; endToken=\"</s>\"]\n"
                           "words=[textFile=text; labelDim=9; definesMBSize=true]]]"));
    assert_string_equal(notices(), "");
    const tutti_stream_options *labels = &reader()->streams[1], *words = &reader()->streams[2];
    assert_true(labels->format == TUTTI_STREAM_MLF_TOKENS && labels->token_level == 2);
    assert_int_equal(labels->token_unit, TUTTI_TOKEN_CHARACTERS);
    assert_string_equal(labels->end_token, "</s>");
    assert_true(words->format == TUTTI_STREAM_TRANSCRIPT && words->is_counted);
    assert_string_equal(words->files[0].path, "text");
    assert_false(labels->is_counted);
}

static void contradictions_name_the_key_and_the_fix(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"truncated=true", "truncated = true: needs frameMode = false"},
        {WHOLE "train=[reader=[truncated=true]]", "SGD does not see it"},
        {WHOLE "train=[SGD=[truncated=true]]", "the reader does not see it"},
        {WHOLE "nbruttsineachrecurrentiter=4:0", "nbruttsineachrecurrentiter = 0"},
        {WHOLE "train=[SGD=[AutoAdjust=[autoAdjustMinibatch]]]", "counted in utterances"},
        {TRUNCATED "train=[reader=default]; train=[reader=[file=a; input=[]]]", "truncationLength"},
        {BUILDER("rnnType=LSTM; lookupTableOrder=4"), "must divide the size of the input"},
        {"train=[reader=[labels=[tokenLevel=2]]]", "needs labelType = tokens"},
        {"train=[reader=[labels=[tokenUnit=characters]]]", "needs textFile, or labelType"},
        {"train=[reader=[labels=[endToken=e]]]", "needs textFile, or labelType"},
    };
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        assert_fails(plan_example(cases[i][0]), TUTTI_ERR_USAGE, cases[i][1]);
        assert_contains(tt_error_message(), "argument '");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_legacy_reader_counts_utterances),
        cmocka_unit_test(truncation_has_an_old_and_a_new_form),
        cmocka_unit_test(recurrent_layers_are_counted_as_in_cntk),
        cmocka_unit_test(label_streams_can_be_transcripts),
        cmocka_unit_test(contradictions_name_the_key_and_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
