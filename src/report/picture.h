/* A network as a picture. */
#ifndef TUTTI_REPORT_PICTURE_H
#define TUTTI_REPORT_PICTURE_H

#include "base/text.h"
#include "tutti/report.h"

/* Appends one <svg> element, with a box for each layer. It is a whole file, and may also stand in
 * an HTML page any number of times: it has no ids and no scripts, and takes the page's text colour,
 * light or dark. */
TT_MUST_USE tutti_status tt_graph_to_svg(const tutti_graph *graph, tt_text *svg);

/* Appends every node and edge, in Graphviz's language. */
TT_MUST_USE tutti_status tt_graph_to_dot(const tutti_graph *graph, tt_text *dot);

/* As tutti_graph_plot. */
TT_MUST_USE tutti_status tt_graph_plot(const tutti_graph *graph, tutti_picture_format format,
                                       const char *path);

#endif
