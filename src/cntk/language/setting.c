#include "cntk/language/setting.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "cntk/language/syntax.h"

enum { SHOWN_BYTES = 80 };

/* "KEY = VALUE", or the key alone where the value is too long to quote. */
static const char *quote(const tt_setting *setting) {
    if (strlen(setting->text) > SHOWN_BYTES || strchr(setting->text, '\n')) return setting->key;
    return tt_document_format(setting->document, "%s = %s", setting->key,
                              *setting->text ? setting->text : "\"\"");
}

void tt_setting_reject(const tt_setting *setting, const char *format, ...) {
    if (!setting || tt_document_failed(setting->document)) return;
    char reason[TT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    tt_document_fail(setting->document, TUTTI_ERR_USAGE, setting->origin, "%s: %s", quote(setting),
                     reason);
}

void tt_setting_refuse(const tt_setting *setting, const char *instead) {
    if (!setting || tt_document_failed(setting->document)) return;
    tt_document_fail(setting->document, TUTTI_ERR_UNSUPPORTED, setting->origin,
                     "%s is not supported; %s", quote(setting), instead);
}

bool tt_setting_bool(const tt_setting *setting, bool fallback) {
    static const tt_choice words[] = {{"true", 1}, {"t", 1}, {"1", 1}, {"false", 0},
                                      {"f", 0},    {"0", 0}, {"", 0}};
    if (!setting) return fallback;
    for (size_t i = 0; i < TT_COUNT(words); i++)
        if (strcasecmp(setting->text, words[i].word) == 0) return words[i].value;
    tt_setting_reject(setting, "expected true or false");
    return fallback;
}

int64_t tt_setting_integer(const tt_setting *setting, int64_t min, int64_t max, int64_t fallback) {
    if (!setting) return fallback;
    int64_t value = 0;
    if (!tt_parse_integer(setting->text, &value))
        tt_setting_reject(setting, "expected a whole number, in at most 18 plain digits");
    else if (value < min)
        tt_setting_reject(setting, "must be at least %" PRId64, min);
    else if (value > max)
        tt_setting_reject(setting, "must be at most %" PRId64, max);
    else
        return value;
    return fallback;
}

uint64_t tt_setting_count(const tt_setting *setting, int64_t min, uint64_t fallback) {
    int64_t value = tt_setting_integer(setting, min, INT64_MAX, -1);
    return value < 0 ? fallback : (uint64_t)value;
}

/* Windows prints infinity as 1#INF, and configs write it so. */
static bool parse_real(const char *text, double *value) {
    char *end = NULL;
    *value = tt_strtod(text, &end);
    if (end == text) return false;
    if (strcasecmp(end, "#INF") != 0) return *end == '\0';
    *value = INFINITY;
    return true;
}

double tt_setting_real(const tt_setting *setting, tt_real_range range, double fallback) {
    if (!setting) return fallback;
    double value = 0;
    if (!parse_real(setting->text, &value))
        tt_setting_reject(setting, "expected a number");
    else if (range == TT_REAL_FINITE && !isfinite(value))
        tt_setting_reject(setting, "must be finite");
    else if (range == TT_REAL_NOT_NEGATIVE && !(value >= 0 && isfinite(value)))
        tt_setting_reject(setting, "must be finite and at least 0");
    else if (range == TT_REAL_POSITIVE && !(value > 0))
        tt_setting_reject(setting, "must be above 0");
    else if (range == TT_REAL_LIMIT && !(value >= 0))
        tt_setting_reject(setting, "must be at least 0");
    else if (range == TT_REAL_FRACTION && !(value >= 0 && value < 1))
        tt_setting_reject(setting, "must be at least 0 and below 1");
    else
        return value;
    return fallback;
}

const char *tt_setting_text(const tt_setting *setting, const char *fallback) {
    return setting ? setting->text : fallback;
}

tutti_path tt_setting_path(const tt_setting *setting) {
    if (!setting || !*setting->text) return (tutti_path){0};
    return (tutti_path){setting->text, setting->origin};
}

/* Of synonyms, which stand next to each other, only the first is listed. */
static const char *list_choices(tt_document *document, const tt_choice *choices) {
    const char *list = NULL;
    for (const tt_choice *choice = choices; choice->word; choice++) {
        if (choice->value == TT_NOT_YET || (list && choice->value == choice[-1].value)) continue;
        list = list ? tt_document_format(document, "%s, %s", list, choice->word) : choice->word;
    }
    return tt_document_format(document, "tutti takes %s", list ? list : "no such value");
}

int tt_setting_choice(const tt_setting *setting, const tt_choice *choices, int fallback) {
    if (!setting || tt_document_failed(setting->document)) return fallback;
    const tt_choice *choice = choices;
    while (choice->word && strcasecmp(choice->word, setting->text) != 0)
        choice++;
    if (!choice->word)
        tt_setting_reject(setting, "unknown value; %s", list_choices(setting->document, choices));
    else if (choice->value == TT_NOT_YET)
        tt_setting_refuse(setting, list_choices(setting->document, choices));
    else
        return choice->value;
    return fallback;
}

tt_setting_list tt_setting_array(tt_setting *setting) {
    if (!setting) return (tt_setting_list){0};
    if (!setting->elements.items) setting->elements = tt_syntax_parse_array(setting);
    return setting->elements;
}

tt_setting *tt_setting_at(tt_setting_list list, size_t index) {
    return list.count ? &list.items[tt_min(index, list.count - 1)] : NULL;
}

tutti_schedule tt_setting_schedule(tt_setting *setting, tt_real_range range) {
    tt_setting_list list = tt_setting_array(setting);
    if (list.count == 0) return (tutti_schedule){0};
    double *values = TT_DOCUMENT_NEW(setting->document, double, list.count);
    if (!values) return (tutti_schedule){0};
    for (size_t i = 0; i < list.count; i++)
        values[i] = tt_setting_real(&list.items[i], range, 0);
    return (tutti_schedule){values, list.count};
}

tutti_schedule tt_setting_counts(tt_setting *setting) {
    tt_setting_list list = tt_setting_array(setting);
    for (size_t i = 0; i < list.count; i++)
        tt_setting_integer(&list.items[i], 1, INT32_MAX, 1);
    return tt_setting_schedule(setting, TT_REAL_POSITIVE);
}
