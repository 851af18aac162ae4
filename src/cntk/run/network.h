/* SimpleNetworkBuilder's networks, under CNTK's node names. */
#ifndef TUTTI_CNTK_RUN_NETWORK_H
#define TUTTI_CNTK_RUN_NETWORK_H

#include "cntk/plan/plan.h"

TT_MUST_USE tutti_status tt_cntk_build_network(const tt_cntk_network *network, tutti_graph *graph);

#endif
