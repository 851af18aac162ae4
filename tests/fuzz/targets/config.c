/* The config language, its plan, and the networks that it describes. */
#include "cntk/language/source.h"
#include "cntk/run/network.h"
#include "fuzz.h"

static tutti_status build_networks(const tt_cntk_plan *plan) {
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < plan->n_commands && status == TUTTI_OK; i++) {
        const tt_cntk_command *command = &plan->commands[i];
        if (command->action != TT_ACTION_TRAIN || command->train.original.path) continue;
        tutti_graph *graph = NULL;
        status = tutti_graph_create(&graph);
        if (status == TUTTI_OK) status = tt_cntk_build_network(&command->train.network, graph);
        tutti_graph_destroy(graph);
    }
    return status;
}

tutti_status fuzz_run(void) {
    const char *arguments[] = {"configFile=a.cntk", "Given=2"};
    tutti_job_info job = {.workers = fuzz_file("parallel").bytes ? 3 : 1, .cores = 4, .threads = 2};
    tt_document document = {0};
    tt_cntk_plan plan = {0};
    if (tt_document_load(&document, arguments, TT_COUNT(arguments)) == TUTTI_OK)
        tt_cntk_plan_all(&document, &job, &plan);
    tutti_status status = tt_document_status(&document);
    if (status == TUTTI_OK) status = build_networks(&plan);
    tt_document_free(&document);
    return status;
}
