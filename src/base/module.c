#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"

#ifndef TUTTI_MODULES_FROM_BIN
#define TUTTI_MODULES_FROM_BIN "."
#endif

static const char *const places[] = {"", "/tutti", ("/" TUTTI_MODULES_FROM_BIN)};

/* The folder of the shared library or, where tutti is linked statically, of the executable. */
static bool find_own_folder(char folder[PATH_MAX]) {
    Dl_info symbol;
    struct link_map *object = NULL;
    bool in_library =
        dladdr1(places, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object && object->l_name[0];
    if (!realpath(in_library ? object->l_name : "/proc/self/exe", folder)) return false;
    char *slash = strrchr(folder, '/');
    if (slash) *slash = '\0';
    return true;
}

static void *open_library(const tt_module *module, const char *path) {
    return dlopen(path, RTLD_NOW | (module->is_global ? RTLD_GLOBAL : RTLD_LOCAL));
}

static tutti_status find(const tt_module *module, char *path, size_t size) {
    const char *chosen = getenv(module->variable);
    if (chosen && *chosen) {
        snprintf(path, size, "%s", chosen);
        return TUTTI_OK;
    }
    char folder[PATH_MAX];
    if (!find_own_folder(folder)) strcpy(folder, ".");
    for (size_t i = 0; i < TT_COUNT(places); i++) {
        snprintf(path, size, "%s%s/%s", folder, places[i], module->file);
        if (tt_file_exists(path)) return TUTTI_OK;
    }
    /* A program that links tutti statically has the module's folder on its run path. */
    snprintf(path, size, "%s", module->file);
    if (open_library(module, path)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                   "there is no %s in %s; install %s and build again, or set %s to that file",
                   module->file, folder, module->needs, module->variable);
}

const void *tt_module_load(const tt_module *module) {
    char path[PATH_MAX + 64];
    if (find(module, path, sizeof path) != TUTTI_OK) return NULL;
    void *library = open_library(module, path);
    const int *table = library ? dlsym(library, module->symbol) : NULL;
    if (table && *table == module->version) return table;
    tt_error_set("%s cannot be loaded: %s", path,
                 table ? "it belongs to another version of tutti" : dlerror());
    return NULL;
}
