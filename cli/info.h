/* `tutti info`. */
#ifndef TUTTI_CLI_INFO_H
#define TUTTI_CLI_INFO_H

#include "tutti/status.h"

/* Describes a model file on standard output. */
tutti_status show_model(const char *path, bool json);

#endif
