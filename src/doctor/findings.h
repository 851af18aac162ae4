/* The doctor's examinations. Each adds to a list of findings. */
#ifndef TUTTI_DOCTOR_FINDINGS_H
#define TUTTI_DOCTOR_FINDINGS_H

#include <stdio.h>

#include "base/array.h"
#include "base/text.h"
#include "doctor/doctor.h"

/* A zeroed list is empty. Adding cannot fail: check `is_incomplete` at the end. */
typedef struct tt_findings {
    TT_ARRAY(tt_finding) all;
    bool is_incomplete;
    tt_finding spare; /* is handed out when memory runs out */
} tt_findings;

/* The result is valid until the next call. */
tt_finding *tt_findings_add(tt_findings *findings, const char *topic, const char *format, ...)
    TT_PRINTF(3, 4);
void tt_finding_advise(tt_finding *finding, const char *format, ...) TT_PRINTF(2, 3);
/* The format gives a member, such as "\"cores\":%d". */
void tt_finding_add_field(tt_finding *finding, const char *format, ...) TT_PRINTF(2, 3);

/* These concern one worker, or its host. */
TT_MUST_USE tutti_status tt_examine_seat(tt_findings *findings, const tutti_job_info *job);
/* `library` is NVML's. Returns how many GPUs there are. */
size_t tt_examine_gpus(tt_findings *findings, const char *library);
/* `devices` is sysfs's folder of PCI devices. */
void tt_examine_bridges(tt_findings *findings, const char *devices, size_t n_gpus);

/* These are collective, and give all workers the same findings. */
TT_MUST_USE tutti_status tt_examine_sums(tt_findings *findings, tutti_job *job);
TT_MUST_USE tutti_status tt_examine_link(tt_findings *findings, tutti_job *job);
TT_MUST_USE tutti_status tt_examine_folder(tt_findings *findings, tutti_job *job, const char *path);

#endif
