/* `tutti doctor`: what a job's hosts and network are like. It changes nothing, and writes no file.
 */
#ifndef TUTTI_DOCTOR_DOCTOR_H
#define TUTTI_DOCTOR_DOCTOR_H

#include "tutti/job.h"

/* It holds no pointer, so that it can travel. */
typedef struct tt_finding {
    char topic[16];
    char host[64]; /* empty if it concerns the whole job */
    char message[512];
    char advice[384]; /* empty if all is well */
    char fields[160]; /* further members of a JSON object, each after a comma */
} tt_finding;

typedef void tt_finding_handler(const tt_finding *finding);

/* Collective. Worker 0 shows each finding as soon as it is made. Fails if the workers cannot
 * cooperate. */
TUTTI_MUST_USE tutti_status tt_doctor_examine(tutti_job *job, const char *folder,
                                              tt_finding_handler *show);

#endif
