/* The signals that ask a job to save and stop. */
#ifndef TUTTI_CLI_WORKERS_SIGNALS_H
#define TUTTI_CLI_WORKERS_SIGNALS_H

#include <signal.h>

#include "tutti/job.h"

/* SIGUSR1, SIGTERM, SIGINT, and SIGALRM, which stands for --max-time. */
void add_stop_signals(sigset_t *set);
/* Those that say that the user has gone: SIGPIPE, and SIGHUP unless `nohup` has it ignored. */
void add_parting_signals(sigset_t *set);
/* Sends this process SIGALRM after so many seconds, unless they are 0. */
void stop_after(double seconds);

/* If the signal is a Ctrl-C, says what happens next. `cause` is its si_code. */
void answer_keyboard(int number, int cause);

/* For a worker. A signal that comes before the job is open is kept for it. */
void catch_stop_signals(void);
/* Calls `give_up`, on a thread of its own, if the process is still there a few seconds after a
 * signal to stop. */
void on_overdue_stop(void (*give_up)(void));
/* NULL once the job has ended. */
void pass_stop_signals_to(tutti_job *job);

#endif
