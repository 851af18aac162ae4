#include "cntk/plan/keys.h"

#include <string.h>
#include <strings.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"

/* A scope comes before those that lie inside it. */
static const struct {
    unsigned scope;
    const char *name;
    unsigned inner;
} nesting[] = {
    {TT_IN_TOP, "the top level", TT_IN_COMMAND},
    {TT_IN_TRAIN, "a train command", TT_IN_BUILDER | TT_IN_NDL | TT_IN_SGD | TT_IN_READER},
    {TT_IN_EDIT, "an edit command", TT_IN_BUILDER | TT_IN_NDL},
    {TT_IN_BUILDER, "the SimpleNetworkBuilder block"},
    {TT_IN_NDL, "the NDLNetworkBuilder block"},
    {TT_IN_SGD, "the SGD block", TT_IN_AUTO_ADJUST | TT_IN_PARALLEL},
    {TT_IN_AUTO_ADJUST, "the AutoAdjust block of SGD"},
    {TT_IN_PARALLEL, "the ParallelTrain block of SGD",
     TT_IN_DATA_PARALLEL | TT_IN_MODEL_EXCHANGE | TT_IN_BLOCK_MOMENTUM | TT_IN_ELASTIC |
         TT_IN_ASGD},
    {TT_IN_DATA_PARALLEL, "the DataParallelSGD block of ParallelTrain"},
    {TT_IN_MODEL_EXCHANGE, "the block of a method that exchanges models, in ParallelTrain"},
    {TT_IN_BLOCK_MOMENTUM, "the BlockMomentumSGD block of ParallelTrain"},
    {TT_IN_ELASTIC, "the block of an elastic method, in ParallelTrain"},
    {TT_IN_ASGD, "the DataParallelASGD block of ParallelTrain", TT_IN_RAMP},
    {TT_IN_RAMP, "the AdjustLearningRateAtBeginning block of DataParallelASGD"},
    {TT_IN_TEST, "a test command", TT_IN_READER},
    {TT_IN_CV, "a cv command", TT_IN_READER},
    {TT_IN_WRITE, "a write command", TT_IN_READER | TT_IN_FORMAT | TT_IN_WRITER},
    {TT_IN_DUMP, "a dumpNodes command"},
    {TT_IN_PLOT, "a plot command"},
    {TT_IN_READER, "a reader block", TT_IN_INPUT},
    {TT_IN_DESERIALIZER, "a deserializer", TT_IN_INPUT},
    {TT_IN_INPUT, "the input block of a reader", TT_IN_STREAM},
    {TT_IN_STREAM, "a reader's stream"},
    {TT_IN_FRONT_END, "the frontEnd block of an audio stream"},
    {TT_IN_MASKS, "the specAugment block of a stream"},
    {TT_IN_FORMAT, "the format block of a write command"},
    {TT_IN_WRITER, "the writer block of a write command", TT_IN_OUTPUT},
    {TT_IN_OUTPUT, "a node's block in a writer"},
};

unsigned tt_keys_reach(unsigned scopes) {
    for (size_t i = 0; i < TT_COUNT(nesting); i++)
        if (scopes & nesting[i].scope) scopes |= nesting[i].inner;
    return scopes;
}

const char *tt_keys_scope_name(unsigned scopes) {
    for (size_t i = 0; i < TT_COUNT(nesting); i++)
        if (scopes & nesting[i].scope) return nesting[i].name;
    return "no block";
}

static bool is_harmless(const tt_key *key, const tt_setting *setting) {
    if (!*setting->text) return true;
    if (!key->harmless) return false;
    if (strcmp(key->harmless, "false") == 0) return !tt_setting_bool(setting, false);
    for (const char *word = key->harmless; *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ",");
        if (length == strlen(setting->text) && strncasecmp(word, setting->text, length) == 0)
            return true;
        word += length;
    }
    return false;
}

void tt_keys_refuse(tt_block *block) {
    for (const tt_key *key = tt_keys; block && key->name; key++) {
        if (key->use != TT_KEY_REFUSED || !(key->scopes & block->scopes)) continue;
        const tt_setting *setting = tt_block_get(block, key->name);
        if (!setting || is_harmless(key, setting)) continue;
        tt_setting_refuse(setting,
                          key->harmless
                              ? tt_document_format(block->document, "tutti takes %s", key->harmless)
                              : "remove the key");
    }
}

tt_block *tt_keys_enter(tt_setting *setting, unsigned scopes) {
    tt_block *block = tt_block_open(setting, scopes);
    tt_keys_refuse(block);
    return block;
}
