/* The order of a run's figures: by step, and after one step by kind. A record that is given a place
 * which it has passed drops all from there on. That one rule serves a resume, a rollback and an
 * undone epoch. */
#ifndef TUTTI_REPORT_RECORD_PLACE_H
#define TUTTI_REPORT_RECORD_PLACE_H

#include <string.h>

#include "tutti/events.h"

typedef enum tt_stage { TT_PROGRESS, TT_EPOCH, TT_VALIDATION, TT_N_STAGES } tt_stage;
typedef uint64_t tt_run_place;

/* As JSON's events and TensorBoard's tags have it. */
static inline const char *tt_stage_name(tt_stage stage) {
    return stage == TT_PROGRESS ? "progress" : stage == TT_EPOCH ? "epoch" : "validation";
}

/* The stage that `name` starts with, up to any slash; TT_N_STAGES for none. */
static inline tt_stage tt_stage_named(const char *name) {
    size_t length = strcspn(name, "/");
    for (tt_stage stage = 0; stage < TT_N_STAGES; stage++) {
        const char *known = tt_stage_name(stage);
        if (strlen(known) == length && strncmp(name, known, length) == 0) return stage;
    }
    return TT_N_STAGES;
}

static inline tt_stage tt_stage_of(const tutti_event *figures) {
    if (figures->kind == TUTTI_EVENT_PROGRESS) return TT_PROGRESS;
    return figures->kind == TUTTI_EVENT_EPOCH ? TT_EPOCH : TT_VALIDATION;
}

static inline tt_run_place tt_place_at(uint64_t step, tt_stage stage) {
    return step * TT_N_STAGES + stage;
}

static inline tt_run_place tt_place_after(uint64_t step) {
    return tt_place_at(step + 1, TT_PROGRESS);
}

static inline uint64_t tt_step_at(tt_run_place place) {
    return place / TT_N_STAGES;
}

#endif
