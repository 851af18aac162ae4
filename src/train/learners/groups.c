#include "train/learners/groups.h"

#include <inttypes.h>

#include "graph/names.h"

static tutti_status claim(tt_groups *groups, tt_sync_scope whole, size_t learner, size_t tensor) {
    tt_membership *member = &groups->members[tensor];
    if (groups->frozen[whole.tensors[tensor].node]) return TUTTI_OK;
    if (member->group)
        return TT_FAIL(
            TUTTI_ERR_USAGE,
            "learners %zu and %zu both train '%s'; give each parameter to one learner, once",
            (size_t)(member->group - groups->items), learner, whole.tensors[tensor].name);
    member->group = &groups->items[learner];
    return TUTTI_OK;
}

static tutti_status claim_parameters(tt_groups *groups, tt_sync_scope whole, size_t learner,
                                     const tutti_learner_options *options) {
    for (size_t i = 0; i < whole.n_tensors && options->n_parameters == 0; i++)
        TT_TRY(claim(groups, whole, learner, i));
    for (size_t i = 0; i < options->n_parameters; i++) {
        tutti_node node = options->parameters ? options->parameters[i] : TUTTI_NO_NODE;
        TT_TRY(tt_graph_check_node(whole.model->graph, node));
        const tt_tensor *tensor = tt_layout_find(&whole.model->layout, node);
        if (!tensor || tensor >= whole.tensors + whole.n_tensors)
            return TT_FAIL(TUTTI_ERR_USAGE, "learner %zu cannot train '%s', which is no parameter",
                           learner, tt_graph_node(whole.model->graph, node)->name);
        TT_TRY(claim(groups, whole, learner, (size_t)(tensor - whole.tensors)));
    }
    return TUTTI_OK;
}

static tutti_status narrow_scope(tt_groups *groups, const tt_group *group, tt_sync_scope *scope) {
    tt_tensor *tensors = TT_ARENA_NEW(&groups->arena, tt_tensor, scope->n_tensors);
    scope->name = tt_arena_format(&groups->arena, "learner%zu", (size_t)(group - groups->items));
    if (!tensors || !scope->name) return TT_NO_MEMORY();
    size_t count = 0;
    for (size_t i = 0; i < scope->n_tensors; i++) {
        if (groups->members[i].group != group) continue;
        groups->members[i].index = count;
        tensors[count++] = scope->tensors[i];
    }
    scope->tensors = tensors;
    scope->n_tensors = count;
    if (count) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s are frozen, so there is nothing to train",
                   groups->count == 1 ? "all parameters" : "all parameters of one learner");
}

static tutti_status open_group(tt_group *group, const tutti_learner_options *options,
                               tt_sync_scope scope, tt_states *states) {
    TT_TRY(tt_sync_open(&options->sync, scope, states, &group->sync));
    group->is_late =
        options->sync.method == TUTTI_SYNC_GRADIENTS && options->sync.gradients.buffered;
    bool is_own = group->sync->method->keeps_own_models;
    for (size_t i = 0; i < scope.n_tensors && is_own; i++)
        TT_TRY(tt_state_add(&states->own, "values",
                            tt_model_array(scope.model, &scope.tensors[i], scope.model->values)));
    size_t first = states->own.arrays.count;
    TT_TRY(
        tt_learner_open(&group->learner, options, scope, is_own ? &states->own : &states->shared));
    group->own_arrays = (tt_range){first, states->own.arrays.count};
    return TUTTI_OK;
}

static void report_frozen(const tt_groups *groups, const tutti_model *model, tt_notifier notifier) {
    tt_text names = {0};
    if (tt_list_stored(model->graph, groups->frozen, true, &names))
        tt_note(notifier, "Frozen (%" PRIu64 " of %" PRIu64 " parameters): %s",
                tt_count_parameters(model->graph, groups->frozen), tt_model_parameter_count(model),
                tt_text_string(&names));
    tt_text_free(&names);
}

static void freeze_the_rest(tt_groups *groups, tt_sync_scope whole, tt_notifier notifier) {
    tt_text names = {0};
    for (size_t i = whole.n_tensors; i-- > 0;) {
        if (groups->members[i].group || groups->frozen[whole.tensors[i].node]) continue;
        groups->frozen[whole.tensors[i].node] = true;
        tt_text_format(&names, "%s%s", names.length ? ", " : "", whole.tensors[i].name);
    }
    if (names.length) tt_note(notifier, "Frozen, because no learner has them: %s", names.bytes);
    tt_text_free(&names);
}

tutti_status tt_groups_open(tt_groups *groups, const tutti_trainer_options *options,
                            tt_sync_scope whole, tt_states *states, tt_notifier notifier) {
    const tutti_learner_options *learners = options->learners;
    size_t n_learners = options->n_learners;
    *groups = (tt_groups){0};
    if (whole.n_tensors == 0) return TT_FAIL(TUTTI_ERR_USAGE, "the network has no parameters");
    groups->items = TT_ARENA_NEW(&groups->arena, tt_group, n_learners);
    groups->members = TT_ARENA_NEW(&groups->arena, tt_membership, whole.n_tensors);
    groups->frozen = TT_ARENA_NEW(&groups->arena, bool, whole.model->graph->nodes.count);
    if (!groups->items || !groups->members || !groups->frozen) return TT_NO_MEMORY();
    groups->count = n_learners;
    TT_TRY(tt_error_at("the layers to freeze", tt_match(whole.model->graph, options->freeze,
                                                        options->n_freeze, groups->frozen)));
    for (const tt_tensor *t = whole.tensors; t < whole.tensors + whole.n_tensors; t++)
        groups->frozen[t->node] |= tt_graph_node(whole.model->graph, t->node)->rate_multiplier == 0;
    for (size_t i = 0; i < n_learners; i++)
        TT_TRY(claim_parameters(groups, whole, i, &learners[i]));
    for (size_t i = 0; i < n_learners; i++) {
        tt_sync_scope scope = whole;
        TT_TRY(narrow_scope(groups, &groups->items[i], &scope));
        TT_TRY(open_group(&groups->items[i], &learners[i], scope, states));
    }
    report_frozen(groups, whole.model, notifier);
    freeze_the_rest(groups, whole, notifier);
    return TUTTI_OK;
}

void tt_groups_close(tt_groups *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        tt_sync_close(groups->items[i].sync);
        tt_learner_close(&groups->items[i].learner);
    }
    tt_arena_free(&groups->arena);
}
