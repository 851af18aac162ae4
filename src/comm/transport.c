#include "comm/transport.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"

static const char module_name[] = "tutti-mpi.so";

/* The folder of the shared library or, where tutti is linked statically, of the executable. */
static bool find_own_folder(char folder[PATH_MAX]) {
    Dl_info symbol;
    struct link_map *object = NULL;
    bool in_library = dladdr1(module_name, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object &&
                      object->l_name[0];
    if (!realpath(in_library ? object->l_name : "/proc/self/exe", folder)) return false;
    char *slash = strrchr(folder, '/');
    if (slash) *slash = '\0';
    return true;
}

static tutti_status find_module(char *path, size_t size) {
    const char *chosen = getenv("TUTTI_MPI_MODULE");
    if (chosen && *chosen) {
        snprintf(path, size, "%s", chosen);
        return TUTTI_OK;
    }
    char folder[PATH_MAX];
    if (!find_own_folder(folder)) strcpy(folder, ".");
    static const char *const places[] = {"", "/tutti", "/" TUTTI_MODULES_FROM_BIN};
    for (size_t i = 0; i < TT_COUNT(places); i++) {
        snprintf(path, size, "%s%s/%s", folder, places[i], module_name);
        if (tt_file_exists(path)) return TUTTI_OK;
    }
    /* A program that links tutti statically has the module's folder on its run path. */
    snprintf(path, size, "%s", module_name);
    if (dlopen(path, RTLD_NOW | RTLD_GLOBAL)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                   "several workers need MPI, but there is no %s in %s; install MPI and build "
                   "again, or set TUTTI_MPI_MODULE to that file",
                   module_name, folder);
}

const tt_transport *tt_transport_load(void) {
    char path[PATH_MAX + 64];
    if (find_module(path, sizeof path) != TUTTI_OK) return NULL;
    /* Global, since MPI's own plug-ins look its symbols up. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const tt_transport *transport = module ? dlsym(module, "tutti_transport") : NULL;
    if (transport && transport->version == TT_TRANSPORT_VERSION) return transport;
    tt_error_set("several workers need MPI, but %s cannot be loaded: %s", path,
                 transport ? "it belongs to another version of tutti" : dlerror());
    return NULL;
}
