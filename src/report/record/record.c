#include "report/record/record.h"

#include "report/record/events_file.h"
#include "report/record/points.h"
#include "report/record/tensorboard.h"

/* What takes the figures. The failure of one leaves the other going. */
typedef struct outlet {
    tutti_status (*go_to)(tutti_record *record, const tutti_event *about, tt_run_place place);
    tutti_status (*add)(tutti_record *record, const tutti_event *figures);
    bool is_on;
    tt_points points;
    tt_run_place next; /* past all that it holds */
} outlet;

enum { EVENTS, BOARD, N_OUTLETS };

struct tutti_record {
    tt_arena arena;
    tt_events_file events;
    tt_tensorboard board;
    outlet outlets[N_OUTLETS];
    bool has_begun;
    tt_failure failure; /* the first */
};

static tutti_status move_events(tutti_record *record, const tutti_event *about,
                                tt_run_place place) {
    return record->has_begun ? tt_events_file_rewind(&record->events, place)
                             : tt_events_file_begin(&record->events, about, place);
}

static tutti_status add_to_events(tutti_record *record, const tutti_event *figures) {
    return tt_events_file_add_figures(&record->events, figures);
}

static tutti_status move_board(tutti_record *record, const tutti_event *about, tt_run_place place) {
    (void)about;
    return tt_tensorboard_rewind(&record->board, place);
}

static tutti_status add_to_board(tutti_record *record, const tutti_event *figures) {
    return tt_tensorboard_add(&record->board, figures);
}

static void check(tutti_record *record, outlet *to, tutti_status status) {
    if (status == TUTTI_OK) return;
    to->is_on = false;
    if (record->failure.status == TUTTI_OK) tt_failure_capture(&record->failure, status);
}

/* Says that the next figures belong at that place or later. */
static void go_to(tutti_record *record, const tutti_event *about, tt_run_place place) {
    for (outlet *to = record->outlets; to < record->outlets + N_OUTLETS; to++) {
        if (!to->is_on || (record->has_begun && place >= to->next)) continue;
        to->next = place;
        check(record, to, to->go_to(record, about, place));
    }
    record->has_begun = true;
}

static void add(tutti_record *record, outlet *to, const tutti_event *figures) {
    if (!to->is_on || !figures) return;
    to->next = tt_place_at(figures->step, tt_stage_of(figures)) + 1;
    check(record, to, to->add(record, figures));
}

static void take_figures(tutti_record *record, const tutti_event *event) {
    bool is_tick = event->kind == TUTTI_EVENT_TICK;
    go_to(record, event, tt_place_at(event->step, is_tick ? TT_PROGRESS : tt_stage_of(event)));
    for (outlet *to = record->outlets; to < record->outlets + N_OUTLETS; to++) {
        if (event->kind != TUTTI_EVENT_VALIDATION)
            add(record, to, tt_points_follow(&to->points, event));
        if (!is_tick) add(record, to, event);
    }
}

/* Other passes tick too, and so do the trials of a search, but only training times its workers. */
void tt_record_hear(tutti_record *record, const tutti_event *event) {
    switch (event->kind) {
    case TUTTI_EVENT_TICK:
        if (event->n_worker_times) take_figures(record, event);
        return;
    case TUTTI_EVENT_EPOCH:
    case TUTTI_EVENT_VALIDATION:
        if (event->samples) take_figures(record, event);
        return;
    case TUTTI_EVENT_EPOCH_START: go_to(record, event, tt_place_after(event->step)); return;
    case TUTTI_EVENT_RESUME:
    case TUTTI_EVENT_DONE:
        if (record->has_begun) go_to(record, event, tt_place_after(event->step));
        break;
    default: break;
    }
    outlet *events = &record->outlets[EVENTS];
    if (events->is_on) check(record, events, tt_events_file_add(&record->events, event));
}

static bool is_given(const char *path) {
    return path && *path;
}

static tutti_status set_up(tutti_record *record, const tutti_record_options *options) {
    tt_arena *arena = &record->arena;
    tt_tensorboard *board = &record->board;
    if (is_given(options->model_path)) {
        TT_TRY(tt_events_file_init(&record->events, arena, options->model_path, options->config));
        board->model_path = tt_arena_string(arena, options->model_path);
        if (!board->model_path) return TT_NO_MEMORY();
        record->outlets[EVENTS] = (outlet){move_events, add_to_events, true};
    }
    if (!is_given(options->tensorboard_folder)) return TUTTI_OK;
    board->folder = tt_arena_string(arena, options->tensorboard_folder);
    record->outlets[BOARD] = (outlet){move_board, add_to_board, true, {options->tensorboard_every}};
    return board->folder ? TUTTI_OK : TT_NO_MEMORY();
}

static void destroy(tutti_record *record) {
    tt_events_file_close(&record->events);
    tt_tensorboard_close(&record->board);
    tt_arena_free(&record->arena);
    free(record);
}

tutti_status tt_record_open(const tutti_job_info *job, const tutti_record_options *options,
                            tutti_record **record) {
    tutti_record *made = calloc(1, sizeof *made);
    if (!made) return TT_NO_MEMORY();
    made->events.job = (tutti_job_info){.workers = job->workers, .n_hosts = job->n_hosts};
    tutti_status status = job->rank == 0 ? set_up(made, options) : TUTTI_OK;
    if (status == TUTTI_OK)
        *record = made;
    else
        destroy(made);
    return status;
}

tutti_status tt_record_close(tutti_record *record, tutti_status status) {
    tt_failure outcome;
    tt_failure_capture(&outcome, status);
    outlet *events = &record->outlets[EVENTS];
    if (events->is_on) check(record, events, tt_events_file_end(&record->events, &outcome));
    if (status == TUTTI_OK) outcome = record->failure;
    destroy(record);
    return tt_failure_raise(&outcome);
}
