/* Line charts that fit any width without a script: places are percentages, so lines stretch while
 * text and dots keep their size. */
#ifndef TUTTI_REPORT_PAGE_CHART_H
#define TUTTI_REPORT_PAGE_CHART_H

#include "base/array.h"
#include "base/text.h"
#include "report/page/units.h"

typedef struct tt_xy {
    double x, y; /* a line has a gap where either is not finite */
} tt_xy;

typedef enum tt_stroke { TT_PLAIN_LINE, TT_FAINT_LINE, TT_LINE_WITH_DOTS } tt_stroke;

typedef struct tt_curve {
    const char *name;
    size_t colour;
    tt_stroke stroke;
    const tt_xy *points;
    size_t n_points;
} tt_curve;

/* The last two turn logarithmic where a linear scale would hide most points. */
typedef enum tt_scaling { TT_FRACTION, TT_FROM_ZERO, TT_FALLING } tt_scaling;

typedef struct tt_chart {
    const char *title, *unit_name, *x_name;
    tt_unit *tick, *value;
    tt_scaling scaling;
    double x_end; /* it starts at 0 */
    TT_ARRAY(tt_curve) curves;
} tt_chart;

/* The style sheet has so many classes, c0 and on. */
enum { TT_N_COLOURS = 8 };

/* Appends a <figure>; or nothing, if no point is finite. */
void tt_chart_draw(tt_text *html, const tt_chart *chart);

#endif
