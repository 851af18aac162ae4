#ifndef TUTTI_CLI_WORKERS_SPINNING_H
#define TUTTI_CLI_WORKERS_SPINNING_H

/* May start the command again, with the same arguments, instead of returning. */
void limit_spinning(char **argv);

#endif
