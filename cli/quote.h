#ifndef TUTTI_CLI_QUOTE_H
#define TUTTI_CLI_QUOTE_H

/* Prints text on standard output, as a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void print_quoted(const char *text);

#endif
