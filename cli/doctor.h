/* `tutti doctor`. */
#ifndef TUTTI_CLI_DOCTOR_H
#define TUTTI_CLI_DOCTOR_H

#include "arguments.h"
#include "tutti/job.h"

/* Shortens the timeout of jobs that open from now on, unless the user has chosen one. Returns the
 * seconds within which the whole examination must end. */
double limit_doctor(void);
TUTTI_MUST_USE tutti_status run_doctor(const arguments *parsed, tutti_job *job);

#endif
