#include "line/values.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

enum { LARGEST_COUNT = 4096 };

static bool read_large_count(const char *text, void *value) {
    char *end = NULL;
    errno = 0;
    *(uint64_t *)value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

static bool read_count_or_zero(const char *text, void *value) {
    uint64_t count = 0;
    if (!read_large_count(text, &count) || count > LARGEST_COUNT) return false;
    *(int *)value = (int)count;
    return true;
}

static bool read_count(const char *text, void *value) {
    return read_count_or_zero(text, value) && *(int *)value > 0;
}

typedef struct unit {
    const char *name;
    double size;
} unit;

/* NaN unless `text` is a number with one of these units. */
static double in_units(const char *text, const unit *units) {
    char *end = NULL;
    double number = strtod(text, &end);
    for (; end != text && units->name; units++)
        if (strcasecmp(end, units->name) == 0) return number * units->size;
    return NAN;
}

static double in_hours_minutes_seconds(const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    for (int field = 0; field < 2; field++) {
        if (*end != ':' || !isdigit((unsigned char)end[1])) return NAN;
        number = 60 * number + (double)strtol(end + 1, &end, 10);
    }
    return *end ? NAN : number;
}

static bool keep_positive(double number, double most, void *value) {
    *(double *)value = number;
    return number >= 1e-9 && number <= most;
}

static bool read_number(const char *text, void *value) {
    *(double *)value = in_units(text, (const unit[]){{"", 1}, {NULL}});
    return isfinite(*(double *)value);
}

static bool read_duration(const char *text, void *value) {
    static const unit units[] = {{"", 1},     {"s", 1},     {"m", 60}, {"min", 60},
                                 {"h", 3600}, {"d", 86400}, {NULL}};
    double seconds = in_units(text, units);
    return keep_positive(isnan(seconds) ? in_hours_minutes_seconds(text) : seconds, 1e9, value);
}

static bool read_link_rate(const char *text, void *value) {
    static const unit units[] = {{"kbit", 1e3}, {"mbit", 1e6}, {"gbit", 1e9}, {NULL}};
    return keep_positive(in_units(text, units), 1e15, value);
}

static bool read_latency(const char *text, void *value) {
    static const unit units[] = {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {NULL}};
    return keep_positive(in_units(text, units), 1e15, value);
}

static bool read_text(const char *text, void *value) {
    *(const char **)value = text;
    return *text;
}

const value_type a_count = {"a whole number from 1 to 4096", read_count};
const value_type a_count_or_zero = {"a whole number from 0 to 4096", read_count_or_zero};
const value_type a_large_count = {"a whole number", read_large_count};
const value_type a_number = {"a number", read_number};
const value_type a_duration = {"a time such as 90s, 30m, 4h, 2d or 3:50:00", read_duration};
const value_type a_link_rate = {"a positive number of kbit, mbit or gbit, such as 10mbit",
                                read_link_rate};
const value_type a_latency = {"a positive number of us, ms or s, such as 10ms", read_latency};
const value_type a_name = {"a name", read_text};
const value_type a_path = {"a path", read_text};
