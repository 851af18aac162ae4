/* A node's op and settings by name, for code that recognises the parts of a network. */
#ifndef TUTTI_GRAPH_QUERIES_H
#define TUTTI_GRAPH_QUERIES_H

#include <string.h>

#include "graph/op.h"

static inline bool tt_is_op(const tt_node *node, const char *name) {
    return strcmp(node->op->name, name) == 0;
}

/* NULL if the op has none of that name. */
static inline const tutti_setting *tt_setting_named(const tt_node *node, const char *name) {
    for (size_t i = 0; i < TT_MAX_SETTINGS && node->settings[i].name; i++)
        if (strcmp(node->settings[i].name, name) == 0) return &node->settings[i];
    return NULL;
}

/* 0 if the op has none of that name. */
static inline double tt_number_named(const tt_node *node, const char *name) {
    const tutti_setting *setting = tt_setting_named(node, name);
    return setting ? setting->values[0] : 0;
}

#endif
