#include "api/check.h"
#include "train/adjust.h"

tutti_status tutti_trainer_create(tutti_job *job, tutti_model *model,
                                  const tutti_trainer_options *options, tutti_trainer **trainer) {
    TT_REQUIRE(job && model && options && trainer && options->learners && options->n_learners);
    return tt_trainer_create(job, model, options, trainer);
}

void tutti_trainer_destroy(tutti_trainer *trainer) {
    tt_trainer_destroy(trainer);
}

tutti_status tutti_trainer_fit(tutti_trainer *trainer, const tutti_fit_options *options) {
    TT_REQUIRE(trainer && options && options->data);
    TT_ACTIVITY(trainer->job, "training");
    return tt_job_share_failure(trainer->job, tt_fit(trainer, options));
}

tutti_adjust_options tutti_adjust_defaults(void) {
    return tt_adjust_defaults;
}
