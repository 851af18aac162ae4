/* Parts of tutti that need a library which a host may lack, and so are loaded at run time. */
#ifndef TUTTI_BASE_MODULE_H
#define TUTTI_BASE_MODULE_H

#include "base/error.h"

typedef struct tt_module {
    const char *file;     /* such as "tutti-mpi.so" */
    const char *variable; /* of the environment, which may give its path */
    const char *needs;    /* what a build must find to make it */
    const char *symbol;   /* of its table, which starts with an int, the version */
    int version;
    bool is_global; /* its symbols serve libraries that are loaded later */
} tt_module;

/* Loads it for good, and returns its table; or NULL, with this thread's message set. */
const void *tt_module_load(const tt_module *module);

#endif
