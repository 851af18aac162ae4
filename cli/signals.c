#include "signals.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

static const int numbers[] = {SIGUSR1, SIGTERM, SIGINT, SIGALRM};
static _Atomic(tutti_job *) running_job;
static atomic_bool was_signalled;

void add_stop_signals(sigset_t *set) {
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(set, numbers[i]);
}

void stop_after(double seconds) {
    long long microseconds = llround(ceil(seconds * 1e6));
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

void answer_keyboard(int number, int cause) {
    static const char text[] =
        "\nStopping at the next step. Ctrl-\\ ends the job at once, without saving.\n";
    int error = errno;
    if (number == SIGINT && cause == SI_KERNEL && write(STDERR_FILENO, text, sizeof text - 1) < 0)
        errno = error;
}

static void request_stop(int number, siginfo_t *info, void *context) {
    (void)context;
    answer_keyboard(number, info->si_code);
    was_signalled = true;
    tutti_job *job = running_job;
    if (job) tutti_job_request_stop(job);
}

void catch_stop_signals(void) {
    struct sigaction action = {.sa_sigaction = request_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
    add_stop_signals(&action.sa_mask);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

void pass_stop_signals_to(tutti_job *job) {
    running_job = job;
    if (job && was_signalled) tutti_job_request_stop(job);
}
