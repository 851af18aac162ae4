/* A setting's text as a typed value. Each function gives `fallback` for an absent (NULL) setting,
 * and also, after recording the failure, for a bad one. */
#ifndef TUTTI_CNTK_LANGUAGE_SETTING_H
#define TUTTI_CNTK_LANGUAGE_SETTING_H

#include "cntk/language/document.h"
#include "tutti/reader.h"
#include "tutti/schedule.h"

/* Fails with "ORIGIN: KEY = VALUE: REASON". */
void tt_setting_reject(const tt_setting *setting, const char *format, ...) TT_PRINTF(2, 3);
/* Fails because the setting asks for a feature that tutti lacks. `instead` says what works. */
void tt_setting_refuse(const tt_setting *setting, const char *instead);

bool tt_setting_bool(const tt_setting *setting, bool fallback);
int64_t tt_setting_integer(const tt_setting *setting, int64_t min, int64_t max, int64_t fallback);
/* An integer from `min` up. */
uint64_t tt_setting_count(const tt_setting *setting, int64_t min, uint64_t fallback);

typedef enum tt_real_range {
    TT_REAL_FINITE,
    TT_REAL_NOT_NEGATIVE, /* and finite */
    TT_REAL_POSITIVE,     /* or infinite */
    TT_REAL_LIMIT,        /* from 0 up, or infinite */
    TT_REAL_FRACTION      /* from 0 up to, not including, 1 */
} tt_real_range;

double tt_setting_real(const tt_setting *setting, tt_real_range range, double fallback);

const char *tt_setting_text(const tt_setting *setting, const char *fallback);
/* With a NULL path where the setting is absent or empty. */
tutti_path tt_setting_path(const tt_setting *setting);

/* A list of choices ends with a NULL word. Case is ignored. */
typedef struct tt_choice {
    const char *word;
    int value;
} tt_choice;

enum { TT_NOT_YET = -1 }; /* the value of a word that CNTK takes and tutti refuses */

int tt_setting_choice(const tt_setting *setting, const tt_choice *choices, int fallback);

/* Empty for an absent setting. */
tt_setting_list tt_setting_array(tt_setting *setting);
tutti_schedule tt_setting_schedule(tt_setting *setting, tt_real_range range);
/* A schedule of integers from 1 up. */
tutti_schedule tt_setting_counts(tt_setting *setting);
/* Past the end, the last element; NULL for an empty list. */
tt_setting *tt_setting_at(tt_setting_list list, size_t index);

#endif
