#include "report/record/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"

/* With 17, a time of 0.1234 would take them all. */
#define DUMP_FLAGS JSON_REAL_PRECISION(15)

tutti_status tt_journal_open(tt_journal *journal, const char *path) {
    TT_TRY(tt_make_parent_folders(path));
    *journal = (tt_journal){path, fopen(path, "ae")};
    if (!journal->stream) return tt_cannot_write(path, errno);
    if (tt_lock_patiently(fileno(journal->stream))) return TUTTI_OK;
    tt_journal_close(journal);
    return TT_FAIL(TUTTI_ERR_USAGE, "another run is writing to %s", path);
}

void tt_journal_close(tt_journal *journal) {
    if (journal->stream) fclose(journal->stream);
    journal->stream = NULL;
}

bool tt_journal_is_live(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool is_locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return is_locked;
}

static bool print(FILE *stream, const json_t *line) {
    return json_dumpf(line, stream, DUMP_FLAGS) == 0 && fputc('\n', stream) != EOF;
}

tutti_status tt_journal_add(tt_journal *journal, json_t *line) {
    tutti_status status = TUTTI_OK;
    if (json_object_set_new(line, "time", json_real(tt_wall_time())) != 0)
        status = TT_NO_MEMORY();
    else if (!print(journal->stream, line) || fflush(journal->stream) != 0)
        status = tt_cannot_write(journal->path, errno);
    json_decref(line);
    return status;
}

/* A power cut can leave zeros at the end, which the reader of lines takes for binary data. */
tutti_status tt_journal_read(const char *path, tt_journal_visitor *visit, void *user,
                             uint64_t *damaged) {
    tt_lines *lines = NULL;
    TT_TRY(tt_lines_open(path, &lines));
    tutti_status status = TUTTI_OK;
    uint64_t passed_over = 0;
    for (tt_line text;
         status == TUTTI_OK && tt_lines_next(lines, &text) == TUTTI_OK && text.text;) {
        json_t *line = json_loadb(text.text, text.length, 0, NULL);
        const char *kind = json_string_value(json_object_get(line, "event"));
        if (!kind && *tt_trim(text.text)) passed_over = text.number;
        if (kind && damaged) *damaged = passed_over;
        if (kind) status = visit(kind, line, user);
        json_decref(line);
    }
    tt_lines_close(lines);
    return status;
}

typedef struct copy {
    tt_output output;
    tt_run_place end;
} copy;

static tutti_status copy_if_kept(const char *kind, const json_t *line, void *user) {
    copy *to = user;
    tt_stage stage = strcmp(kind, "checkpoint") == 0 ? TT_PROGRESS : tt_stage_named(kind);
    uint64_t step = (uint64_t)json_integer_value(json_object_get(line, "step"));
    bool is_undone = stage < TT_N_STAGES && tt_place_at(step, stage) >= to->end;
    if (is_undone || strcmp(kind, "done") == 0 || print(to->output.stream, line)) return TUTTI_OK;
    return tt_cannot_write(to->output.path, errno);
}

static tutti_status go_on_in(tt_journal *journal, tt_output *output, tutti_status status) {
    TT_TRY(tt_output_finish(output, status));
    tt_journal_close(journal);
    return tt_journal_open(journal, journal->path);
}

tutti_status tt_journal_clear(tt_journal *journal) {
    tt_output empty;
    TT_TRY(tt_output_open_own(&empty, journal->path));
    return go_on_in(journal, &empty, TUTTI_OK);
}

tutti_status tt_journal_rewind(tt_journal *journal, tt_run_place place) {
    copy to = {.end = place};
    TT_TRY(tt_output_open_own(&to.output, journal->path));
    return go_on_in(journal, &to.output, tt_journal_read(journal->path, copy_if_kept, &to, NULL));
}
