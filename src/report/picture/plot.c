#include "base/file.h"
#include "report/picture.h"

tutti_status tt_graph_plot(const tutti_graph *graph, tutti_picture_format format,
                           const char *path) {
    tt_text text = {0};
    tt_output output;
    tutti_status status =
        format == TUTTI_PICTURE_DOT ? tt_graph_to_dot(graph, &text) : tt_graph_to_svg(graph, &text);
    if (status == TUTTI_OK) status = tt_output_open(&output, path);
    if (status == TUTTI_OK) {
        tt_output_write(&output, text.bytes, text.length);
        status = tt_output_finish(&output, TUTTI_OK);
    }
    tt_text_free(&text);
    return status;
}
