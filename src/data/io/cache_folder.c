/* Where the cache lies. It is never beside the data, which may be read-only or someone else's. */
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "data/io/cache.h"

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static tutti_status make(const char *folder, tt_arena *arena) {
    const char *inside = folder ? tt_arena_format(arena, "%s/index", folder) : NULL;
    return inside ? tt_make_parent_folders(inside) : TT_NO_MEMORY();
}

static const char *in_home(tt_arena *arena) {
    const char *base = variable("XDG_CACHE_HOME"), *home = variable("HOME");
    if (!base && !home) return NULL;
    const char *folder = base ? tt_arena_format(arena, "%s/tutti", base)
                              : tt_arena_format(arena, "%s/.cache/tutti", home);
    return folder && make(folder, arena) == TUTTI_OK && access(folder, W_OK) == 0 ? folder : NULL;
}

/* Anyone can make a folder of this name, so it must prove to be this user's alone. */
static const char *among_temporaries(tt_arena *arena) {
    const char *base = variable("TMPDIR");
    const char *folder =
        tt_arena_format(arena, "%s/tutti-cache-%u", base ? base : "/tmp", geteuid());
    if (!folder) return NULL;
    mkdir(folder, S_IRWXU);
    struct stat info;
    bool is_own = lstat(folder, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
                  !(info.st_mode & (S_IWGRP | S_IWOTH));
    return is_own ? folder : NULL;
}

tutti_status tt_cache_choose_folder(const char *given, tt_arena *arena, const char **folder) {
    *folder = NULL;
    const char *chosen = given && *given ? given : variable("TUTTI_CACHE");
    if (chosen && strcasecmp(chosen, "none") == 0) return TUTTI_OK;
    if (chosen) {
        *folder = tt_arena_string(arena, chosen);
        return tt_error_at(chosen == given ? NULL : "TUTTI_CACHE", make(*folder, arena));
    }
    *folder = in_home(arena);
    if (!*folder) *folder = among_temporaries(arena);
    return TUTTI_OK;
}
