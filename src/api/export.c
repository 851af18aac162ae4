#include "export/export.h"

#include "api/check.h"
#include "store/variable.h"

tutti_status tutti_model_export_onnx(tutti_model *model, const char *path,
                                     const tutti_onnx_options *options) {
    static const tutti_onnx_options defaults = {0};
    if (!options) options = &defaults;
    TT_REQUIRE(model && path && (options->nodes || !options->n_nodes));
    tt_model_refresh(model);
    return tt_export_onnx(model, path, options);
}
