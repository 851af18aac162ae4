/* `tutti check`. */
#ifndef TUTTI_CLI_CHECK_H
#define TUTTI_CLI_CHECK_H

#include "arguments.h"

/* Prints what it finds, and fails if any of it is a problem. */
tutti_status check_config(const arguments *parsed);

#endif
