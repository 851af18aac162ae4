#include "api/check.h"
#include "train/arrays/loop.h"
#include "train/choice.h"

tutti_status tutti_device_choose(tutti_job *job, const tutti_device_options *options,
                                 tutti_device *device) {
    static const tutti_device_options defaults = {0};
    if (!options) options = &defaults;
    TT_REQUIRE(device && (options->excluded || !options->n_excluded));
    if (!job) {
        TT_TRY(tt_job_open_alone(&job));
        return tutti_job_close(job, tt_choose_device(job, options, device));
    }
    TT_TRY(tt_check_job(job));
    TT_TRY(tt_loops_wait(job));
    return tt_job_share_failure(job, tt_choose_device(job, options, device));
}
