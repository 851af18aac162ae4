#include "store/lineage.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "store/model_file.h"

typedef struct member {
    tt_heir heir;
    uint64_t age; /* in epochs */
    tt_model_label label;
} member;

typedef TT_ARRAY(member) family;

const char *tt_lineage_name(tt_text *name, const char *path, uint64_t epoch, const char *suffix) {
    tt_text_clear(name);
    if (epoch == TT_FINAL_MODEL)
        tt_text_format(name, "%s%s", path, suffix);
    else
        tt_text_format(name, "%s.%" PRIu64 "%s", path, epoch, suffix);
    return tt_text_string(name);
}

/* Takes what follows PATH in the name of a file. */
typedef tutti_status visitor(const char *path, const char *suffix, void *user);

static tutti_status visit_files(const char *path, visitor *visit, void *user) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    char *folder = slash ? strndup(path, (size_t)(base - path)) : strdup(".");
    if (!folder) return TT_NO_MEMORY();
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing) return TUTTI_OK;
    tutti_status status = TUTTI_OK;
    for (struct dirent *entry; status == TUTTI_OK && (entry = readdir(listing)) != NULL;)
        if (strncmp(entry->d_name, base, strlen(base)) == 0)
            status = visit(path, entry->d_name + strlen(base), user);
    closedir(listing);
    return status;
}

/* What follows `word` and a number, or all of `text` if it does not start so. */
static const char *after_numbered(const char *text, const char *word) {
    if (strncmp(text, word, strlen(word)) != 0) return text;
    size_t digits = strspn(text + strlen(word), "0123456789");
    return digits ? text + strlen(word) + digits : text;
}

static bool names_model(const char *suffix) {
    return *after_numbered(suffix, ".") == '\0';
}

static bool names_checkpoint(const char *suffix) {
    const char *rest = after_numbered(suffix, ".");
    return strncmp(rest, ".ckp", 4) == 0 && *after_numbered(rest + 4, ".worker") == '\0';
}

static tutti_status add_member(const char *path, const char *suffix, void *members) {
    member m = {{TT_FINAL_MODEL, true}};
    if (!names_model(suffix) || (*suffix && !tt_parse_unsigned(suffix + 1, &m.heir.epoch)))
        return TUTTI_OK;
    tt_text name = {0};
    tt_model_label checkpoint;
    bool exists = tt_file_exists(tt_lineage_name(&name, path, m.heir.epoch, ""));
    tutti_status status = exists ? tt_model_peek(name.bytes, &m.label) : tt_text_status(&name);
    m.heir.has_checkpoint = status == TUTTI_OK &&
                            tt_model_peek(tt_lineage_name(&name, path, m.heir.epoch, ".ckp"),
                                          &checkpoint) == TUTTI_OK &&
                            checkpoint.params_hash == m.label.params_hash;
    tt_text_free(&name);
    if (status != TUTTI_OK || !exists) return status;
    m.age = *suffix ? m.heir.epoch : m.label.history.epochs;
    return TT_PUSH((family *)members, m);
}

/* The final model comes after a numbered one of the same age, and so is preferred. */
static int by_age(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->age != b->age) return a->age < b->age ? -1 : 1;
    return (a->heir.epoch > b->heir.epoch) - (a->heir.epoch < b->heir.epoch);
}

/* A missing model is bridged, but one that descends from another parent ends the line. */
static tt_heir follow_line(const family *members, uint64_t max_epochs) {
    const member *parent = NULL, *newest = NULL;
    tt_heir heir = {0};
    bool broken = false;
    for (const member *m = members->items; m < members->items + members->count; m++) {
        if (newest && m->age > newest->age) parent = newest;
        if (parent && m->age == parent->age + 1)
            broken = m->label.history.parent_hash != parent->label.params_hash;
        if (broken) continue;
        newest = m;
        bool counts = m->age <= max_epochs || m->heir.epoch == TT_FINAL_MODEL;
        if (counts && m->heir.has_checkpoint >= heir.has_checkpoint) heir = m->heir;
    }
    return heir;
}

tutti_status tt_lineage_newest(const char *path, uint64_t max_epochs, tt_heir *heir) {
    family members = {0};
    tutti_status status = visit_files(path, add_member, &members);
    *heir = (tt_heir){0};
    if (status == TUTTI_OK && members.count) {
        qsort(members.items, members.count, sizeof(member), by_age);
        *heir = follow_line(&members, max_epochs);
    }
    free(members.items);
    return status;
}

static tutti_status notice_model(const char *path, const char *suffix, void *exists) {
    (void)path;
    if (names_model(suffix)) *(bool *)exists = true;
    return TUTTI_OK;
}

bool tt_lineage_exists(const char *path) {
    bool exists = false;
    return visit_files(path, notice_model, &exists) != TUTTI_OK || exists;
}

static tutti_status remove_checkpoint(const char *path, const char *suffix, void *name) {
    if (names_checkpoint(suffix)) remove(tt_lineage_name(name, path, TT_FINAL_MODEL, suffix));
    return tt_text_status(name);
}

tutti_status tt_lineage_disown(const char *path) {
    tt_text name = {0};
    tutti_status status = visit_files(path, remove_checkpoint, &name);
    tt_text_free(&name);
    return status;
}
