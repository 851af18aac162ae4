/* The command's exit statuses. */
#ifndef TUTTI_CLI_EXIT_H
#define TUTTI_CLI_EXIT_H

#include "tutti/status.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_STOPPED = 75 };

static inline int exit_status(tutti_status status) {
    switch (status) {
    case TUTTI_OK: return EXIT_DONE;
    case TUTTI_ERR_USAGE:
    case TUTTI_ERR_UNSUPPORTED:
    case TUTTI_ERR_DATA: return EXIT_BAD_INPUT;
    case TUTTI_STOPPED: return EXIT_STOPPED;
    default: return EXIT_FAILED;
    }
}

#endif
