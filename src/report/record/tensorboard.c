#include "report/record/tensorboard.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <tensorboard.pb-c.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "data/hash.h"
#include "report/event_json.h"
#include "report/record/tfrecord.h"
#include "report/wording.h"
#include "train/totals.h"

#define PREFIX "events.out.tfevents."

enum { SESSION_START = 1, MOST_SCALARS = TT_MAX_SCORES + 6, MARK_SIZE = 32 };

static tutti_status write_event(tt_tensorboard *board, TtBoard__Event event, uint64_t step) {
    event.has_wall_time = event.has_step = true;
    event.wall_time = tt_wall_time();
    event.step = (int64_t)step;
    TT_TRY(TT_RESERVE(&board->record, tt_board__event__get_packed_size(&event)));
    size_t size = tt_board__event__pack(&event, (uint8_t *)board->record.items);
    tt_tfrecord_write(board->stream, board->record.items, size);
    return TUTTI_OK;
}

static tutti_status flush(const tt_tensorboard *board) {
    if (fflush(board->stream) == 0 && !ferror(board->stream)) return TUTTI_OK;
    return tt_cannot_write(tt_text_string(&board->path), errno);
}

typedef struct scalars {
    tt_arena tags;
    const char *stage;
    TtBoard__Scalar items[MOST_SCALARS], *pointers[MOST_SCALARS];
    size_t count;
} scalars;

/* Readers refuse a whole event for one tag that is not UTF-8. */
static void add_scalar(scalars *to, const char *group, const char *name, double value) {
    json_t *clean = tt_json_text(name);
    char *tag = json_is_string(clean) ? tt_arena_format(&to->tags, "%s/%s%s", to->stage, group,
                                                        json_string_value(clean))
                                      : NULL;
    json_decref(clean);
    if (!tag || to->count == MOST_SCALARS) return;
    TtBoard__Scalar *scalar = to->pointers[to->count] = &to->items[to->count];
    tt_board__scalar__init(scalar);
    scalar->tag = tag;
    scalar->has_value = true;
    scalar->value = (float)value;
    to->count++;
}

static void collect(scalars *to, const tutti_event *event) {
    const tutti_score *loss = tt_first_score(event, true), *metric = tt_first_score(event, false);
    if (loss) add_scalar(to, "", "loss", loss->mean);
    if (metric) add_scalar(to, "", "metric", metric->mean);
    if (event->kind != TUTTI_EVENT_VALIDATION && event->seconds > 0) {
        add_scalar(to, "", "learning_rate", event->learning_rate);
        add_scalar(to, "", "samples_per_s", tt_samples_per_second(event));
        add_scalar(to, "", "data_wait_share", event->data_wait_s / event->seconds);
        add_scalar(to, "", "sync_wait_share", event->sync_wait_s / event->seconds);
    }
    for (size_t i = 0; i < event->n_scores; i++) {
        const tutti_score *score = &event->scores[i];
        if (score != loss && score != metric) add_scalar(to, "scores/", score->name, score->mean);
    }
}

tutti_status tt_tensorboard_add(tt_tensorboard *board, const tutti_event *event) {
    scalars found = {.stage = tt_stage_name(tt_stage_of(event))};
    collect(&found, event);
    TtBoard__Summary summary = TT_BOARD__SUMMARY__INIT;
    summary.n_scalars = found.count;
    summary.scalars = found.pointers;
    TtBoard__Event message = TT_BOARD__EVENT__INIT;
    message.summary = &summary;
    tutti_status status = write_event(board, message, event->step);
    tt_arena_free(&found.tags);
    return status == TUTTI_OK ? flush(board) : status;
}

/* How this run's files end: with a hash of its model's whole path. */
static void make_mark(const char *model_path, char mark[MARK_SIZE]) {
    char *copy = strdup(model_path ? model_path : "");
    const char *slash = model_path ? strrchr(model_path, '/') : NULL;
    char *folder = copy && model_path ? realpath(dirname(copy), NULL) : NULL;
    uint64_t hash = tt_hash_text(tt_hash_text(0, folder), slash ? slash + 1 : model_path);
    snprintf(mark, MARK_SIZE, ".tutti-%016" PRIx64, hash);
    free(folder);
    free(copy);
}

typedef struct own_files {
    tt_arena names;
    TT_ARRAY(const char *) paths; /* the oldest first */
    uint64_t newest_stamp;
} own_files;

static tutti_status note_if_own(own_files *own, const char *folder, const char *name,
                                const char *mark) {
    size_t length = strlen(name);
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || length < strlen(mark) ||
        strcmp(name + length - strlen(mark), mark) != 0)
        return TUTTI_OK;
    own->newest_stamp = tt_max(own->newest_stamp, strtoull(name + strlen(PREFIX), NULL, 10));
    const char *path = tt_arena_format(&own->names, "%s/%s", folder, name);
    return path ? TT_PUSH(&own->paths, path) : TT_NO_MEMORY();
}

static tutti_status list_own(own_files *own, const char *folder, const char *mark) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    tutti_status status = TUTTI_OK;
    for (int i = 0; i < count; i++) {
        if (status == TUTTI_OK) status = note_if_own(own, folder, entries[i]->d_name, mark);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

/* False for a record without figures. */
static bool find_place(const tt_buffer *record, tt_run_place *place) {
    TtBoard__Event *event = tt_board__event__unpack(NULL, record->count, (uint8_t *)record->items);
    const TtBoard__Summary *summary = event ? event->summary : NULL;
    bool has_tag = summary && summary->n_scalars > 0 && summary->scalars[0]->tag;
    tt_stage stage = has_tag ? tt_stage_named(summary->scalars[0]->tag) : TT_N_STAGES;
    if (stage < TT_N_STAGES) *place = tt_place_at((uint64_t)event->step, stage);
    if (event) tt_board__event__free_unpacked(event, NULL);
    return stage < TT_N_STAGES;
}

/* For a reader that is already watching. Some pass over the first mark that they meet, so each file
 * has one. */
static tutti_status mark_start(tt_tensorboard *board, tt_run_place first) {
    TtBoard__Session session = TT_BOARD__SESSION__INIT;
    session.has_status = true;
    session.status = SESSION_START;
    TtBoard__Event event = TT_BOARD__EVENT__INIT;
    event.session = &session;
    return write_event(board, event, tt_step_at(first));
}

/* `*next` is past all that has been copied, and 0 at first. After a kill in here, one old file
 * repeats another. */
static tutti_status copy_from(tt_tensorboard *board, const char *path, tt_run_place *next,
                              tt_run_place end) {
    FILE *old = fopen(path, "rbe");
    if (!old) return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    tt_buffer record = {0};
    tutti_status status = TUTTI_OK;
    for (tt_run_place place = 0; status == TUTTI_OK && tt_tfrecord_read(old, &record);) {
        if (!find_place(&record, &place) || place < *next || place >= end) continue;
        if (*next == 0) status = mark_start(board, place);
        tt_tfrecord_write(board->stream, record.items, record.count);
        *next = place + 1;
    }
    free(record.items);
    fclose(old);
    return status;
}

/* Readers take files in the order of their names, so the stamp must grow even within a second. */
static tutti_status create(tt_tensorboard *board, uint64_t newest_stamp, const char *mark) {
    uint64_t stamp = tt_max((uint64_t)tt_wall_time(), newest_stamp + 1);
    tt_text_clear(&board->path);
    tt_text_format(&board->path, "%s/" PREFIX "%010" PRIu64 "%s", board->folder, stamp, mark);
    TT_TRY(tt_text_status(&board->path));
    TT_TRY(tt_make_parent_folders(board->path.bytes));
    if (board->stream) fclose(board->stream);
    board->stream = fopen(board->path.bytes, "wbxe");
    if (!board->stream) return tt_cannot_write(board->path.bytes, errno);
    TtBoard__Event version = TT_BOARD__EVENT__INIT;
    version.file_version = (char[]){"brain.Event:2"};
    return write_event(board, version, 0);
}

static tutti_status replace(tt_tensorboard *board, own_files *own, tt_run_place end) {
    char mark[MARK_SIZE];
    make_mark(board->model_path, mark);
    TT_TRY(list_own(own, board->folder, mark));
    TT_TRY(create(board, own->newest_stamp, mark));
    long heading = ftell(board->stream);
    tt_run_place next = 0;
    for (size_t i = 0; i < own->paths.count; i++)
        TT_TRY(copy_from(board, own->paths.items[i], &next, end));
    if (next == 0) TT_TRY(mark_start(board, end));
    TT_TRY(flush(board));
    for (size_t i = 0; i < own->paths.count; i++)
        if (truncate(own->paths.items[i], heading) != 0)
            return tt_cannot_write(own->paths.items[i], errno);
    return TUTTI_OK;
}

tutti_status tt_tensorboard_rewind(tt_tensorboard *board, tt_run_place place) {
    own_files own = {0};
    tutti_status status = replace(board, &own, place);
    free((void *)own.paths.items);
    tt_arena_free(&own.names);
    return status;
}

void tt_tensorboard_close(tt_tensorboard *board) {
    if (board->stream) fclose(board->stream);
    tt_text_free(&board->path);
    free(board->record.items);
}
