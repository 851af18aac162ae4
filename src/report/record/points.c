#include "report/record/points.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/array.h"

enum { POINTS_IN_VIEW = 200, LONGEST_GAP_S = 300 };

static size_t count_scores(const tutti_event *event) {
    return tt_min(event->n_scores, TT_MAX_SCORES);
}

static tt_score_sum sum_of(tutti_score score) {
    return (tt_score_sum){score.weight != 0 ? score.mean * score.weight : score.mean, score.weight};
}

/* Sums come back from their means with rounding, which must not make no errors a negative count. */
static double gain(double now, double before) {
    return fabs(now - before) < 4 * DBL_EPSILON * fabs(before) ? 0 : now - before;
}

static void set_base(tt_points *points, const tutti_event *event) {
    points->base = *event;
    memset(points->base_scores, 0, sizeof points->base_scores);
    for (size_t i = 0; i < count_scores(event); i++)
        points->base_scores[i] = sum_of(event->scores[i]);
}

static const tutti_event *make_point(tt_points *points, const tutti_event *event) {
    tutti_event *point = &points->point;
    *point = *event;
    point->kind = TUTTI_EVENT_PROGRESS;
    point->first_minibatch = points->base.last_minibatch + 1;
    point->samples -= points->base.samples;
    point->seconds -= points->base.seconds;
    point->data_wait_s -= points->base.data_wait_s;
    point->sync_wait_s -= points->base.sync_wait_s;
    point->scores = points->scores;
    point->n_scores = count_scores(event);
    for (size_t i = 0; i < point->n_scores; i++) {
        tt_score_sum all = sum_of(event->scores[i]), base = points->base_scores[i];
        tt_score_sum since = {gain(all.sum, base.sum), all.weight - base.weight};
        points->scores[i] = event->scores[i];
        points->scores[i].mean = tt_score_mean(since);
        points->scores[i].weight = since.weight;
    }
    set_base(points, event);
    return point;
}

static bool is_due(const tt_points *points, const tutti_event *tick) {
    if (points->every) return tick->step % points->every == 0;
    return tick->last_minibatch - points->base.last_minibatch >= tick->step / POINTS_IN_VIEW ||
           tick->seconds - points->base.seconds >= LONGEST_GAP_S;
}

/* An epoch's own rate is that of its start. */
static const tutti_event *follow_epoch(tt_points *points, const tutti_event *epoch) {
    if (epoch->step != points->step || epoch->last_minibatch <= points->base.last_minibatch)
        return NULL;
    tutti_event last = *epoch;
    last.learning_rate = points->rate;
    return make_point(points, &last);
}

/* A tick's figures are the whole epoch's, so the first after a resume can only serve as a base. */
const tutti_event *tt_points_follow(tt_points *points, const tutti_event *event) {
    if (event->kind == TUTTI_EVENT_EPOCH) return follow_epoch(points, event);
    bool follows =
        event->step == points->step + 1 && event->last_minibatch == points->minibatch + 1;
    points->step = event->step;
    points->minibatch = event->last_minibatch;
    points->rate = event->learning_rate;
    if (event->last_minibatch == 1) {
        set_base(points, &(tutti_event){0});
    } else if (!follows) {
        set_base(points, event);
        return NULL;
    }
    return is_due(points, event) ? make_point(points, event) : NULL;
}
