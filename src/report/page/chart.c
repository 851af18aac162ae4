#include "report/page/chart.h"

#include <math.h>

#include "report/markup.h"

enum { MOST_TICKS = 12, MOST_DOTS = 40 };
/* The share of a step by which rounding may take a value past a tick. */
static const double slack = 1e-9;

typedef struct axis {
    double low, high; /* their logarithms, if `is_log` */
    bool is_log, is_cut;
    double ticks[MOST_TICKS];
    size_t n_ticks;
} axis;

static bool is_shown(tt_xy point) {
    return isfinite(point.x) && isfinite(point.y);
}

/* 1, 2 or 5 times a power of ten, which cuts the span into at most about six parts. */
static double round_step(double span) {
    double rough = span / 6, power = pow(10, floor(log10(rough)));
    return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

static void add_tick(axis *a, double value) {
    if (a->n_ticks < MOST_TICKS) a->ticks[a->n_ticks++] = value + 0.0; /* never -0 */
}

static axis linear_axis(double low, double high, double step) {
    axis a = {low, high};
    double first = ceil(low / step - slack);
    for (int i = 0; i < MOST_TICKS && (first + i) * step <= high + slack * step; i++)
        add_tick(&a, (first + i) * step);
    return a;
}

/* The fewer the decades, the more ticks each gets. */
static axis log_axis(double low, double high) {
    static const char *const multiples[] = {"1235", "125", "13", "1"};
    axis a = {log10(low) - 0.06, log10(high) + 0.06, true};
    double decades = a.high - a.low;
    int stride = (int)decades / 6 + 1;
    for (int power = (int)floor(a.low); power <= a.high; power += stride) {
        const char *digit = multiples[(decades > 1.3) + (decades > 2.2) + (decades > 3.2)];
        for (; *digit; digit++) {
            double tick = (*digit - '0') * pow(10, power);
            if (log10(tick) >= a.low && log10(tick) <= a.high) add_tick(&a, tick);
        }
    }
    return a;
}

typedef struct spread {
    double low, high, mean;
    double highest_start; /* of any curve */
} spread;

static spread spread_of(const tt_chart *chart) {
    spread s = {INFINITY, -INFINITY, 0, -INFINITY};
    double count = 0;
    for (size_t i = 0; i < chart->curves.count; i++) {
        const tt_curve *curve = &chart->curves.items[i];
        if (curve->n_points) s.highest_start = fmax(s.highest_start, curve->points[0].y);
        for (size_t j = 0; j < curve->n_points; j++) {
            if (!is_shown(curve->points[j])) continue;
            s.low = fmin(s.low, curve->points[j].y);
            s.high = fmax(s.high, curve->points[j].y);
            s.mean += (curve->points[j].y - s.mean) / ++count;
        }
    }
    return s;
}

static axis rounded_axis(double low, double high) {
    double size = fmax(fabs(low), fabs(high));
    if (size < 1e-100) high = low + 1;
    if (high - low < 0.01 * size) {
        low -= 0.01 * size;
        high += 0.01 * size;
    }
    double step = round_step(1.15 * (high - low));
    return linear_axis(step * floor(low / step + slack), step * ceil(high / step - slack), step);
}

/* Has no ticks if there is nothing to show. A loss that explodes must not flatten all else. */
static axis y_axis(const tt_chart *chart) {
    enum { WIDE = 5, EXPLODED = 30, PEAKED = 20 };
    spread s = spread_of(chart);
    if (!isfinite(s.high - s.low)) return (axis){0};
    if (chart->scaling == TT_FRACTION) {
        bool is_cut =
            s.high > 1 + slack && s.mean < 0.8; /* by the insertions of an untrained model */
        axis a = rounded_axis(s.low, is_cut ? 1 : s.high);
        a.is_cut = is_cut;
        return a;
    }
    if (chart->scaling == TT_FROM_ZERO)
        return s.low > 0 && s.high > PEAKED * s.mean ? log_axis(s.low, s.high)
                                                     : rounded_axis(fmin(0, s.low), s.high);
    bool is_cut = s.highest_start > 0 && s.high > EXPLODED * s.highest_start;
    double high = is_cut ? 3 * s.highest_start : s.high;
    axis a = s.low > 0 && high > WIDE * s.low ? log_axis(s.low, high) : rounded_axis(s.low, high);
    a.is_cut = is_cut;
    return a;
}

/* Epochs and samples are whole numbers. */
static axis x_axis(const tt_chart *chart) {
    double end = chart->x_end >= 1 && isfinite(chart->x_end) ? chart->x_end : 1;
    return linear_axis(0, end, fmax(1, round_step(end)));
}

static double percent(const axis *a, double value) {
    double share = ((a->is_log ? log10(value) : value) - a->low) / (a->high - a->low);
    return 100 * fmin(1, fmax(0, share));
}

static void draw_grid(tt_text *html, const tt_chart *chart, const axis *x, const axis *y) {
    for (size_t i = 0; i < y->n_ticks; i++) {
        double at = 100 - percent(y, y->ticks[i]);
        tt_text_format(html,
                       "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                       "<text class=\"y\" x=\"-8\" y=\"%.2f%%\" dy=\"4\">%s</text>",
                       at, at, at, chart->tick(y->ticks[i]).text);
    }
    tt_text_format(html, "<line class=\"base\" x2=\"100%%\" y1=\"100%%\" y2=\"100%%\"/>");
    for (size_t i = 0; i < x->n_ticks; i++)
        tt_text_format(html, "<text class=\"x\" x=\"%.2f%%\" y=\"100%%\" dy=\"18\">%s</text>",
                       percent(x, x->ticks[i]), tt_as_round(x->ticks[i]).text);
    tt_text_format(html, "<text class=\"x\" x=\"50%%\" y=\"100%%\" dy=\"34\">%s</text>\n",
                   chart->x_name);
}

/* A point between two gaps still shows, as the round end of a line without length. */
static void draw_line(tt_text *html, const tt_curve *curve, const axis *x, const axis *y) {
    tt_text_format(html, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\"><path d=\"");
    for (size_t i = 0; i < curve->n_points; i++) {
        tt_xy point = curve->points[i];
        if (!is_shown(point)) continue;
        bool starts = i == 0 || !is_shown(curve->points[i - 1]);
        tt_text_format(html, starts ? "M%.2f %.2fh0" : "L%.2f %.2f", percent(x, point.x),
                       100 - percent(y, point.y));
    }
    tt_text_format(html, "\"/></svg>");
}

static void draw_dots(tt_text *html, const tt_chart *chart, const tt_curve *curve, const axis *x,
                      const axis *y) {
    for (size_t i = 0; i < curve->n_points; i++) {
        tt_xy point = curve->points[i];
        if (!is_shown(point)) continue;
        tt_text_format(html, "<circle cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"3.5\"><title>",
                       percent(x, point.x), 100 - percent(y, point.y));
        tt_append_escaped(html, curve->name);
        tt_text_format(html, ": %s (%s: %s)</title></circle>", chart->value(point.y).text,
                       chart->x_name, tt_as_round(point.x).text);
    }
}

static void draw_curve(tt_text *html, const tt_chart *chart, const tt_curve *curve, const axis *x,
                       const axis *y) {
    static const char *const strokes[] = {"plain", "faint", "dotted"};
    tt_text_format(html, "<g class=\"curve %s c%zu\"><title>", strokes[curve->stroke],
                   curve->colour % TT_N_COLOURS);
    tt_append_escaped(html, curve->name);
    tt_text_format(html, "</title>");
    draw_line(html, curve, x, y);
    if (curve->n_points <= (curve->stroke == TT_LINE_WITH_DOTS ? MOST_DOTS : 1))
        draw_dots(html, chart, curve, x, y);
    tt_text_format(html, "</g>\n");
}

void tt_chart_draw(tt_text *html, const tt_chart *chart) {
    axis x = x_axis(chart), y = y_axis(chart);
    if (y.n_ticks == 0) return;
    tt_text_format(html,
                   "<figure class=\"card chart\"><figcaption><b>%s</b> <span>%s%s%s</span>"
                   "</figcaption>\n<div><svg role=\"img\" aria-label=\"%s over %s\">",
                   chart->title, chart->unit_name, y.is_log ? ", logarithmic" : "",
                   y.is_cut ? ", cut off" : "", chart->title, chart->x_name);
    draw_grid(html, chart, &x, &y);
    for (size_t i = 0; i < chart->curves.count; i++)
        if (chart->curves.items[i].n_points)
            draw_curve(html, chart, &chart->curves.items[i], &x, &y);
    tt_text_format(html, "</svg></div></figure>\n");
}
