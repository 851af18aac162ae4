/* The settings that a checkpoint records, so that a restart can tell what has changed. They form a
 * JSON object of texts under the config's keys, and those that are 0 or empty are left out. */
#ifndef TUTTI_TRAIN_CHECKPOINTS_SETTINGS_H
#define TUTTI_TRAIN_CHECKPOINTS_SETTINGS_H

#include <jansson.h>

#include "base/notice.h"
#include "base/text.h"
#include "tutti/trainer.h"

/* These add to `settings`. The second needs the readers as training will use them. */
TT_MUST_USE tutti_status tt_settings_of_trainer(json_t *settings,
                                                const tutti_trainer_options *options);
TT_MUST_USE tutti_status tt_settings_of_fit(json_t *settings, const tutti_fit_options *options);
TT_MUST_USE tutti_status tt_settings_of_data(json_t *settings, const tutti_reader *reader);

bool tt_setting_differs(json_t *settings, json_t *others, const char *key);
/* Appends its value in `settings`, or "not set". Of a front end, that is only the options that
 * differ from those in `others`. */
void tt_setting_word(tt_text *text, json_t *settings, json_t *others, const char *key);

/* Those that a run cannot change, as a new object; NULL if memory runs out. */
json_t *tt_settings_fixed(json_t *settings);

/* Fails, listing them, if settings have changed that a run cannot change; and else notes each
 * change. `saved` is the JSON of the checkpoint at `path`, or "" if it records none. */
TT_MUST_USE tutti_status tt_settings_compare(const char *saved, json_t *present, const char *path,
                                             tt_notifier notifier);

#endif
