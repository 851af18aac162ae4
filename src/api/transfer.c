#include "store/transfer/transfer.h"

#include "api/check.h"
#include "graph/names.h"
#include "store/variable.h"

tutti_status tutti_graph_match(const tutti_graph *graph, const char *pattern, bool *chosen) {
    TT_REQUIRE(graph && pattern);
    return tt_match(graph, &pattern, 1, chosen);
}

tutti_status tutti_model_load_layers(tutti_model *model, const char *path,
                                     const tutti_load_options *options) {
    static const tutti_load_options defaults = {0};
    if (!options) options = &defaults;
    TT_REQUIRE(model && path && tt_are_texts(options->load, options->n_load) &&
               tt_are_texts(options->replace, options->n_replace));
    for (size_t i = 0; i < options->n_rename; i++)
        TT_REQUIRE(options->rename && options->rename[i].from && options->rename[i].to);
    tt_model_refresh(model);
    return tt_load_layers(model, path, options);
}

tutti_status tutti_model_export_safetensors(const tutti_model *model, const char *path,
                                            tutti_listener listener, void *user) {
    TT_REQUIRE(model && path);
    tt_model_refresh((tutti_model *)model);
    return tt_export_safetensors((tutti_model *)model, path, (tt_notifier){listener, user});
}

tutti_status tutti_average_models(const tutti_average_options *options, const char *path) {
    TT_REQUIRE(options && path && options->n_paths &&
               tt_are_texts(options->paths, options->n_paths));
    TT_REQUIRE(options->n_paths == 1 || !options->last);
    return tt_average_models(options, path);
}
