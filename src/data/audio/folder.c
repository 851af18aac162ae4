/* A folder of audio files, with its subfolders, in the order of their names' bytes. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "data/audio/clips.h"

bool tt_has_audio_extension(const char *path) {
    static const char *const extensions[] = {".wav",  ".flac", ".sph",  ".nist", ".wv1", ".wv2",
                                             ".ogg",  ".oga",  ".opus", ".mp3",  ".aif", ".aiff",
                                             ".aifc", ".au",   ".caf",  ".w64",  ".rf64"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < TT_COUNT(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0) return true;
    return false;
}

typedef struct folder {
    const char *path;
    const struct folder *parent; /* NULL at the top */
    struct stat info;
} folder;

/* The key is the path from the top, and the text is the first folder on it. */
static tutti_status take_file(const tt_clip_walk *walk, const char *path, tt_arena *scratch) {
    tt_clip clip = tt_whole_clip(0);
    const char *inside = path + strlen(walk->list.path);
    TT_TRY(tt_clip_name(&clip, inside + strspn(inside, "/"), scratch));
    const char *slash = strchr(clip.key, '/');
    if (slash) clip.text = tt_arena_substring(scratch, clip.key, (size_t)(slash - clip.key));
    if (slash && !clip.text) return TT_NO_MEMORY();
    clip.location = path;
    return tt_tolerate(walk->tolerance, walk->take(&clip, walk->user));
}

/* A link may lead back to a folder that is being walked. */
static bool is_its_own_ancestor(const folder *f) {
    for (const folder *above = f->parent; above; above = above->parent)
        if (above->info.st_ino == f->info.st_ino && above->info.st_dev == f->info.st_dev)
            return true;
    return false;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tutti_status walk_folder(const tt_clip_walk *walk, const folder *f);

static tutti_status take_entry(const tt_clip_walk *walk, const folder *parent, const char *name,
                               tt_arena *scratch) {
    const char *slash = *tt_base_name(parent->path) ? "/" : "";
    folder f = {tt_arena_format(scratch, "%s%s%s", parent->path, slash, name), parent};
    if (!f.path) return TT_NO_MEMORY();
    if (stat(f.path, &f.info) != 0 || !S_ISDIR(f.info.st_mode))
        return tt_has_audio_extension(name) ? take_file(walk, f.path, scratch) : TUTTI_OK;
    if (is_its_own_ancestor(&f)) return TUTTI_OK;
    TT_TRY(walk->rests_on(f.path, walk->user));
    return walk_folder(walk, &f);
}

static tutti_status walk_folder(const tt_clip_walk *walk, const folder *f) {
    struct dirent **entries = NULL;
    int n = scandir(f->path, &entries, is_visible, by_bytes);
    if (n < 0) return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", f->path, strerror(errno));
    tutti_status status = TUTTI_OK;
    for (int i = 0; i < n; i++) {
        tt_arena scratch = {0};
        if (status == TUTTI_OK) status = take_entry(walk, f, entries[i]->d_name, &scratch);
        tt_arena_free(&scratch);
        free(entries[i]);
    }
    free(entries);
    return status;
}

tutti_status tt_each_audio_file(const tt_clip_walk *walk) {
    folder top = {walk->list.path};
    stat(top.path, &top.info);
    return walk_folder(walk, &top);
}
