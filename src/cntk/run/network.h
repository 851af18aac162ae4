/* A builder's network as a graph. Those of SimpleNetworkBuilder get CNTK's node names. */
#ifndef TUTTI_CNTK_RUN_NETWORK_H
#define TUTTI_CNTK_RUN_NETWORK_H

#include "cntk/plan/plan.h"

/* A failure names the place in the config. */
TT_MUST_USE tutti_status tt_cntk_build_network(const tt_cntk_network *network, tutti_graph *graph);

/* Parts of a simple one. The second takes `*x` from the features to the logits. */
tutti_init tt_cntk_initial_weights(const tt_cntk_simple *network, size_t n_inputs);
TT_MUST_USE tutti_status tt_cntk_add_recurrent_layers(const tt_cntk_simple *network,
                                                      tutti_graph *graph, tutti_node *x);

#endif
