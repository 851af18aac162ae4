#include "store/lineage.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/model_file.h"

const char *tt_lineage_name(tt_text *name, const char *path, tt_mark mark, const char *suffix) {
    tt_text_clear(name);
    if (mark == TT_FINAL_MODEL)
        tt_text_format(name, "%s%s", path, suffix);
    else if (tt_marks_step(mark))
        tt_text_format(name, "%s.step%" PRIu64 "%s", path, mark - TT_FIRST_STEP_MARK, suffix);
    else
        tt_text_format(name, "%s.%" PRIu64 "%s", path, mark, suffix);
    return tt_text_string(name);
}

typedef enum file_kind { MODEL, CHECKPOINT, SHARD, RECORD, TEMPORARY, STRANGER } file_kind;

typedef struct run_file {
    const char *path, *suffix; /* which together are its name */
    tt_mark mark;
    file_kind kind;
} run_file;

static bool take(const char **text, const char *word) {
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

/* Takes `word` and a number as tutti writes it, or else nothing. */
static bool take_numbered(const char **text, const char *word, uint64_t *number) {
    enum { MOST_DIGITS = 18 };
    const char *rest = *text;
    size_t digits = take(&rest, word) ? strspn(rest, "0123456789") : 0;
    if (digits == 0 || digits > MOST_DIGITS || (digits > 1 && *rest == '0')) return false;
    *number = strtoull(rest, NULL, 10);
    *text = rest + digits;
    return true;
}

static run_file classify(const char *path, const char *suffix) {
    run_file file = {path, suffix, TT_FINAL_MODEL, MODEL};
    uint64_t number = 0;
    if (take(&suffix, TT_EVENTS_SUFFIX) || take(&suffix, TT_CONFIG_SUFFIX))
        file.kind = RECORD;
    else if (take_numbered(&suffix, ".step", &number))
        file.mark = tt_step_mark(number);
    else if (take_numbered(&suffix, ".", &number))
        file.mark = number;
    if (file.kind == RECORD) take(&suffix, TT_WAITING_SUFFIX);
    if (file.kind == MODEL && take(&suffix, ".ckp")) file.kind = CHECKPOINT;
    if (file.kind == CHECKPOINT && take_numbered(&suffix, ".worker", &number)) file.kind = SHARD;
    if (file.kind == SHARD) take(&suffix, ".alt");
    if (file.mark == 0 && take(&suffix, ".new")) file.kind = TEMPORARY;
    if (take_numbered(&suffix, ".tmp", &number)) file.kind = TEMPORARY;
    if (*suffix || (file.kind == MODEL && tt_marks_step(file.mark))) file.kind = STRANGER;
    return file;
}

bool tt_lineage_names(const char *path, const char *file) {
    if (strncmp(file, path, strlen(path)) != 0) return false;
    file_kind kind = classify(path, file + strlen(path)).kind;
    return kind == MODEL || kind == CHECKPOINT;
}

/* NULL if memory runs out. */
static char *folder_of(const char *path) {
    size_t length = (size_t)(basename(path) - path);
    return length ? strndup(path, length) : strdup(".");
}

static bool lies_in_run(const char *path, const char *file) {
    char *ours = folder_of(path), *its = folder_of(file);
    bool is_beside = ours && its && tt_is_same_file(ours, its);
    free(ours);
    free(its);
    return is_beside && tt_lineage_names(basename(path), basename(file));
}

bool tt_lineage_holds(const char *path, const char *file) {
    char *target = realpath(file, NULL);
    bool is_linked = target && lies_in_run(path, target);
    free(target);
    return is_linked || lies_in_run(path, file) || tt_lineage_names(path, file);
}

typedef tutti_status visitor(run_file file, void *user);

static tutti_status visit_files(const char *path, visitor *visit, void *user) {
    const char *base = basename(path);
    char *folder = folder_of(path);
    if (!folder) return TT_NO_MEMORY();
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing) return TUTTI_OK;
    tutti_status status = TUTTI_OK;
    for (struct dirent *entry; status == TUTTI_OK && (entry = readdir(listing)) != NULL;)
        if (strncmp(entry->d_name, base, strlen(base)) == 0)
            status = visit(classify(path, entry->d_name + strlen(base)), user);
    closedir(listing);
    return status;
}

static tutti_status peek(const char *path, tt_mark mark, const char *suffix,
                         tt_model_label *label) {
    tt_text name = {0};
    tutti_status status = tt_model_peek(tt_lineage_name(&name, path, mark, suffix), label);
    tt_text_free(&name);
    return status;
}

typedef struct member {
    tt_mark mark;
    tt_model_label label;
    bool is_unreadable;
} member;

typedef TT_ARRAY(member) family;

static uint64_t age_of(const member *m) {
    if (tt_marks_step(m->mark)) return m->label.epoch;
    return m->mark == TT_FINAL_MODEL ? m->label.history.epochs : m->mark;
}

static bool counts(const member *m, uint64_t max_epochs) {
    return age_of(m) <= max_epochs || m->mark == TT_FINAL_MODEL;
}

static tutti_status add_model(run_file file, void *members) {
    member m = {file.mark};
    if (file.kind != MODEL) return TUTTI_OK;
    TT_TRY(peek(file.path, file.mark, "", &m.label));
    return TT_PUSH((family *)members, m);
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* The final model comes after a numbered one of the same age, and so is preferred. */
static int by_age(const void *left, const void *right) {
    const member *a = left, *b = right;
    return age_of(a) != age_of(b) ? compare(age_of(a), age_of(b)) : compare(a->mark, b->mark);
}

/* A missing model is bridged, but one that descends from another parent ends the line. */
static tutti_status follow_line(const family *members, uint64_t max_epochs, tt_marks *line) {
    const member *parent = NULL, *newest = NULL, *heir = NULL;
    bool broken = false;
    for (const member *m = members->items; m < members->items + members->count; m++) {
        if (newest && age_of(m) > age_of(newest)) parent = newest;
        if (parent && age_of(m) == age_of(parent) + 1)
            broken = m->label.history.parent_hash != parent->label.params_hash;
        if (broken) continue;
        newest = m;
        if (!counts(m, max_epochs)) continue;
        line->count -= heir && age_of(heir) == age_of(m);
        TT_TRY(TT_PUSH(line, m->mark));
        heir = m;
    }
    return TUTTI_OK;
}

static tutti_status find_line(const char *path, uint64_t max_epochs, tt_marks *line) {
    family members = {0};
    tutti_status status = visit_files(path, add_model, &members);
    if (status == TUTTI_OK && members.count) {
        qsort(members.items, members.count, sizeof(member), by_age);
        status = follow_line(&members, max_epochs, line);
    }
    free(members.items);
    return status;
}

tutti_status tt_lineage_line(const char *path, tt_marks *line) {
    return find_line(path, UINT64_MAX, line);
}

tutti_status tt_lineage_newest_model(const char *path, uint64_t max_epochs, tt_mark *newest) {
    tt_marks line = {0};
    tutti_status status = find_line(path, max_epochs, &line);
    *newest = status == TUTTI_OK && line.count ? line.items[line.count - 1] : TT_NO_MARK;
    free(line.items);
    return status;
}

static tutti_status notice_model(run_file file, void *exists) {
    if (file.kind == MODEL) *(bool *)exists = true;
    return TUTTI_OK;
}

bool tt_lineage_exists(const char *path) {
    bool exists = false;
    return visit_files(path, notice_model, &exists) != TUTTI_OK || exists;
}

static tutti_status add_checkpoint(run_file file, void *members) {
    member m = {file.mark};
    if (file.kind != CHECKPOINT) return TUTTI_OK;
    m.is_unreadable = peek(file.path, file.mark, ".ckp", &m.label) != TUTTI_OK;
    return TT_PUSH((family *)members, m);
}

/* At one step, an epoch's end comes after the step's own mark, and the run's end last. */
static int newest_first(const void *left, const void *right) {
    const member *a = right, *b = left;
    if (a->is_unreadable != b->is_unreadable) return compare(a->is_unreadable, b->is_unreadable);
    if (a->label.era != b->label.era) return compare(a->label.era, b->label.era);
    if (a->label.history.steps != b->label.history.steps)
        return compare(a->label.history.steps, b->label.history.steps);
    if (tt_marks_step(a->mark) != tt_marks_step(b->mark)) return tt_marks_step(a->mark) ? -1 : 1;
    return compare(a->mark, b->mark);
}

/* Damage is left for whoever reads the files to find, and to report. */
static bool lacks_model(const char *path, const member *m) {
    if (tt_marks_step(m->mark) || m->is_unreadable) return false;
    tt_text name = {0};
    tt_model_label model;
    bool lacks = !tt_file_exists(tt_lineage_name(&name, path, m->mark, ""));
    tt_text_free(&name);
    return lacks || (peek(path, m->mark, "", &model) == TUTTI_OK &&
                     model.params_hash != m->label.params_hash);
}

tutti_status tt_lineage_list(const char *path, uint64_t max_epochs, tt_checkpoint_list *list) {
    family members = {0};
    *list = (tt_checkpoint_list){0};
    tutti_status status = visit_files(path, add_checkpoint, &members);
    if (members.count) qsort(members.items, members.count, sizeof(member), newest_first);
    for (size_t i = 0; i < members.count && status == TUTTI_OK; i++) {
        const member *m = &members.items[i];
        list->n_eras = tt_max(list->n_eras, m->label.era + 1);
        list->has_later |= !counts(m, max_epochs);
        if (counts(m, max_epochs) && !lacks_model(path, m)) status = TT_PUSH(&list->marks, m->mark);
    }
    free(members.items);
    return status;
}

static bool is_trained(const char *file) {
    tt_model_label label;
    return tt_model_peek(file, &label) == TUTTI_OK && label.history.steps > 0;
}

bool tt_lineage_offer_trained(const char *path, uint64_t max_epochs,
                              bool (*accept)(const char *file, void *user), void *user) {
    tt_checkpoint_list list;
    tt_text name = {0};
    tt_mark model = TT_NO_MARK;
    bool is_listed = tt_lineage_list(path, max_epochs, &list) == TUTTI_OK, is_taken = false;
    for (size_t i = 0; is_listed && !is_taken && i < list.marks.count; i++) {
        const char *file = tt_lineage_name(&name, path, list.marks.items[i], ".ckp");
        is_taken = is_trained(file) && accept(file, user);
    }
    if (!is_taken && tt_lineage_newest_model(path, max_epochs, &model) == TUTTI_OK &&
        model != TT_NO_MARK) {
        const char *file = tt_lineage_name(&name, path, model, "");
        is_taken = is_trained(file) && accept(file, user);
    }
    free(list.marks.items);
    tt_text_free(&name);
    return is_taken;
}

static tutti_status discard(run_file file) {
    tt_text name = {0};
    tt_text_format(&name, "%s%s", file.path, file.suffix);
    if (!name.out_of_memory) remove(name.bytes);
    tt_text_free(&name);
    return TUTTI_OK;
}

static tutti_status prune_file(run_file file, void *list) {
    const tt_keep_list *keep = list;
    bool is_kept =
        file.mark == keep->newest || file.mark == keep->previous || file.mark < keep->n_epochs;
    return (file.kind == CHECKPOINT || file.kind == SHARD) && !is_kept ? discard(file) : TUTTI_OK;
}

void tt_lineage_prune(const char *path, tt_keep_list keep) {
    visit_files(path, prune_file, &keep);
}

static tutti_status sweep_file(run_file file, void *user) {
    (void)user;
    return file.kind == TEMPORARY ? discard(file) : TUTTI_OK;
}

void tt_lineage_sweep(const char *path) {
    visit_files(path, sweep_file, NULL);
}
