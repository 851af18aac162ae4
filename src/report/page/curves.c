#include <math.h>

#include "report/markup.h"
#include "report/page/chart.h"
#include "report/page/sections.h"

enum { MOST_POINTS = 160, MOST_SPEEDS = 64 };

typedef enum quantity { LOSS, METRIC, RATE, SPEED, N_QUANTITIES } quantity;

static const tt_chart charts[] = {
    [LOSS] = {"Loss", "per sample", .tick = tt_as_round, tt_as_number, TT_FALLING},
    [METRIC] = {"Error", "by the metric", .tick = tt_as_round_percent, tt_as_error, TT_FRACTION},
    [RATE] = {"Learning rate", "per sample", .tick = tt_as_round, tt_as_amount, TT_FROM_ZERO},
    [SPEED] = {"Speed", "samples a second", .tick = tt_as_round, tt_as_amount, TT_FROM_ZERO},
};

static double value_of(tt_point point, quantity which) {
    const double values[] = {point.loss, point.metric, point.rate, point.samples / point.seconds};
    return values[which];
}

/* Runs can share an axis of epochs only if an epoch is about the same to all. */
static bool have_like_epochs(const tt_runs *runs) {
    double first = tt_series_last(&runs->list.items[0].series[TT_EPOCH]).samples;
    for (size_t i = 0; i < runs->list.count; i++) {
        double size = tt_series_last(&runs->list.items[i].series[TT_EPOCH]).samples;
        if (!(fabs(size - first) <= 0.1 * first)) return false;
    }
    return true;
}

static double in_epochs(const tt_run *run, double samples_seen) {
    const tt_series *epochs = &run->series[TT_EPOCH];
    size_t low = 0, high = epochs->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (epochs->items[middle].samples_seen < samples_seen)
            low = middle + 1;
        else
            high = middle;
    }
    const tt_point *near = &epochs->items[low];
    return near->epoch + (samples_seen - near->samples_seen) / near->samples;
}

typedef struct drawing {
    tt_arena *arena;
    bool by_epoch;
    quantity which;
    double most_samples; /* of any run */
    tt_chart chart;
} drawing;

static double x_of(const drawing *d, const tt_run *run, double samples_seen) {
    return d->by_epoch ? in_epochs(run, samples_seen) : samples_seen;
}

/* Points are merged by equal stretches of the chart, which also smooths them. */
static tutti_status add_curve(drawing *d, const tt_run *run, const tt_series *series,
                              tt_curve curve) {
    tt_xy *points = TT_ARENA_NEW(d->arena, tt_xy, MOST_POINTS + 2);
    if (!points) return TT_NO_MEMORY();
    double stretch = d->most_samples / (d->which == SPEED ? MOST_SPEEDS : MOST_POINTS);
    for (tt_range part = {0}; part.end < series->count && curve.n_points < MOST_POINTS + 2;) {
        part.begin = part.end++;
        double own = ceil(series->items[part.begin].samples_seen / stretch);
        while (part.end < series->count &&
               ceil(series->items[part.end].samples_seen / stretch) <= own)
            part.end++;
        tt_point merged = tt_series_merge(series, part);
        points[curve.n_points++] =
            (tt_xy){x_of(d, run, merged.samples_seen), value_of(merged, d->which)};
    }
    curve.points = points;
    return TT_PUSH(&d->chart.curves, curve);
}

static const tt_series *training_of(const tt_run *run) {
    return &run->series[run->series[TT_PROGRESS].count ? TT_PROGRESS : TT_EPOCH];
}

/* Alone, a run has a colour for training and one for validation. Among others it has one. */
static tutti_status add_run(drawing *d, const tt_runs *runs, size_t index) {
    const tt_run *run = &runs->list.items[index];
    const tt_series *validation = &run->series[TT_VALIDATION];
    bool is_alone = runs->list.count == 1;
    bool has_validation = validation->count && (d->which == LOSS || d->which == METRIC);
    d->chart.x_end =
        fmax(d->chart.x_end, x_of(d, run, tt_series_last(training_of(run)).samples_seen));
    TT_TRY(add_curve(d, run, training_of(run),
                     (tt_curve){is_alone ? "training" : run->name, index,
                                has_validation && !is_alone ? TT_FAINT_LINE : TT_PLAIN_LINE}));
    if (!has_validation) return TUTTI_OK;
    return add_curve(
        d, run, validation,
        (tt_curve){is_alone ? "validation" : run->name, is_alone ? 1 : index, TT_LINE_WITH_DOTS});
}

static tutti_status show_chart(tt_text *html, tt_runs *runs, quantity which) {
    drawing d = {&runs->arena, have_like_epochs(runs), which, .chart = charts[which]};
    for (size_t i = 0; i < runs->list.count; i++)
        d.most_samples =
            fmax(d.most_samples, tt_series_last(training_of(&runs->list.items[i])).samples_seen);
    d.chart.x_name = d.by_epoch ? "epochs" : "samples";
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; i < runs->list.count && status == TUTTI_OK; i++)
        status = add_run(&d, runs, i);
    if (status == TUTTI_OK) tt_chart_draw(html, &d.chart);
    free(d.chart.curves.items);
    return status;
}

static void show_legend(tt_text *html, const tt_runs *runs, bool has_validation) {
    bool is_alone = runs->list.count == 1;
    tt_text_format(html, "<ul class=\"legend\">");
    for (size_t i = 0; i < runs->list.count && !is_alone; i++) {
        tt_text_format(html, "<li><i class=\"swatch c%zu\"></i>", i % TT_N_COLOURS);
        tt_append_escaped(html, runs->list.items[i].name);
        tt_text_format(html, "</li>");
    }
    if (is_alone || has_validation)
        tt_text_format(html, "<li><i class=\"key %s\"></i>training</li>",
                       is_alone ? "c0" : "faint");
    if (has_validation)
        tt_text_format(html, "<li><i class=\"key dotted%s\"></i>validation</li>",
                       is_alone ? " c1" : "");
    tt_text_format(html, "</ul>");
}

tutti_status tt_show_curves(tt_text *html, tt_runs *runs) {
    bool has_points = false, has_validation = false;
    for (size_t i = 0; i < runs->list.count; i++) {
        has_points |= training_of(&runs->list.items[i])->count > 0;
        has_validation |= runs->list.items[i].series[TT_VALIDATION].count > 0;
    }
    if (!has_points) return TUTTI_OK;
    tt_text_format(html, "<section><div class=\"heading\"><h2>Curves</h2>");
    show_legend(html, runs, has_validation);
    tt_text_format(html, "</div>\n<div class=\"pair\">\n");
    for (quantity which = 0; which < N_QUANTITIES; which++)
        TT_TRY(show_chart(html, runs, which));
    tt_text_format(html, "</div></section>\n");
    return TUTTI_OK;
}
