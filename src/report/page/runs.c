/* Finding runs among files and folders, and naming them. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "report/page/run.h"
#include "report/record/journal.h"

enum { SEARCH_DEPTH = 3 };

static bool is_file(const char *path) {
    struct stat about;
    return path && stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static bool is_record(const char *path) {
    size_t length = strlen(path), suffix = strlen(TT_EVENTS_SUFFIX);
    return length > suffix && strcmp(path + length - suffix, TT_EVENTS_SUFFIX) == 0;
}

/* By its whole path, so that a run counts once however it is reached. */
static tutti_status add_run(tt_runs *runs, const char *record) {
    const char *slash = strrchr(record, '/'), *name = slash ? slash + 1 : record;
    const char *given = tt_arena_format(&runs->arena, "%.*s.", (int)(name - record), record);
    char *folder = given ? realpath(given, NULL) : NULL;
    if (!folder) return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", record, strerror(errno));
    const char *model = tt_arena_format(&runs->arena, "%s/%.*s", folder[1] ? folder : "",
                                        (int)(strlen(name) - strlen(TT_EVENTS_SUFFIX)), name);
    free(folder);
    const char *waiting = tt_arena_format(&runs->arena, "%s" TT_WAITING_SUFFIX, record);
    if (!model || !waiting) return TT_NO_MEMORY();
    for (size_t i = 0; i < runs->list.count; i++)
        if (strcmp(runs->list.items[i].model_path, model) == 0) return TUTTI_OK;
    return TT_PUSH(&runs->list,
                   (tt_run){model, .is_waiting = is_file(waiting) && tt_journal_is_live(waiting)});
}

/* A corpus may lie here too, so its files are not even listed. */
static int may_lead_to_run(const struct dirent *entry) {
    if (entry->d_type == DT_REG) return is_record(entry->d_name);
    return entry->d_name[0] != '.' || is_record(entry->d_name);
}

static tutti_status search(tt_runs *runs, const char *folder, int depth, size_t *n_found);

static tutti_status search_entries(tt_runs *runs, const char *folder, struct dirent **entries,
                                   size_t n_entries, int depth, size_t *n_found) {
    size_t before = *n_found;
    for (size_t i = 0; i < n_entries; i++) {
        if (!is_record(entries[i]->d_name)) continue;
        const char *path = tt_arena_format(&runs->arena, "%s/%s", folder, entries[i]->d_name);
        if (!is_file(path)) continue;
        TT_TRY(add_run(runs, path));
        ++*n_found;
    }
    if (*n_found > before || depth == SEARCH_DEPTH) return TUTTI_OK;
    for (size_t i = 0; i < n_entries; i++) {
        const char *path = tt_arena_format(&runs->arena, "%s/%s", folder, entries[i]->d_name);
        if (path && tt_is_folder(path)) TT_TRY(search(runs, path, depth + 1, n_found));
    }
    return TUTTI_OK;
}

static tutti_status search(tt_runs *runs, const char *folder, int depth, size_t *n_found) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, may_lead_to_run, versionsort);
    if (count < 0 && depth > 0) return TUTTI_OK;
    if (count < 0) return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", folder, strerror(errno));
    tutti_status status = search_entries(runs, folder, entries, (size_t)count, depth, n_found);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return status;
}

tutti_status tt_runs_find(tt_runs *runs, const char *path) {
    const char *beside = tt_arena_format(&runs->arena, "%s" TT_EVENTS_SUFFIX, path);
    size_t n_found = 0;
    if (is_record(path) && is_file(path)) return add_run(runs, path);
    if (is_file(beside)) return add_run(runs, beside);
    if (!tt_file_exists(path))
        return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", path, strerror(errno));
    if (tt_is_folder(path)) TT_TRY(search(runs, path, 0, &n_found));
    if (n_found > 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s has no record of a run. A training keeps one beside its model, as "
                   "MODEL" TT_EVENTS_SUFFIX ", from the start of its first epoch; name the folder "
                   "of its modelPath",
                   path);
}

static size_t count_same_start(const char *a, const char *b) {
    size_t n = 0;
    while (a[n] && a[n] == b[n])
        n++;
    return n;
}

static size_t count_same_end(const char *a, const char *b) {
    size_t n = 0, a_length = strlen(a), b_length = strlen(b);
    while (n < a_length && n < b_length && a[a_length - 1 - n] == b[b_length - 1 - n])
        n++;
    return n;
}

/* A lone run is called by its folder and its model. */
static const char *last_two_parts(const char *path) {
    const char *start = strrchr(path, '/');
    while (start > path && start[-1] != '/')
        start--;
    return start;
}

/* Whole parts of the paths are left out at either end, where all runs have the same. */
tutti_status tt_runs_name(tt_runs *runs) {
    tt_run *first = runs->list.items, *end = first + runs->list.count;
    const char *path = first->model_path;
    first->name = last_two_parts(path);
    if (runs->list.count == 1) return TUTTI_OK;
    size_t head = SIZE_MAX, tail = SIZE_MAX, shortest = SIZE_MAX;
    for (const tt_run *run = first; run < end; run++) {
        head = tt_min(head, count_same_start(path, run->model_path));
        tail = tt_min(tail, count_same_end(path, run->model_path));
        shortest = tt_min(shortest, strlen(run->model_path));
    }
    while (head > 0 && path[head - 1] != '/')
        head--;
    while (tail > 0 && (head + tail >= shortest || path[strlen(path) - tail] != '/'))
        tail--;
    for (tt_run *run = first; run < end; run++) {
        size_t length = strlen(run->model_path) - head - tail;
        run->name = tt_arena_substring(&runs->arena, run->model_path + head, length);
        if (!run->name) return TT_NO_MEMORY();
    }
    return TUTTI_OK;
}

void tt_runs_free(tt_runs *runs) {
    for (size_t i = 0; i < runs->list.count; i++) {
        tt_run *run = &runs->list.items[i];
        for (size_t stage = 0; stage < TT_N_STAGES; stage++)
            free(run->series[stage].items);
        free(run->times.items);
        free(run->messages.items);
    }
    free(runs->list.items);
    tt_arena_free(&runs->arena);
}
