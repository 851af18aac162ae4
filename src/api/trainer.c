#include "api/check.h"
#include "train/adjust.h"
#include "train/arrays/loop.h"

tutti_status tutti_trainer_create(tutti_job *job, tutti_model *model,
                                  const tutti_trainer_options *options, tutti_trainer **trainer) {
    TT_REQUIRE(trainer);
    *trainer = NULL;
    TT_REQUIRE(model && options && options->learners && options->n_learners);
    TT_REQUIRE(tt_are_texts(options->freeze, options->n_freeze));
    TT_TRY(tt_check_job(job));
    return tt_loop_create(job, model, options, trainer);
}

void tutti_trainer_destroy(tutti_trainer *trainer) {
    if (trainer) tt_loop_destroy(trainer);
}

tutti_status tutti_trainer_close(tutti_trainer *trainer, tutti_status status) {
    return trainer ? tt_loop_close(trainer, status) : status;
}

tutti_adjust_options tutti_adjust_defaults(void) {
    return tt_adjust_defaults;
}
