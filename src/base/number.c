#include "base/number.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

static locale_t c_locale;

static void open_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double tt_strtod(const char *text, char **end) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return c_locale ? strtod_l(text, end, c_locale) : strtod(text, end);
}

static bool starts_with_digit(const char *text) {
    return *text >= '0' && *text <= '9';
}

bool tt_parse_unsigned(const char *text, uint64_t *value) {
    if (!starts_with_digit(text + (*text == '+'))) return false;
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno == 0 && *end == '\0';
}

bool tt_parse_integer(const char *text, int64_t *value) {
    if (!starts_with_digit(text + (*text == '+' || *text == '-'))) return false;
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

bool tt_parse_real(const char *text, double *value) {
    char *end = NULL;
    *value = tt_strtod(text, &end);
    return end != text && *end == '\0';
}
