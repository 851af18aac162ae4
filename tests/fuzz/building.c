#include "cntk/language/source.h"
#include "cntk/run/network.h"
#include "fuzz.h"

tutti_status fuzz_network(const char *builder) {
    const char *arguments[] = {"configFile=/dev/null", "Given=2", builder};
    tt_document document = {0};
    tt_cntk_network network = {0};
    tutti_graph *graph = NULL;
    if (tt_document_load(&document, arguments, TT_COUNT(arguments)) == TUTTI_OK)
        tt_cntk_plan_network(&document.top, &network);
    tutti_status status = tt_document_status(&document);
    if (status == TUTTI_OK) status = tutti_graph_create(&graph);
    if (status == TUTTI_OK) status = tt_cntk_build_network(&network, graph);
    tutti_graph_destroy(graph);
    tt_document_free(&document);
    return status;
}
