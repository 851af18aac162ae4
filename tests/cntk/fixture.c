#include "fixture.h"

#include <stdlib.h>
#include <unistd.h>

#include "cntk/language/source.h"

tt_document document;
tt_cntk_plan plan;

static const char example[] = /* the tests name these lines */
    "modelPath = out/model\n"
    "parallelTrain = true\n"
    "train = [\n"
    "  SimpleNetworkBuilder = [\n"
    "    layerSizes = 6:4*2:3\n"
    "    trainingCriterion = CrossEntropyWithSoftmax ; evalCriterion = ErrorPrediction\n"
    "  ]\n"
    "  SGD = [\n"
    "    maxEpochs = 2 ; learningRatesPerMB = 0.5\n"
    "  ]\n"
    "  reader = [\n"
    "    readerType = HTKMLFReader\n"
    "    labels = [ labelDim = 3 ; mlfFile = a.mlf ; labelMappingFile = states ]\n"
    "    features = [ dim = 6 ; scpFile = a.scp ]\n"
    "  ]\n"
    "]\n";

static void unload(void) {
    tt_document_free(&document);
    document = (tt_document){0};
}

tutti_status load_arguments(const char *const *arguments) {
    static bool started;
    if (!started) atexit(unload);
    started = true;
    unload();
    assert_int_equal(chdir(scratch_path(".")), 0);
    size_t n_arguments = 0;
    while (arguments[n_arguments])
        n_arguments++;
    return tt_document_load(&document, arguments, n_arguments);
}

tutti_status load(const char *text) {
    scratch_text("a.cntk", text);
    return load_arguments(ARGUMENTS("configFile=a.cntk"));
}

tutti_status make_plan(int workers) {
    tt_cntk_plan_all(&document, &(tutti_job_info){.workers = workers, .cores = 8, .threads = 4},
                     &plan);
    return tt_document_status(&document);
}

tutti_status plan_example(const char *override) {
    scratch_text("a.cntk", example);
    TT_TRY(load_arguments(ARGUMENTS("configFile=a.cntk", override)));
    return make_plan(1);
}

tt_setting *get(const char *path) {
    tt_block *block = &document.top;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        const char *key = tt_document_substring(&document, path, (size_t)(slash - path));
        block = tt_block_open(tt_block_get(block, key), 0);
    }
    return tt_block_get(block, path);
}

const char *text_at(const char *path) {
    const char *text = tt_setting_text(get(path), "(none)");
    assert_ok(tt_document_status(&document));
    return text;
}

const char *elements_at(const char *path) {
    tt_setting_list list = tt_setting_array(get(path));
    assert_ok(tt_document_status(&document));
    const char *joined = "";
    for (size_t i = 0; i < list.count; i++)
        joined = tt_document_format(&document, "%s%s%s", joined, i ? "|" : "", list.items[i].text);
    return joined;
}

tutti_status status_at(const char *path) {
    get(path);
    return tt_document_status(&document);
}

const char *notices(void) {
    const char *joined = "";
    for (size_t i = 0; i < document.notices.count; i++)
        joined = tt_document_format(&document, "%s%s\n", joined, document.notices.items[i].message);
    return joined;
}
