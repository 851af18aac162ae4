#include "init/paths.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "data/io/location.h"
#include "data/kinds.h"

/* Links are not followed, since a list's own folder bears on the paths in it. The working
 * directory has none, so a leading `..` can be taken off it. */
static tutti_status make_absolute(tt_arena *arena, const char *path, char **absolute) {
    char folder[PATH_MAX] = "";
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot find the working directory: %s", strerror(errno));
    for (size_t n_dots;
         *folder && (n_dots = strcspn(path, "/")) && n_dots <= 2 && strspn(path, ".") == n_dots;) {
        if (n_dots == 2) *strrchr(folder, '/') = '\0';
        path += n_dots + strspn(path + n_dots, "/");
    }
    bool needs_slash = *path != '/' && strcmp(folder, "/") != 0;
    *absolute = tt_arena_format(arena, "%s%s%s", folder, needs_slash ? "/" : "", path);
    if (!*absolute) return TT_NO_MEMORY();
    for (size_t n = strlen(*absolute); n > 1 && (*absolute)[n - 1] == '/'; n--)
        (*absolute)[n - 1] = '\0';
    return TUTTI_OK;
}

static bool holds_variable(const char *text) {
    for (const char *at = text; (at = strchr(at, '$')); at++)
        if ((isalpha((unsigned char)at[1]) || at[1] == '_') &&
            at[1 + strcspn(at + 1, "$/ ")] == '$')
            return true;
    return false;
}

static const char *unwritable_part(const char *text) {
    if (strchr(text, '"')) return "a double quote";
    if (strpbrk(text, "\r\n")) return "a line break";
    if (holds_variable(text)) return "a name between two '$', which it takes for a variable";
    return tt_is_blank(text[strlen(text) - 1]) ? "a blank at its end" : NULL;
}

tutti_status tt_config_path(tt_arena *arena, const char *given, const char **path) {
    size_t prefix = tt_specifier_length(given);
    tt_location_kind kind = tt_location_kind_of(given + prefix);
    if (tt_is_read_once(given))
        return TT_FAIL(TUTTI_ERR_USAGE, "training reads its data again, so name a file, not '%s'",
                       given);
    *path = given;
    if (kind == TT_LOCATION_PATH) {
        char *absolute = NULL;
        TT_TRY(make_absolute(arena, given + prefix, &absolute));
        *path = tt_arena_format(arena, "%.*s%s", (int)prefix, given, absolute);
        if (!*path) return TT_NO_MEMORY();
    }
    const char *part = unwritable_part(*path);
    if (!part) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "a config cannot hold '%s', since that has %s; %s", *path, part,
                   kind == TT_LOCATION_PATH ? "rename it, or name it through a symbolic link"
                                            : "put the command in a script");
}
