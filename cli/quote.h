#ifndef TUTTI_CLI_QUOTE_H
#define TUTTI_CLI_QUOTE_H

/* Prints UTF-8 text on standard output, as a JSON string. */
void print_quoted(const char *text);

#endif
