/* Numbers from text, the same in every locale. Each consumes the whole string or returns false. */
#ifndef TUTTI_BASE_NUMBER_H
#define TUTTI_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

bool tt_parse_unsigned(const char *text, uint64_t *value);
bool tt_parse_integer(const char *text, int64_t *value);
bool tt_parse_real(const char *text, double *value);

/* strtod in the C locale, for a number at the start of longer text. */
double tt_strtod(const char *text, char **end);

#endif
