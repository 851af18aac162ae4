/* One document at a time, loaded from text. It is freed by the next load, or at exit. */
#ifndef TUTTI_TESTS_CNTK_FIXTURE_H
#define TUTTI_TESTS_CNTK_FIXTURE_H

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"
#include "support/support.h"

extern tt_document document;
extern tt_cntk_plan plan;

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

tutti_status load_arguments(const char *const *arguments);
/* Saves the text as a.cntk, and loads that file. */
tutti_status load(const char *text);
/* Plans the loaded document, for workers with 8 cores and 4 threads each. */
tutti_status make_plan(int workers);
/* Loads a small config of one train command, `train`, with more lines as an argument, and plans it
 * for one worker. */
tutti_status plan_example(const char *override);

/* The setting at a path such as "train/SGD/maxEpochs", or NULL. */
tt_setting *get(const char *path);
/* Its text; "(none)" where it is absent. */
const char *text_at(const char *path);
/* Its elements, joined by '|'. */
const char *elements_at(const char *path);
/* The status after looking it up. */
tutti_status status_at(const char *path);
/* The notes and warnings so far, one on each line. */
const char *notices(void);

#endif
