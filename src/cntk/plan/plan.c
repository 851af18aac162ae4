/* The top level and the commands. */
#include "cntk/plan/plan.h"

#include <limits.h>

#include "base/spelling.h"
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/keys.h"

enum { MAX_COMMANDS = 1000, MAX_THREADS = 1024, MAX_CV_EPOCH = 1000000 };

static const tt_choice actions[] = {
    {"train", TT_ACTION_TRAIN},
    {"trainRNN", TT_ACTION_TRAIN},
    {"test", TT_ACTION_TEST},
    {"eval", TT_ACTION_TEST},
    {"cv", TT_ACTION_CV},
    {"write", TT_ACTION_WRITE},
    {"adapt", TT_ACTION_ADAPT},
    {"dumpNodes", TT_ACTION_DUMP},
    {"dumpNode", TT_ACTION_DUMP},
    {"plot", TT_ACTION_PLOT},
    {"edit", TT_ACTION_EDIT},
    {"SVD", TT_NOT_YET},
    {"bnstat", TT_NOT_YET},
    {"convertdbn", TT_NOT_YET},
    {"exportdbn", TT_NOT_YET},
    {"createLabelMap", TT_NOT_YET},
    {"writeWordAndClass", TT_NOT_YET},
    {"devtest", TT_NOT_YET},
    {NULL},
};

static const unsigned action_scopes[] = {
    [TT_ACTION_TRAIN] = TT_IN_TRAIN, [TT_ACTION_TEST] = TT_IN_TEST,   [TT_ACTION_CV] = TT_IN_CV,
    [TT_ACTION_WRITE] = TT_IN_WRITE, [TT_ACTION_ADAPT] = TT_IN_TRAIN, [TT_ACTION_DUMP] = TT_IN_DUMP,
    [TT_ACTION_PLOT] = TT_IN_PLOT,   [TT_ACTION_EDIT] = TT_IN_EDIT,
};

static const tt_choice precisions[] = {
    {"float", TUTTI_PRECISION_FLOAT},
    {"double", TUTTI_PRECISION_DOUBLE},
    {"bf16", TUTTI_PRECISION_BF16},
    {"tf32", TUTTI_PRECISION_TF32},
    {NULL},
};

unsigned tt_cntk_action_scopes(tt_setting *setting) {
    tt_setting_list list = tt_setting_array(setting);
    unsigned scopes = list.count ? 0 : TT_IN_TRAIN;
    for (size_t i = 0; i < list.count; i++)
        scopes |= action_scopes[tt_setting_choice(&list.items[i], actions, TT_ACTION_TRAIN)];
    return scopes;
}

static void fail_unknown_command(tt_document *document, const tt_setting *name) {
    tt_suggestion suggestion = {.word = tt_setting_text(name, "train")};
    for (const tt_setting *setting = document->top.first; setting; setting = setting->next)
        if (tt_syntax_is_block(setting->text)) tt_suggestion_offer(&suggestion, setting->key);
    const char *hint = "";
    if (suggestion.nearest)
        hint = tt_document_format(document, "; the nearest is '%s'", suggestion.nearest);
    tt_setting_reject(name, "the top level has no block of that name%s", hint);
    tt_document_fail(document, TUTTI_ERR_USAGE, document->name,
                     "there is no block 'train', and no `command` names another%s", hint);
}

static tt_setting_list command_names(tt_document *document) {
    tt_setting *setting = tt_block_get(&document->top, "command");
    tt_setting_list names = tt_setting_array(setting);
    if (names.count == 0) tt_setting_reject(setting, "name at least one block to run");
    return names;
}

/* With no `command`, there is one, whose name is NULL. */
static size_t count_commands(tt_setting_list names) {
    return tt_max(names.count, 1);
}

static tt_block *open_command(tt_document *document, const tt_setting *name) {
    tt_setting *setting = tt_block_get(&document->top, tt_setting_text(name, "train"));
    if (!setting) fail_unknown_command(document, name);
    return tt_block_open(setting, 0);
}

static int higher_trace_level(int level, tt_block *block) {
    int own = (int)tt_setting_integer(tt_block_get(block, "traceLevel"), INT_MIN, INT_MAX, 0);
    return own > level ? own : level;
}

void tt_cntk_plan_log(tt_document *document, tutti_log_settings *log) {
    tt_block *top = &document->top;
    tutti_path file = tt_setting_path(tt_block_get(top, "stderr"));
    *log = (tutti_log_settings){.path = file.path, .origin = file.origin};
    log->append = tt_setting_bool(tt_block_get(top, "appendLogFile"), false);
    log->timestamps = tt_setting_bool(tt_block_get(top, "timestamping"), false);
    log->progress_tracing = tt_setting_bool(tt_block_get(top, "progressTracing"), false);
    log->trace_level = higher_trace_level(0, top);

    bool named_by_commands = log->path && log->timestamps;
    tt_setting_list names = command_names(document);
    for (size_t i = 0; i < tt_min(count_commands(names), MAX_COMMANDS); i++) {
        const tt_setting *name = tt_setting_at(names, i);
        tt_block *block = open_command(document, name);
        log->trace_level = higher_trace_level(log->trace_level, block);
        if (tt_cntk_action_scopes(tt_block_get(block, "action")) & TT_IN_TRAIN)
            log->trace_level = higher_trace_level(
                log->trace_level, tt_block_open(tt_block_get(block, "SGD"), TT_IN_SGD));
        if (named_by_commands)
            log->path =
                tt_document_format(document, "%s_%s", log->path, tt_setting_text(name, "train"));
    }
    if (named_by_commands) log->path = tt_document_format(document, "%s.log", log->path);
}

static void plan_training(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    tt_cntk_training *train = &command->train;
    if (command->action == TT_ACTION_ADAPT) {
        train->original = tt_setting_path(tt_block_require(block, "origModelFileName"));
        train->reference_node = tt_block_get(block, "refNodeName");
        command->action = TT_ACTION_TRAIN;
    } else {
        tt_cntk_plan_network(block, &train->network);
        train->original = (tutti_path){train->network.script.loaded, train->network.origin};
        train->trainer.metric = train->network.script.metric;
    }
    tt_cntk_plan_sgd(block, plan, train);
    tt_cntk_plan_start(block, train);
    train->trainer.seed = plan->model.seed;
    train->trainer.reproducible = plan->reproducible != NULL;
    if (plan->reproducible) train->origin = plan->reproducible->origin;
    train->fit.model_path = command->model_path;
    train->fit.resume = tt_setting_bool(tt_block_get(block, "makeMode"), true);
    train->validation = tt_cntk_plan_reader(tt_block_get(block, "cvReader"), false, 0);
}

static uint64_t first_minibatch_size(tt_block *block, uint64_t fallback) {
    const tt_setting *size =
        tt_setting_at(tt_setting_array(tt_block_get(block, "minibatchSize")), 0);
    return (uint64_t)tt_setting_integer(size, 1, INT32_MAX, (int64_t)fallback);
}

/* Without an update between them, the parts of a split minibatch are just smaller minibatches. */
static uint64_t split_size(tt_block *block, const tt_cntk_plan *plan, uint64_t size) {
    uint64_t parts = tt_setting_count(tt_block_get(block, "numSubminibatches"), 0, 1);
    uint64_t limit = tt_min(tt_setting_count(tt_block_get(block, "maxSamplesInRAM"), 0, 0), size);
    size = tt_divide_up(size, tt_max(1, parts));
    return limit ? tt_min(size, limit * (plan->reproducible ? 1 : (uint64_t)plan->workers)) : size;
}

static void plan_test(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    tutti_evaluate_options *options = &command->test.options;
    command->node_names = tt_setting_array(tt_block_get(block, "evalNodeNames"));
    options->minibatch_size = split_size(block, plan, first_minibatch_size(block, 40960));
    options->max_samples = tt_setting_count(tt_block_get(block, "epochSize"), 0, 0);
    options->progress_every = tt_setting_count(tt_block_get(block, "numMBsToShowResult"), 0, 100);
    options->progress_first = tt_setting_count(tt_block_get(block, "firstMBsToShowResult"), 0, 0);
    options->reproducible = plan->reproducible != NULL;
}

static void plan_cv(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    tt_cntk_evaluation *cv = &command->test;
    plan_test(block, plan, command);
    tt_setting *setting = tt_block_require(block, "crossValidationInterval");
    tt_setting_list interval = tt_setting_array(setting);
    if (interval.count != 3) tt_setting_reject(setting, "expected first:step:last");
    cv->first = (uint64_t)tt_setting_integer(tt_setting_at(interval, 0), 0, MAX_CV_EPOCH, 0);
    cv->step = (uint64_t)tt_setting_integer(tt_setting_at(interval, 1), 1, MAX_CV_EPOCH, 1);
    cv->last = (uint64_t)tt_setting_integer(tt_setting_at(interval, 2), 0, MAX_CV_EPOCH, 0);
    if (cv->last < cv->first) tt_setting_reject(setting, "the last epoch comes before the first");
    cv->pause_s =
        (unsigned)tt_setting_integer(tt_block_get(block, "sleepTimeBetweenRuns"), 0, INT_MAX, 0);
}

static void plan_write(tt_block *block, tt_cntk_command *command) {
    command->node_names = tt_setting_array(tt_block_get(block, "outputNodeNames"));
    command->write.options.minibatch_size = first_minibatch_size(block, 2048);
    command->write.options.max_samples = tt_setting_count(tt_block_get(block, "epochSize"), 0, 0);
    tt_cntk_plan_writing(block, &command->write);
}

static void plan_edit(tt_block *block, tt_cntk_network *network) {
    tt_cntk_plan_network(block, network);
    if (network->script.loaded)
        tt_document_fail(block->document, TUTTI_ERR_UNSUPPORTED, network->origin,
                         "edit only makes new models; to change one, train with startFrom");
}

static void plan_command(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    block->scopes |= action_scopes[command->action];
    tt_keys_refuse(block);
    command->name = block->setting->key;
    tt_cntk_plan_device(block, plan, command);
    const char *model_key = command->action == TT_ACTION_EDIT ? "outputModelPath" : "modelPath";
    command->model_path = tt_setting_path(tt_block_require(block, model_key));
    switch (command->action) {
    case TT_ACTION_ADAPT:
    case TT_ACTION_TRAIN: plan_training(block, plan, command); break;
    case TT_ACTION_TEST: plan_test(block, plan, command); break;
    case TT_ACTION_CV: plan_cv(block, plan, command); break;
    case TT_ACTION_WRITE: plan_write(block, command); break;
    case TT_ACTION_DUMP: tt_cntk_plan_dump(block, command); return;
    case TT_ACTION_PLOT: tt_cntk_plan_plot(block, command); return;
    case TT_ACTION_EDIT: plan_edit(block, &command->edit); return;
    }
    command->reader = tt_cntk_plan_reader(tt_block_require(block, "reader"),
                                          command->action == TT_ACTION_TRAIN, plan->model.seed);
    if (command->action == TT_ACTION_TRAIN) tt_cntk_plan_packing(block, plan, command);
}

/* A block with several actions becomes several commands. */
static void plan_block(tt_block *block, tt_cntk_plan *plan) {
    tt_setting_list list = tt_setting_array(tt_block_get(block, "action"));
    for (size_t i = 0; i < tt_max(list.count, 1) && !tt_document_failed(block->document); i++) {
        if (plan->n_commands == MAX_COMMANDS) {
            tt_setting_reject(block->setting, "a run has at most %d commands", MAX_COMMANDS);
            return;
        }
        tt_cntk_command *command = &plan->commands[plan->n_commands++];
        command->action = tt_setting_choice(tt_setting_at(list, i), actions, TT_ACTION_TRAIN);
        plan_command(block, plan, command);
    }
}

static int count_threads(tt_block *top, const tutti_job_info *job) {
    int threads =
        (int)tt_setting_integer(tt_block_get(top, "numCPUThreads"), -MAX_THREADS, MAX_THREADS, 0);
    if (threads == 0) return job->threads;
    if (threads < 0) threads += job->cores;
    return threads > 0 ? threads : 1;
}

static void plan_top(tt_block *top, const tutti_job_info *job, tt_cntk_plan *plan) {
    top->scopes = TT_IN_TOP;
    tt_keys_refuse(top);
    tt_setting_reject(tt_block_get(top, "type"), "this key is now called precision");
    plan->model.precision =
        tt_setting_choice(tt_block_get(top, "precision"), precisions, TUTTI_PRECISION_FLOAT);
    plan->model.seed = tt_setting_count(tt_block_get(top, "seed"), 0, 0);
    plan->model.threads = count_threads(top, job);
    plan->done_file = tt_setting_path(tt_block_get(top, "doneFile"));
    plan->workers = job->workers;
    const tt_setting *reproducible = tt_block_get(top, "reproducible");
    if (tt_setting_bool(reproducible, false)) plan->reproducible = reproducible;
    const tt_setting *parallel = tt_block_get(top, "parallelTrain");
    plan->parallel = (parallel && tt_syntax_is_block(parallel->text)) ||
                     tt_setting_bool(parallel, job->workers > 1 || plan->reproducible);
}

void tt_cntk_plan_all(tt_document *document, const tutti_job_info *job, tt_cntk_plan *plan) {
    *plan = (tt_cntk_plan){.commands = TT_DOCUMENT_NEW(document, tt_cntk_command, MAX_COMMANDS)};
    plan_top(&document->top, job, plan);
    tt_cntk_plan_log(document, &plan->log);
    tt_setting_list names = command_names(document);
    for (size_t i = 0; i < count_commands(names) && !tt_document_failed(document); i++) {
        tt_block *block = open_command(document, tt_setting_at(names, i));
        if (block) plan_block(block, plan);
    }
    tt_cntk_compare_cmvn(document, plan);
    tt_keys_warn_unused(document);
}
