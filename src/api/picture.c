#include "report/picture.h"

#include "api/check.h"

tutti_status tutti_graph_plot(const tutti_graph *graph, tutti_picture_format format,
                              const char *path) {
    TT_REQUIRE(graph && path && (unsigned)format <= TUTTI_PICTURE_DOT);
    return tt_graph_plot(graph, format, path);
}
