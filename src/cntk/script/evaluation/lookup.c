/* What names and fields stand for, and what to say when they stand for nothing. */
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "cntk/script/evaluation/evaluator.h"

/* What CNTK has and tutti lacks. Each name stands between blanks. */
static const struct {
    const char *names, *advice;
} lacking[] = {
    {" SequenceWithSoftmax SequenceWithLattice LatticeSequenceWithSoftmax ",
     "it does not train on lattices; use CrossEntropyWithSoftmax or CTCLoss"},
    {" ForwardBackward LabelsToGraph ", "use CTCLoss, on plain sequences of tokens"},
    {" ClassBasedCrossEntropyWithSoftmax NoiseContrastiveEstimation NCEBasedCrossEntropyWithSoftmax"
     " CRF GMMLogLikelihood LambdaRank NDCG1Eval ",
     "use CrossEntropyWithSoftmax"},
    {" MatrixL1Reg MatrixL2Reg ", "set L1RegWeight or L2RegWeight in the SGD block"},
    {" CloneFunction Edit Editing ",
     "docs/transfer.md says how to start from another model's layers"},
    {" Seq2Seq PastValueWindow ", "use AttentionLayer, and `tutti decode` for beam search"},
    {" Convolution Pooling MaxPooling AveragePooling BatchNormalization ",
     "use the layer of that kind in BrainScript, such as ConvolutionalLayer"},
    {" LSTMBlock LSTMP GRU RecurrentGRU RecurrentGRUStack RecurrentBidirectionalGRUStack RNNStack ",
     "use RecurrentLSTMLayer or RecurrentGRULayer, or write the cell out with PastValue"},
    {" Reshape ", "use NewReshape"},
    {" Embedding ", "use EmbeddingLayer"},
    {" DropoutLayer ", "use Dropout, and set dropoutRate in the SGD block"},
    {" TimeReverse ", "give a recurrent layer goBackwards = true"},
    {" ConvolutionTranspose ConvolutionTransposeLayer MaxUnpooling MaxUnpoolingLayer ROIPooling"
     " ImageInput Less Equal Greater LessEqual GreaterEqual NotEqual Floor Ceil Round Sin Cosine"
     " KhatriRaoProduct Gather Scatter GatherPacked ScatterPacked Where Shift Boolean Trace Print"
     " CNTK2 MergeBinary WeightedLogistic ReconcileDynamicAxis ConstantFromString QuantizedTimes"
     " CosDistanceWithNegativeSamples IsFirst IsLast PreviousOrDefault NextOrDefault Format ",
     "docs/brainscript.md lists what it has"},
};

static bool is_macro(const tt_thunk *field) {
    return field->expr && field->expr->is_ndl && field->expr->kind == TT_EXPR_FUNCTION;
}

static bool is_outermost(const tt_evaluator *e, const tt_scope *scope) {
    return scope == e->library || !scope->outer;
}

static tt_thunk *find_field(tt_evaluator *e, const tt_scope *scope, const char *name, bool is_ndl,
                            bool wants_macro) {
    e->work += scope->n_fields * (1 + strlen(name) / 16) + 1;
    for (size_t i = 0; i < scope->n_fields; i++) {
        tt_thunk *field = &scope->fields[i];
        if ((is_ndl ? strcasecmp : strcmp)(field->name, name) != 0) continue;
        if (is_macro(field) != wants_macro || (field->is_default && field->state == TT_UNDER_WAY))
            continue;
        field->was_sought = true;
        return field;
    }
    return NULL;
}

tt_thunk *tt_script_field(tt_evaluator *e, const tt_scope *scope, const char *name, bool is_ndl) {
    return find_field(e, scope, name, is_ndl, false);
}

static void offer_fields(tt_suggestion *suggestion, const tt_scope *scope) {
    for (size_t i = 0; i < scope->n_fields; i++)
        if (*scope->fields[i].name != '_') tt_suggestion_offer(suggestion, scope->fields[i].name);
}

static tt_value fail_unknown(tt_evaluator *e, const char *complaint, tt_suggestion suggestion,
                             tt_script_place place) {
    const char *name = suggestion.word, *key = tt_document_format(e->document, " %s ", name);
    for (size_t i = 0; i < TT_COUNT(lacking); i++)
        if (strcasestr(lacking[i].names, key))
            return tt_script_fail(
                e, place,
                TT_FAIL(TUTTI_ERR_UNSUPPORTED, "tutti has no %s; %s", name, lacking[i].advice));
    if (suggestion.nearest && 3 * suggestion.distance <= strlen(name))
        return TT_SCRIPT_FAIL(e, place, "%s '%.80s'; did you mean '%s'?", complaint, name,
                              suggestion.nearest);
    return TT_SCRIPT_FAIL(e, place, "%s '%.80s'", complaint, name);
}

/* An NDL call names a macro or else something of the library, and a variable is neither. */
tt_value tt_script_look_up(tt_evaluator *e, const tt_expr *name, tt_context context) {
    bool is_called = name->kind == TT_EXPR_MACRO;
    for (const tt_scope *scope = context.scope; scope; scope = scope->outer) {
        bool in_library = is_outermost(e, scope);
        if (in_library && name->is_ndl && !is_called) break;
        tt_thunk *field = find_field(e, scope, name->text, name->is_ndl, is_called && !in_library);
        if (field) return tt_script_force(e, field);
    }
    tt_suggestion suggestion = {.word = name->text};
    for (const tt_scope *scope = context.scope; scope; scope = scope->outer)
        offer_fields(&suggestion, scope);
    return fail_unknown(e, is_called ? "there is no macro or function" : "nothing is called",
                        suggestion, tt_place_of(name, context));
}

static tt_value shape_value(tt_evaluator *e, tt_dims dims) {
    tt_elements *array = tt_script_new_array(e, dims.rank);
    for (size_t i = 0; array && i < dims.rank; i++)
        array->items[i] = tt_ready(NULL, tt_number_value((double)dims.sizes[i]));
    return tt_array_value(array);
}

/* Those that start with '_' are for the library. */
static tt_value node_member(tt_evaluator *e, tt_sketch *node, const char *name,
                            tt_script_place place) {
    if (strcmp(name, "dim") == 0)
        return tt_number_value((double)tt_dims_product(tt_script_shape(e, node, place), 0));
    if (strcmp(name, "shape") == 0) return shape_value(e, tt_script_shape(e, node, place));
    if (strcmp(name, "_op") == 0) return tt_string_value(node->op);
    if (strcmp(name, "_isFixed") == 0) return tt_truth_value(node->is_fixed);
    if (node->kind == TT_SKETCH_PARAMETER) {
        if (strcmp(name, "_init") == 0) return tt_string_value(node->init->name);
        if (strcmp(name, "_scale") == 0) return tt_number_value(node->init_scale);
        if (strcmp(name, "_rate") == 0) return tt_number_value(node->rate_multiplier);
    }
    if (!place.origin && *name == '_')
        return TT_SCRIPT_FAIL(e, place, "the weights must be a parameter");
    return TT_SCRIPT_FAIL(e, place, "a node has the fields dim and shape, but no '%.80s'", name);
}

tt_value tt_script_member(tt_evaluator *e, const tt_expr *member, tt_value of,
                          tt_script_place place) {
    const char *name = member->text;
    if (!member->is_ndl) of = tt_script_plain(e, of);
    if (of.kind == TT_FAILED) return of;
    if (of.kind == TT_A_NODE) return node_member(e, of.node, name, place);
    if (of.kind != TT_A_RECORD && !place.origin)
        return tt_script_expect(e, of, TT_A_NODE, "the input", place);
    if (of.kind != TT_A_RECORD)
        return TT_SCRIPT_FAIL(e, place, "%s has no field '%.80s'", tt_script_describe(e, of), name);
    tt_thunk *field = tt_script_field(e, of.record, name, member->is_ndl);
    if (field) return tt_script_force(e, field);
    if (!place.origin && *name == '_')
        return tt_script_expect(e, of, TT_A_NODE, "the input", place);
    tt_suggestion suggestion = {.word = name};
    offer_fields(&suggestion, of.record);
    return fail_unknown(e, "the record has no field", suggestion, place);
}

const tt_scope *tt_script_builtins(tt_evaluator *e) {
    size_t count = 0;
    while (tt_builtins[count].name)
        count++;
    tt_scope *scope = TT_SCRIPT_NEW(e, tt_scope, 1);
    tt_thunk *fields = TT_SCRIPT_NEW(e, tt_thunk, count);
    tt_closure *functions = TT_SCRIPT_NEW(e, tt_closure, count);
    if (!scope || !fields || !functions) return NULL;
    for (size_t i = 0; i < count; i++) {
        functions[i].builtin = &tt_builtins[i];
        fields[i] =
            tt_ready(tt_builtins[i].name, (tt_value){TT_A_FUNCTION, .function = &functions[i]});
    }
    *scope = (tt_scope){fields, count};
    return scope;
}
