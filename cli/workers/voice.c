#include "workers/voice.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "exit.h"
#include "workers/family.h"
#include "workers/supervisor.h"

/* Launchers kill all workers once one has exited, so the others wait for the speaker. A supervisor
 * cuts that short. */
enum { SPEAKER_GRACE_S = 3, LOCK_PATIENCE_S = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tutti_console *console;
static bool speaks_as_cntk;
static bool has_log_file, has_started; /* until then, the console holds its lines back */

static void pass_to_console(const tutti_event *event, void *job) {
    const char *activity = tutti_job_set_activity(job, "writing the log");
    pthread_mutex_lock(&lock);
    has_started |= event->kind == TUTTI_EVENT_START;
    tutti_console_listen(event, console);
    pthread_mutex_unlock(&lock);
    tutti_job_set_activity(job, activity);
}

tutti_status voice_open_console(tutti_job *job, const tutti_console_options *options) {
    pthread_mutex_lock(&lock);
    has_log_file = options->path != NULL;
    tutti_status status = tutti_console_open(tutti_job_describe(job), options, &console);
    pthread_mutex_unlock(&lock);
    return status == TUTTI_OK ? tutti_job_listen(job, pass_to_console, job) : status;
}

bool voice_has_console(void) {
    return console != NULL;
}

static tutti_status say_last_words(tutti_console *log, tutti_status status) {
    if (speaks_as_cntk) return tutti_console_close(log, status);
    if (status != TUTTI_OK) fprintf(stderr, "tutti: %s\n", tutti_last_error());
    return status;
}

bool voice_waits_for_its_turn(void) {
    return mpi_rank_of(getpid()) <= 0 || nanosleep(&(struct timespec){SPEAKER_GRACE_S}, NULL) == 0;
}

tutti_status voice_finish(tutti_status status) {
    pthread_mutex_lock(&lock);
    status = say_last_words(console, status);
    console = NULL;
    tell_supervisor(exit_status(status));
    pthread_mutex_unlock(&lock);
    return status;
}

/* The log may be the very file that the worker is stuck on. */
static bool try_lock(void) {
    return pthread_mutex_timedlock(&lock, &(struct timespec){time(NULL) + LOCK_PATIENCE_S}) == 0;
}

static void warn(const char *message) {
    bool is_locked = try_lock(), is_logged = is_locked && console;
    if (is_logged && (has_started || has_log_file))
        tutti_console_listen(&(tutti_event){TUTTI_EVENT_WARNING, message}, console);
    if (!is_logged || !has_started || has_log_file) fprintf(stderr, "WARNING: %s\n", message);
    if (is_locked) pthread_mutex_unlock(&lock);
}

/* It keeps the lock, so that the worker's own thread says no more. */
static void end_process(const tutti_alert *alert) {
    bool is_locked = try_lock();
    if (alert->speaks) {
        say_last_words(is_locked ? console : NULL, alert->status);
        tell_supervisor(exit_status(alert->status) |
                        (alert->status == TUTTI_ERR_WORKERS ? CANNOT_END : 0));
    }
    if (!alert->speaks || (find_supervisor().pid && tutti_job_launched_workers() > 1))
        sleep(SPEAKER_GRACE_S);
    _exit(exit_status(alert->status));
}

/* Nothing is lost yet but the indexing, which cannot be asked to stop. */
void voice_stop_if_unstarted(void) {
    pthread_mutex_lock(&lock);
    if (console && !has_started) {
        tutti_console_close(
            console, tutti_fail(TUTTI_STOPPED, "Stopped on request while indexing the data."));
        tell_supervisor(EXIT_STOPPED | CANNOT_END);
        if (find_supervisor().pid && tutti_job_launched_workers() > 1) sleep(SPEAKER_GRACE_S);
        _exit(EXIT_STOPPED);
    }
    pthread_mutex_unlock(&lock);
}

static void heed(const tutti_alert *alert, void *user) {
    (void)user;
    if (alert->status != TUTTI_OK)
        end_process(alert);
    else if (alert->speaks)
        warn(alert->message);
}

void voice_speak_as_cntk(void) {
    speaks_as_cntk = true;
}

tutti_status voice_heed_alerts(tutti_job *job) {
    return tutti_job_on_alert(job, heed, NULL);
}
