/* What dotted names, such as "encoder.lstm.W", say about layers. Case is ignored. */
#ifndef TUTTI_GRAPH_NAMES_H
#define TUTTI_GRAPH_NAMES_H

#include "base/text.h"
#include "graph/graph.h"

/* Whether `name` is `scope`, or starts with it and a dot. */
bool tt_is_within(const char *name, const char *scope);
/* Whether the name is of the kind that a graph makes up, such as "plus_7". */
bool tt_has_made_up_name(const tt_node *node);

/* Sets `*layer` to the name of a node's layer, or to NULL for a node of none. That is "lstm" for
 * "lstm.W" and "lstm.forwards.W", and for "lstm" itself if there are such nodes. */
TT_MUST_USE tutti_status tt_layer_name(const tutti_graph *graph, const char *name, tt_arena *arena,
                                       const char **layer);
/* Where two layers would be "lstm1", Python calls the second "lstm1_2", with "lstm1.W_2". Returns
 * such an ending of the name, or else its end. */
const char *tt_clash_number(const tutti_graph *graph, const char *name);

/* As tutti_graph_match, for several patterns. */
TT_MUST_USE tutti_status tt_match(const tutti_graph *graph, const char *const *patterns,
                                  size_t n_patterns, bool *chosen);

/* Adds to a list for a message, which ends in "..." once it is long. */
void tt_list_name(tt_text *list, const char *name);
/* Lists and counts the stored nodes of a set, or all for NULL. With `by_layer`, a layer that lies
 * wholly in the set is named in their place. */
size_t tt_list_stored(const tutti_graph *graph, const bool *set, bool by_layer, tt_text *list);
uint64_t tt_count_parameters(const tutti_graph *graph, const bool *set);

#endif
