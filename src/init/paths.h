/* Paths as a config can hold them. */
#ifndef TUTTI_INIT_PATHS_H
#define TUTTI_INIT_PATHS_H

#include "base/arena.h"
#include "base/error.h"

/* Makes a path absolute, also after a prefix such as `ark:`. A command stays as it is. Fails on
 * what the config language, which has no escapes, would not read back. */
TT_MUST_USE tutti_status tt_config_path(tt_arena *arena, const char *given, const char **path);

#endif
