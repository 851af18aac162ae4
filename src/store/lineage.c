#include "store/lineage.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "store/model_file.h"

typedef struct member {
    uint64_t number; /* in the file's name, or TT_FINAL_MODEL */
    uint64_t epochs;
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

static tutti_status add_member(family *members, const char *path, uint64_t number) {
    tt_text name = {0};
    member m = {number};
    bool exists = tt_file_exists(tt_lineage_name(&name, path, number, ""));
    tutti_status status = exists ? tt_model_peek(name.bytes, &m.label) : tt_text_status(&name);
    tt_text_free(&name);
    if (status != TUTTI_OK || !exists) return status;
    m.epochs = number == TT_FINAL_MODEL ? m.label.history.epochs : number;
    return TT_PUSH(members, m);
}

static tutti_status add_numbered_members(family *members, const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    char *folder = slash ? strndup(path, (size_t)(base - path)) : strdup(".");
    if (!folder) return TT_NO_MEMORY();
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing) return TUTTI_OK;
    tutti_status status = TUTTI_OK;
    size_t length = strlen(base);
    for (struct dirent *entry; status == TUTTI_OK && (entry = readdir(listing)) != NULL;) {
        uint64_t number = 0;
        if (strncmp(entry->d_name, base, length) == 0 && entry->d_name[length] == '.' &&
            tt_parse_unsigned(entry->d_name + length + 1, &number))
            status = add_member(members, path, number);
    }
    closedir(listing);
    return status;
}

/* The final model comes before a numbered one of the same age, and so is preferred. */
static int by_age(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->epochs != b->epochs) return a->epochs < b->epochs ? -1 : 1;
    return (a->number < b->number) - (a->number > b->number);
}

/* A missing model is bridged, but one that descends from another parent ends the line. */
static const member *follow_line(const family *members, uint64_t max_epochs) {
    const member *newest = NULL, *usable = NULL;
    bool broken = false;
    for (const member *m = members->items; m < members->items + members->count; m++) {
        if (newest && m->epochs == newest->epochs) continue;
        if (newest && m->epochs == newest->epochs + 1)
            broken = m->label.history.parent_hash != newest->label.params_hash;
        if (broken) continue;
        newest = m;
        if (m->epochs <= max_epochs || m->number == TT_FINAL_MODEL) usable = m;
    }
    return usable;
}

tutti_status tt_lineage_newest(const char *path, uint64_t max_epochs, bool *found,
                               uint64_t *epoch) {
    family members = {0};
    tutti_status status = add_member(&members, path, TT_FINAL_MODEL);
    if (status == TUTTI_OK) status = add_numbered_members(&members, path);
    *found = false;
    if (status == TUTTI_OK && members.count) {
        qsort(members.items, members.count, sizeof(member), by_age);
        const member *newest = follow_line(&members, max_epochs);
        *found = newest != NULL;
        if (newest) *epoch = newest->number;
    }
    free(members.items);
    return status;
}
