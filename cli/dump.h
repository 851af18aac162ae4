/* `tutti dump`: the records of a data file, on standard output. */
#ifndef TUTTI_CLI_DUMP_H
#define TUTTI_CLI_DUMP_H

#include "tutti/status.h"

tutti_status dump_file(const char *path, bool json, bool allow_commands);

#endif
