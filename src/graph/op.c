#include "graph/op.h"

#include <math.h>
#include <string.h>

#include "base/spelling.h"

/* One for each file of ops/, and each ends with a row of zeros. */
extern const tt_op tt_source_ops[], tt_product_ops[], tt_arithmetic_ops[], tt_activation_ops[],
    tt_reduction_ops[], tt_shape_ops[], tt_normalization_ops[], tt_time_ops[], tt_cell_ops[],
    tt_attention_ops[], tt_score_ops[], tt_sequence_score_ops[];

static const tt_op *const families[] = {
    tt_source_ops,    tt_product_ops,   tt_arithmetic_ops,    tt_activation_ops,
    tt_reduction_ops, tt_shape_ops,     tt_normalization_ops, tt_time_ops,
    tt_cell_ops,      tt_attention_ops, tt_score_ops,         tt_sequence_score_ops};

const tt_op *tt_op_at(size_t index) {
    for (size_t i = 0; i < TT_COUNT(families); i++)
        for (const tt_op *op = families[i]; op->name; op++)
            if (index-- == 0) return op;
    return NULL;
}

tutti_status tt_op_find(const char *name, const tt_op **op) {
    for (size_t i = 0; (*op = tt_op_at(i)) != NULL; i++)
        if (strcmp((*op)->name, name) == 0) return TUTTI_OK;
    *op = tt_find_supplied_op(name);
    if (*op) return TUTTI_OK;
    tt_suggestion suggestion = {.word = name};
    for (size_t i = 0; tt_op_at(i); i++)
        tt_suggestion_offer(&suggestion, tt_op_at(i)->name);
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "there is no op '%s'; the nearest is '%s'. A custom op must be registered first",
                   name, suggestion.nearest);
}

static tutti_status find_rule(const tt_op *op, const char *name, size_t *index) {
    tt_suggestion suggestion = {.word = name};
    for (*index = 0; *index < TT_MAX_SETTINGS && op->settings[*index].name; ++*index) {
        if (strcmp(op->settings[*index].name, name) == 0) return TUTTI_OK;
        tt_suggestion_offer(&suggestion, op->settings[*index].name);
    }
    if (!suggestion.nearest)
        return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' takes no settings, but got '%s'", op->name,
                       name);
    return TT_FAIL(TUTTI_ERR_USAGE, "the op '%s' has no setting '%s'; the nearest is '%s'",
                   op->name, name, suggestion.nearest);
}

static tutti_status check_values(const tt_op *op, const tt_setting_rule *rule,
                                 const tutti_setting *given) {
    size_t most = rule->kind == TT_WHOLE_LIST ? TUTTI_MAX_RANK : 1;
    if (given->count < 1 || given->count > most)
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' of the op '%s' has %zu values, but takes %s",
                       rule->name, op->name, given->count, most > 1 ? "from one to five" : "one");
    for (const double *value = given->values; value < given->values + given->count; value++)
        if (!(*value >= rule->least && *value <= rule->most) ||
            (rule->kind != TT_REAL && *value != floor(*value)))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "'%s' of the op '%s' is %.9g, but must be a %snumber from %.9g to %.9g",
                           rule->name, op->name, *value, rule->kind == TT_REAL ? "" : "whole ",
                           rule->least, rule->most);
    return TUTTI_OK;
}

tutti_status tt_take_settings(tt_node *node, tt_settings settings) {
    const tt_setting_rule *rules = node->op->settings;
    for (size_t i = 0; i < TT_MAX_SETTINGS && rules[i].name; i++)
        node->settings[i] =
            (tutti_setting){rules[i].name, rules[i].kind != TT_WHOLE_LIST, {rules[i].fallback}};
    for (size_t i = 0, index = 0; i < settings.count; i++) {
        const tutti_setting *given = &settings.items[i];
        TT_TRY(find_rule(node->op, given->name ? given->name : "", &index));
        TT_TRY(check_values(node->op, &rules[index], given));
        node->settings[index] = *given;
        node->settings[index].name = rules[index].name;
    }
    return TUTTI_OK;
}

void tt_refuse(tt_emitter *e, const tt_site *site, const char *why) {
    if (e->status == TUTTI_OK) e->status = tt_node_fails(site->node, "%s", why);
}

void tt_need_whole_sequences(tt_emitter *e, const tt_site *site) {
    if (e->mode.streamed)
        tt_refuse(e, site, "it needs later frames, so it cannot be streamed");
    else if (e->mode.truncated)
        tt_refuse(e, site, "it needs whole sequences, so the training cannot be truncated");
}
