#include "report/page/units.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"

static const tt_label dash = {"–"};

TT_PRINTF(1, 2) static tt_label print(const char *format, ...) {
    tt_label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

/* 2e-4 for 2e-04, and 1e9 for 1e+09. */
static tt_label scientific(double value, int digits) {
    tt_label label = print("%.*e", digits - 1, value);
    char *exponent = strchr(label.text, 'e');
    *exponent = '\0';
    return print("%ge%ld", strtod(label.text, NULL), strtol(exponent + 1, NULL, 10));
}

static tt_label with_prefix(double value, int digits) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    if (!isfinite(value)) return dash;
    value = strtod(print("%.*e", digits - 1, value).text, NULL);
    if (fabs(value) >= 1e15 || (value != 0 && fabs(value) < 1e-3)) return scientific(value, digits);
    size_t power = 0;
    for (; fabs(value) >= 1000; power++)
        value /= 1000;
    return print("%.*g%s", digits, value, prefixes[power]);
}

tt_label tt_as_round(double value) {
    return with_prefix(value, 5);
}

tt_label tt_as_amount(double value) {
    return with_prefix(value, 3);
}

tt_label tt_as_number(double value) {
    return fabs(value) >= 1e-3 && fabs(value) < 999.9 ? print("%#.4g", value)
                                                      : with_prefix(value, 4);
}

tt_label tt_as_count(double value) {
    if (!(value >= 0 && value < 1e15)) return tt_as_amount(value);
    value = round(value);
    if (value < 1000) return print("%.0f", value);
    return print("%s,%03.0f", tt_as_count(floor(value / 1000)).text, fmod(value, 1000));
}

tt_label tt_as_round_percent(double fraction) {
    return isfinite(fraction) ? print("%s%%", tt_as_round(100 * fraction).text) : dash;
}

tt_label tt_as_error(double fraction) {
    return fabs(fraction) < 10 ? print("%.2f%%", 100 * fraction) : tt_as_round_percent(fraction);
}

tt_label tt_as_share(double fraction) {
    return isfinite(fraction) ? print("%.0f%%", 100 * fraction) : dash;
}

tt_label tt_as_duration(double seconds) {
    if (!(seconds >= 0 && seconds < 1e12)) return dash;
    if (seconds < 0.9995) return print("%.0f ms", 1000 * seconds);
    if (seconds < 59.95) return print("%.1f s", seconds);
    long long whole = llround(seconds), minutes = whole / 60, hours = minutes / 60;
    if (hours == 0) return print("%lld min %lld s", minutes, whole % 60);
    if (hours < 48) return print("%lld h %lld min", hours, minutes % 60);
    return print("%lld d %lld h", hours / 24, hours % 24);
}

tt_label tt_as_date(double time) {
    tt_label label;
    struct tm local;
    if (!(time > 0 && time < 1e11) || !localtime_r(&(time_t){(time_t)time}, &local)) return dash;
    return strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M %Z", &local) ? label : dash;
}
