/* `tutti launch`: runs a Python script, or any program that uses the library, on each worker. */
#ifndef TUTTI_CLI_SCRIPT_H
#define TUTTI_CLI_SCRIPT_H

#include "arguments.h"

/* Returns the job's exit status. */
int launch_script(const arguments *parsed);

#endif
