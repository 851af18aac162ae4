#include <math.h>

#include "report/page/run.h"

static const tt_point nothing = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

tt_point tt_series_last(const tt_series *series) {
    return series->count ? series->items[series->count - 1] : nothing;
}

tt_point tt_series_best(const tt_series *series, bool by_metric) {
    tt_point best = nothing;
    double lowest = INFINITY;
    for (size_t i = 0; i < series->count; i++) {
        double value = by_metric ? series->items[i].metric : series->items[i].loss;
        if (!(value <= lowest)) continue;
        lowest = value;
        best = series->items[i];
    }
    return best;
}

tt_point tt_series_merge(const tt_series *series, tt_range range) {
    if (range.begin >= range.end) return nothing;
    tt_point all = series->items[range.end - 1];
    all.samples = all.seconds = all.loss = all.metric = 0;
    for (size_t i = range.begin; i < range.end; i++) {
        const tt_point *point = &series->items[i];
        all.samples += point->samples;
        all.seconds += point->seconds;
        all.loss += point->loss * point->samples;
        all.metric += point->metric * point->samples;
    }
    all.loss /= all.samples;
    all.metric /= all.samples;
    return all;
}

tt_point tt_run_training(const tt_run *run) {
    const tt_series *progress = &run->series[TT_PROGRESS];
    if (run->series[TT_EPOCH].count) return tt_series_last(&run->series[TT_EPOCH]);
    return tt_series_merge(progress, (tt_range){progress->count * 9 / 10, progress->count});
}

tt_point tt_run_total(const tt_run *run) {
    const tt_series *epochs = &run->series[TT_EPOCH], *progress = &run->series[TT_PROGRESS];
    tt_point ended = tt_series_merge(epochs, (tt_range){0, epochs->count});
    size_t first = progress->count;
    while (first > 0 && !(progress->items[first - 1].step <= ended.step))
        first--;
    if (first == progress->count) return ended;
    tt_point total = tt_series_merge(progress, (tt_range){first, progress->count});
    total.samples += epochs->count ? ended.samples : 0;
    total.seconds += epochs->count ? ended.seconds : 0;
    return total;
}
