#ifndef TUTTI_CLI_QUOTE_H
#define TUTTI_CLI_QUOTE_H

#include <stdio.h>

/* Prints text on standard output, as a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void print_quoted(const char *text);
/* Prints a word so that a shell reads it back as it is. */
void print_shell_word(FILE *stream, const char *word);

#endif
