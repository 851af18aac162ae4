#include "report/bar.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

enum { PART_SIZE = 80, NARROWEST_GAUGE = 10, WIDEST_GAUGE = 40 };
static const double REDRAW_S = 0.1;

bool tt_bar_follow(tt_bar *bar, const tutti_event *tick, double now) {
    const char *activity = tick->message ? tick->message : "";
    bool is_new = bar->drawn == 0 || tick->epoch != bar->epoch ||
                  tick->samples_done < bar->last_done ||
                  strncmp(activity, bar->activity, sizeof bar->activity - 1) != 0;
    if (is_new) {
        *bar = (tt_bar){.epoch = tick->epoch, .first_done = tick->samples_done, .began = now};
        snprintf(bar->activity, sizeof bar->activity, "%s", activity);
    }
    bar->last_done = tick->samples_done;
    if (!is_new && now - bar->drawn < REDRAW_S) return false;
    bar->drawn = now;
    return true;
}

static void word_time(char text[PART_SIZE], const char *before, double seconds, const char *after) {
    long whole = (long)ceil(fmin(seconds, 1e9));
    if (whole >= 3600)
        snprintf(text, PART_SIZE, "%s%ld:%02ld:%02ld%s", before, whole / 3600, whole / 60 % 60,
                 whole % 60, after);
    else
        snprintf(text, PART_SIZE, "%s%ld:%02ld%s", before, whole / 60, whole % 60, after);
}

typedef struct parts {
    char title[PART_SIZE], gauge[PART_SIZE], done[PART_SIZE], left[PART_SIZE];
    char all_left[PART_SIZE], speed[PART_SIZE];
} parts;

static double fraction_done(const tutti_event *tick) {
    return fmin(1, (double)tick->samples_done / (double)tick->samples_due);
}

static void word_pace(parts *p, const tt_bar *bar, const tutti_event *tick, double now) {
    if (now <= bar->began || tick->samples_done <= bar->first_done) return;
    double speed = (double)(tick->samples_done - bar->first_done) / (now - bar->began);
    snprintf(p->speed, PART_SIZE, "  %.0f samples/s", speed);
    if (!tick->samples_due) return;
    double pass = (double)tick->samples_due / speed, left = pass * (1 - fraction_done(tick));
    word_time(p->left, "  ", left, " left");
    if (tick->epoch && tick->epoch < tick->n_epochs && strcmp(bar->activity, "training") == 0)
        word_time(p->all_left, " (", left + pass * (tick->n_epochs - tick->epoch), " in all)");
}

static void word_position(parts *p, const tt_bar *bar, const tutti_event *tick) {
    if (tick->epoch)
        snprintf(p->title, PART_SIZE, "Epoch %" PRIu32 "/%" PRIu32 " %s", tick->epoch,
                 tick->n_epochs, bar->activity);
    else
        snprintf(p->title, PART_SIZE, "%s", bar->activity);
    if (tick->samples_due)
        snprintf(p->done, PART_SIZE, " %3d%%", (int)(100 * fraction_done(tick) + 1e-9));
    else
        snprintf(p->done, PART_SIZE, " %" PRIu64 " samples", tick->samples_done);
}

static void word_gauge(char gauge[PART_SIZE], size_t width, double fraction) {
    size_t full = (size_t)(fraction * (double)width);
    snprintf(gauge, PART_SIZE, " [%*s]", (int)width, "");
    memset(gauge + 2, '=', full);
}

static size_t length_of(const parts *p) {
    return strlen(p->title) + strlen(p->done) + strlen(p->left) + strlen(p->all_left) +
           strlen(p->speed);
}

void tt_bar_word(const tt_bar *bar, const tutti_event *tick, double now, int columns,
                 char text[TT_BAR_SIZE]) {
    parts p = {0};
    word_position(&p, bar, tick);
    word_pace(&p, bar, tick, now);
    size_t room = tt_min(columns > 0 ? (size_t)columns : 1, TT_BAR_SIZE) - 1, frame = strlen(" []");
    if (length_of(&p) + frame + NARROWEST_GAUGE > room) p.speed[0] = '\0';
    if (length_of(&p) > room) p.all_left[0] = '\0';
    if (length_of(&p) > room) p.title[0] = '\0';
    /* The gauge keeps to a quarter of the line if it can, so that it holds still. */
    if (tick->samples_due && length_of(&p) + frame + NARROWEST_GAUGE <= room) {
        size_t wanted = tt_min(WIDEST_GAUGE, tt_max(NARROWEST_GAUGE, room / 4));
        word_gauge(p.gauge, tt_min(wanted, room - length_of(&p) - frame), fraction_done(tick));
    }
    char whole[sizeof p];
    snprintf(whole, sizeof whole, "%s%s%s%s%s%s", p.title, p.gauge, p.done, p.left, p.all_left,
             p.speed);
    size_t length = tt_min(strlen(whole), room);
    memcpy(text, whole, length);
    text[length] = '\0';
}
