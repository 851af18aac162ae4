/* From a config to the options of the public API. */
#include <stdio.h>

#include "fixture.h"

static const tt_cntk_training *training(void) {
    return &plan.commands[0].train;
}

static const tutti_reader_options *reader(void) {
    return &plan.commands[0].reader.options;
}

#define COMPOSITE                                                                                  \
    "train=[reader=default] ; train=[reader=[deserializers=("                                      \
    "{type=HTKMLFDeserializer; input={labels={dim=3; mlfFile=a.mlf}}}:"                            \
    "{type=HTKFeatureDeserializer; input={features={dim=2; contextWindow=1:2; "                    \
    "scpFile=a.scp}}})]]\n"
#define TEXT                                                                                       \
    "train=[reader=default] ; train=[reader=[file=a.ctf; input=["                                  \
    "labels=[dim=3; format=sparse; alias=L]; features=[dim=6; format=dense]]]]\n"

typedef struct fault {
    const char *override, *message;
} fault;

static void defaults_are_cntks(void **state) {
    (void)state;
    assert_ok(plan_example(""));
    assert_string_equal(notices(), "");
    assert_int_equal(plan.n_commands, 1);
    assert_int_equal(plan.model.threads, 4);
    const tt_cntk_training *train = training();
    assert_int_equal(train->network.simple.n_layers, 4);
    assert_string_equal(train->network.simple.layers[2].activation, "sigmoid");
    assert_null(train->network.simple.layers[3].activation);
    assert_int_equal(train->learner.rate_unit, TUTTI_RATE_PER_MINIBATCH);
    assert_int_equal(train->learner.momentum_unit, TUTTI_MOMENTUM_PER_MINIBATCH);
    assert_close(train->learner.momentum.values[0], 0.9F, 0);
    assert_close(train->fit.min_rate, 1e-9, 0);
    assert_true(train->fit.resume);
    assert_string_equal(train->fit.model_path.origin, "a.cntk:1");
    assert_true(reader()->shuffle && reader()->window_samples == UINT64_MAX);
    assert_string_equal(reader()->streams[0].name, "features");
    assert_string_equal(reader()->streams[0].dim_origin, "a.cntk:14");
    assert_string_equal(reader()->streams[1].state_list.origin, "a.cntk:13");
}

static void the_sgd_block_reaches_the_trainer(void **state) {
    (void)state;
    assert_ok(
        plan_example("train=[SGD=[learningRatesPerMB=\"\"; learningRatesPerSample=1:2*2\n"
                     "momentumAsTimeConstant=0:900; minibatchSize=8:16; epochSize=16; useNAG\n"
                     "clippingThresholdPerSample=3; gradientClippingWithTruncation=false\n"
                     "L1RegWeight=4; L2RegWeight=5; gaussianNoiseInjectStd=6\n"
                     "UseAllDataForPreComputedNode=false]]; numCPUThreads=-3"));
    assert_string_equal(notices(), "");
    const tutti_learner_options *learner = &training()->learner;
    assert_int_equal(learner->rate_unit, TUTTI_RATE_PER_SAMPLE);
    assert_memory_equal(learner->rate.values, ((double[]){1, 2, 2}), 3 * sizeof(double));
    assert_int_equal(learner->momentum_unit, TUTTI_MOMENTUM_PER_SAMPLE);
    assert_close(learner->momentum.values[0], 0, 0);
    assert_close(learner->momentum.values[1], (float)exp(-1.0 / 900), 0);
    assert_true(learner->nesterov && learner->clip_per_sample == 3);
    assert_int_equal(learner->clipping, TUTTI_CLIP_TENSOR_NORMS);
    assert_true(learner->l1 == 4 && learner->l2 == 5 && learner->noise == 6);
    assert_int_equal(training()->trainer.minibatch_size.values[1], 16);
    assert_int_equal(training()->fit.statistics_samples, 16);
    assert_int_equal(plan.model.threads, 5);
}

static void the_seed_reaches_model_trainer_and_reader(void **state) {
    (void)state;
    assert_ok(plan_example("seed=3; randomizationSeed=5"));
    assert_true(plan.model.seed == 3 && training()->trainer.seed == 3);
    assert_int_equal(reader()->seed, 5 + (UINT64_C(3) << 32));
}

static void classic_readers(void **state) {
    (void)state;
    assert_ok(
        plan_example("train=[reader=[readMethod=rollingWindow; randomize=500; miniBatchMode=Full\n"
                     "features=[contextWindow=5]]]"));
    assert_true(reader()->shuffle && reader()->window_samples == 500 &&
                reader()->drop_last_partial);
    assert_true(reader()->streams[0].context_left == 2 && reader()->streams[0].context_right == 2);
    assert_ok(plan_example("randomize=None"));
    assert_false(reader()->shuffle);
    assert_ok(plan_example("train=[action=test]"));
    assert_false(reader()->shuffle);
    scratch_text("mlfs", "one.mlf\r\n\r\n two.mlf \r\n");
    assert_ok(plan_example("train=[reader=[labels=[mlfFile=\"\"; mlfFileList=mlfs]]]"));
    assert_int_equal(reader()->streams[1].n_files, 2);
    assert_string_equal(reader()->streams[1].files[1].path, "two.mlf");
    assert_string_equal(reader()->streams[1].files[1].origin, "mlfs:3");
}

static void composite_and_text_readers(void **state) {
    (void)state;
    assert_ok(plan_example(COMPOSITE "frameMode=true; randomizationWindow=70"));
    assert_string_equal(notices(), "");
    assert_int_equal(reader()->streams[0].format, TUTTI_STREAM_MLF);
    assert_int_equal(reader()->streams[1].context_right, 2);
    assert_int_equal(reader()->window_samples, 70);
    assert_ok(plan_example(TEXT "randomizationWindow=7; chunkSizeInBytes=99; maxErrors=2"));
    assert_string_equal(notices(), "");
    assert_int_equal(reader()->streams[1].format, TUTTI_STREAM_CTF_SPARSE);
    assert_string_equal(reader()->streams[1].alias, "L");
    assert_true(reader()->window_chunks == 7 && reader()->chunk_bytes == 99 &&
                reader()->max_errors == 2);
}

static void log_settings(void **state) {
    (void)state;
    assert_ok(plan_example("T=1; traceLevel=$T$; stderr=log; train=[traceLevel=2]"));
    assert_string_equal(plan.log.path, "log");
    assert_int_equal(plan.log.trace_level, 2);
    assert_ok(plan_example("stderr=log; timestamping; command=train:train"));
    assert_string_equal(plan.log.path, "log_train_train.log");
}

static void several_workers_always_train_together(void **state) {
    (void)state;
    assert_ok(plan_example(""));
    assert_ok(make_plan(3));
    assert_contains(notices(), "the 3 workers train one model together");
    assert_ok(plan_example("parallelTrain=false; "
                           "train=[SGD=[ParallelTrain=[parallelizationMethod=BlockMomentumSGD]]]"));
    assert_contains(notices(), "this block is ignored");
}

static void missing_features_are_refused_by_name(void **state) {
    (void)state;
    static const fault faults[] = {
        {"rnnType=CLASSLM", "rnnType = CLASSLM"},
        {"train=[reader=[readerType=UCIFastReader]]", "readerType = UCIFastReader"},
        {"train=[SimpleNetworkBuilder=default; "
         "BrainScriptNetworkBuilder=[a=SequenceWithLattice()]]",
         "it does not train on lattices"},
    };
    for (size_t i = 0; i < TT_COUNT(faults); i++) {
        assert_fails(plan_example(faults[i].override), TUTTI_ERR_UNSUPPORTED, faults[i].message);
        assert_contains(tt_error_message(), "argument '");
    }
    assert_ok(
        plan_example("deviceId=AUTO; reproducible=0; gradUpdateType=none; maxSamplesInRAM=256\n"
                     "train=[SGD=[AutoAdjust=[autoAdjustLR=None; loadBestModel=true]]]"));
    assert_string_equal(notices(), "");
}

static void bad_settings_name_their_line(void **state) {
    (void)state;
    static const fault faults[] = {
        {"type=float", "now called precision"},
        {"command=trian", "no block of that name; the nearest is 'train'"},
        {"action=fit", "unknown value; tutti takes train, test, cv, write"},
        {"action=adapt", "needs origModelFileName"},
        {"adaptationRegType=KL; adaptationRegWeight=0.5", "needs action = adapt"},
        {"adaptationRegWeight=0.5", "no effect without adaptationRegType"},
        {"saveBestModelPerCriterion=true", "needs a cvReader"},
        {"train=[SGD=[AutoAdjust=[learnRateDecreaseFactor=2]]]", "must be at most 1"},
        {"modelPath=default", "a.cntk:3: train needs modelPath"},
        {"train=[SGD=[maxEpochs=default; maxEpoch=1]]",
         "a.cntk:8: SGD needs maxEpochs; is 'maxEpoch'"},
        {"train=[SGD=[maxEpochs=0]]", "must be at least 1"},
        {"learningRatesPerSample=1", "learningRatesPerMB is set too, at a.cntk:9"},
        {"momentumPerMB=0.9:1", "momentumPerMB = 1: must be at least 0 and below 1"},
        {"minibatchSize=2.5", "expected a whole number"},
        {"epochSize=255", "at least minibatchSize, 256"},
        {"train=[SimpleNetworkBuilder=[layerSizes=4]]", "expected 2 to"},
        {"train=[SimpleNetworkBuilder=[trainingCriterion=ErrorPrediction]]", "unknown value"},
        {"contextWindow=4", "an odd number"},
        {"action=cv; crossValidationInterval=1:0:3", "must be at least 1"},
        {"action=write", "needs outputPath or a writer"},
        {"train=[reader=5]", "reader must be a block"},
    };
    for (size_t i = 0; i < TT_COUNT(faults); i++)
        assert_fails(plan_example(faults[i].override), TUTTI_ERR_USAGE, faults[i].message);
}

static void cntks_own_configs_plan(void **state) {
    (void)state;
    static const char *const configs[] = {
        "digits/digits",
        "cntk/configs/OneHidden",
        "cntk/configs/SpeechSimple",
        "cntk/configs/TIMIT_WriteScaledLogLike",
        "reference-500h",
        "cntk/configs/SimpleMultiGPU",
        "cntk/configs/Multigpu",
        "cntk/configs/AN4_FeedForward",
        "cntk/configs/AN4_AutoMinibatch",
        "cntk/configs/AN4_BlockMomentum",
        "cntk/configs/AN4_DNN",
        "cntk/configs/AN4_QuickE2E",
        "cntk/configs/AN4_Write",
        "cntk/configs/TIMIT_AdaptLearnRate",
        "cntk/configs/AN4_LSTM_BrainScript",
    };
    static const char variables[] =
        "DeviceId=-1; DeviceNumber=-1; RunDir=r; DataDir=d; ExpDir=e; ScpDir=s; MlfDir=m; NdlDir=n";
    for (size_t i = 0; i < TT_COUNT(configs); i++) {
        char name[100], argument[4096];
        snprintf(name, sizeof name, "data/%s.cntk", configs[i]);
        snprintf(argument, sizeof argument, "configFile=%s", shared_path(name));
        assert_ok(load_arguments(ARGUMENTS(argument, variables)));
        assert_ok(make_plan(1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_cntks),
        cmocka_unit_test(the_sgd_block_reaches_the_trainer),
        cmocka_unit_test(the_seed_reaches_model_trainer_and_reader),
        cmocka_unit_test(classic_readers),
        cmocka_unit_test(composite_and_text_readers),
        cmocka_unit_test(log_settings),
        cmocka_unit_test(several_workers_always_train_together),
        cmocka_unit_test(missing_features_are_refused_by_name),
        cmocka_unit_test(bad_settings_name_their_line),
        cmocka_unit_test(cntks_own_configs_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
