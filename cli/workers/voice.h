/* A worker's console, shared between its own thread and the one that alerts it to a lost worker. */
#ifndef TUTTI_CLI_WORKERS_VOICE_H
#define TUTTI_CLI_WORKERS_VOICE_H

#include "tutti/report.h"

/* A failure is then worded as in CNTK's log, also on a worker that has no console. */
void voice_speak_as_cntk(void);
/* From now on a stall gets a warning, and a lost worker ends this process with one message. */
TUTTI_MUST_USE tutti_status voice_heed_alerts(tutti_job *job);
TUTTI_MUST_USE tutti_status voice_open_console(tutti_job *job,
                                               const tutti_console_options *options);
bool voice_has_console(void);
/* Ends the process as stopped, if the console is open and the job has not yet started to work. */
void voice_stop_if_unstarted(void);
/* For a worker that could not join the job. Worker 0 has likely met the same fault, and gets time
 * to name it first. False if a signal ends the wait, as the launcher's does once that has happened.
 */
bool voice_waits_for_its_turn(void);
/* Ends the log, tells the supervisor, and returns the status, as tutti_console_close does. */
tutti_status voice_finish(tutti_status status);

#endif
