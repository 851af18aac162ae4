#include "report/record/events_file.h"

#include <errno.h>
#include <math.h>

#include "base/file.h"
#include "report/event_json.h"

enum { MOST_REMARKS = 1000 };

static tutti_status name_file(tt_kept_name *name, tt_arena *arena, const char *model_path,
                              const char *suffix) {
    name->final = tt_arena_format(arena, "%s%s", model_path, suffix);
    name->waiting = tt_arena_format(arena, "%s%s" TT_WAITING_SUFFIX, model_path, suffix);
    return name->final && name->waiting ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_events_file_init(tt_events_file *file, tt_arena *arena, const char *model_path,
                                 const char *config) {
    file->config = config ? tt_arena_string(arena, config) : NULL;
    if (config && !file->config) return TT_NO_MEMORY();
    TT_TRY(name_file(&file->events_name, arena, model_path, TT_EVENTS_SUFFIX));
    return name_file(&file->config_name, arena, model_path, TT_CONFIG_SUFFIX);
}

/* Takes both. */
static json_t *with(json_t *line, json_t *more) {
    bool is_whole = json_object_update_new(line, more) == 0;
    if (!is_whole) json_decref(line);
    return is_whole ? line : NULL;
}

typedef struct earlier_run {
    bool has_work, is_done;
} earlier_run;

static tutti_status note_line(const char *kind, const json_t *line, void *user) {
    (void)line;
    earlier_run *run = user;
    run->has_work |= strcmp(kind, "epoch") == 0 || strcmp(kind, "checkpoint") == 0;
    run->is_done = strcmp(kind, "done") == 0;
    return TUTTI_OK;
}

static earlier_run look_back(const tt_events_file *file) {
    earlier_run run = {0};
    bool is_read = tt_journal_read(file->events_name.final, note_line, &run, NULL) == TUTTI_OK;
    return is_read ? run : (earlier_run){0};
}

static tutti_status write_config(const tt_events_file *file) {
    if (!file->config) return TUTTI_OK;
    tt_output output;
    tt_kept_name name = file->config_name;
    TT_TRY(tt_output_open_own(&output, file->is_waiting ? name.waiting : name.final));
    tt_output_write(&output, file->config, strlen(file->config));
    return tt_output_finish(&output, TUTTI_OK);
}

static void discard_waiting(const tt_events_file *file) {
    remove(file->events_name.waiting);
    remove(file->config_name.waiting);
}

static tutti_status add_start(tt_events_file *file, const tutti_event *about) {
    tutti_event start = *about;
    start.kind = TUTTI_EVENT_START;
    json_t *more = json_pack("{s:I, s:I, s:s}", "hosts", (json_int_t)file->job.n_hosts, "epochs",
                             (json_int_t)about->n_epochs, "version", TUTTI_VERSION);
    return tt_journal_add(&file->journal, with(tt_event_json(&file->job, &start), more));
}

tutti_status tt_events_file_begin(tt_events_file *file, const tutti_event *about,
                                  tt_run_place place) {
    bool is_fresh = place == tt_place_after(0);
    file->is_waiting = is_fresh && !file->has_saved && look_back(file).has_work;
    if (!file->is_waiting) discard_waiting(file);
    tt_kept_name name = file->events_name;
    TT_TRY(tt_journal_open(&file->journal, file->is_waiting ? name.waiting : name.final));
    TT_TRY(is_fresh ? tt_journal_clear(&file->journal) : tt_journal_rewind(&file->journal, place));
    TT_TRY(write_config(file));
    TT_TRY(add_start(file, about));
    return file->resumed ? tt_journal_add(&file->journal, json_incref(file->resumed)) : TUTTI_OK;
}

tutti_status tt_events_file_rewind(tt_events_file *file, tt_run_place place) {
    file->timed_step = 0;
    return tt_journal_rewind(&file->journal, place);
}

static tutti_status move_in(tt_kept_name name) {
    return rename(name.waiting, name.final) == 0 ? TUTTI_OK : tt_cannot_write(name.final, errno);
}

static tutti_status replace_older_run(tt_events_file *file) {
    if (!file->is_waiting) return TUTTI_OK;
    TT_TRY(move_in(file->events_name));
    file->journal.path = file->events_name.final;
    file->is_waiting = false;
    if (file->config) return move_in(file->config_name);
    remove(file->config_name.final);
    return TUTTI_OK;
}

static double to_microseconds(double seconds) {
    return isfinite(seconds) ? round(seconds * 1e6) / 1e6 : 0;
}

static json_t *times_of(const tutti_event *event) {
    json_t *times = json_array();
    for (size_t i = 0; i < event->n_worker_times; i++) {
        tutti_worker_time time = event->worker_times[i];
        json_array_append_new(times, json_pack("[f, f, f]", to_microseconds(time.compute_s),
                                               to_microseconds(time.data_wait_s),
                                               to_microseconds(time.sync_wait_s)));
    }
    return json_pack("{s:o}", "worker_times", times);
}

/* Within an epoch the times wait until every worker has had its turn, which keeps the file of a
 * large job small too. */
static bool are_times_due(const tt_events_file *file, const tutti_event *event) {
    size_t workers = event->n_worker_times;
    if (workers == 0 || event->kind == TUTTI_EVENT_EPOCH) return workers > 0;
    return event->last_minibatch >= workers && event->step >= file->timed_step + workers;
}

tutti_status tt_events_file_add_figures(tt_events_file *file, const tutti_event *event) {
    json_t *line =
        with(tt_event_json(&file->job, event), json_pack("{s:I}", "step", (json_int_t)event->step));
    if (event->kind != TUTTI_EVENT_VALIDATION)
        line = with(line, json_pack("{s:I, s:o}", "samples_seen", (json_int_t)event->samples_seen,
                                    "learning_rate", tt_json_number(event->learning_rate)));
    if (are_times_due(file, event)) {
        line = with(line, times_of(event));
        file->timed_step = event->step;
    }
    file->has_news = true;
    file->is_done = false;
    TT_TRY(tt_journal_add(&file->journal, line));
    return event->kind == TUTTI_EVENT_EPOCH ? replace_older_run(file) : TUTTI_OK;
}

static tutti_status add_message(tt_events_file *file, const char *kind, const char *message) {
    return tt_journal_add(&file->journal,
                          json_pack("{s:s, s:o}", "event", kind, "message", tt_json_text(message)));
}

static tutti_status add_as_it_is(tt_events_file *file, const tutti_event *event) {
    return tt_journal_add(&file->journal, tt_event_json(&file->job, event));
}

/* A run that was killed as it saved its last model is finished by one that trains no step. */
static tutti_status finish_earlier_run(tt_events_file *file, const tutti_event *done) {
    earlier_run run = look_back(file);
    if (!run.has_work || run.is_done) return TUTTI_OK;
    TT_TRY(tt_journal_open(&file->journal, file->events_name.final));
    TT_TRY(tt_journal_rewind(&file->journal, UINT64_MAX));
    TT_TRY(add_as_it_is(file, done));
    tt_journal_close(&file->journal);
    return TUTTI_OK;
}

static tutti_status hear_early(tt_events_file *file, const tutti_event *event) {
    if (event->kind == TUTTI_EVENT_DONE) return finish_earlier_run(file, event);
    file->has_saved |= event->kind == TUTTI_EVENT_CHECKPOINT || event->kind == TUTTI_EVENT_RESUME;
    if (event->kind != TUTTI_EVENT_RESUME) return TUTTI_OK;
    json_decref(file->resumed);
    file->resumed = tt_event_json(&file->job, event);
    return TUTTI_OK;
}

tutti_status tt_events_file_add(tt_events_file *file, const tutti_event *event) {
    if (!file->journal.stream) return hear_early(file, event);
    switch (event->kind) {
    case TUTTI_EVENT_NOTE:
    case TUTTI_EVENT_WARNING:
        if (file->n_remarks++ >= MOST_REMARKS) return TUTTI_OK;
        return add_message(file, event->kind == TUTTI_EVENT_NOTE ? "note" : "warning",
                           event->message);
    case TUTTI_EVENT_CHECKPOINT:
        TT_TRY(replace_older_run(file));
        if (!file->has_news) return TUTTI_OK;
        file->has_news = false;
        return add_as_it_is(file, event);
    case TUTTI_EVENT_DONE: file->is_done = true; return add_as_it_is(file, event);
    case TUTTI_EVENT_EVAL:
    case TUTTI_EVENT_RESUME: return add_as_it_is(file, event);
    default: return TUTTI_OK;
    }
}

tutti_status tt_events_file_end(tt_events_file *file, const tt_failure *outcome) {
    if (!file->journal.stream) return TUTTI_OK;
    if (outcome->status == TUTTI_OK) {
        TT_TRY(replace_older_run(file));
        return file->is_done ? TUTTI_OK : add_as_it_is(file, &(tutti_event){TUTTI_EVENT_DONE});
    }
    if (outcome->status == TUTTI_STOPPED) return add_message(file, "stopped", outcome->message);
    return add_message(file, outcome->status == TUTTI_ERR_DIVERGED ? "diverged" : "failed",
                       outcome->message);
}

void tt_events_file_close(tt_events_file *file) {
    if (file->is_waiting && file->journal.stream) discard_waiting(file);
    tt_journal_close(&file->journal);
    json_decref(file->resumed);
}
