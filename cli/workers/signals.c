#include "workers/signals.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

enum { OVERDUE_AFTER_S = 3 };

static const int numbers[] = {SIGUSR1, SIGTERM, SIGINT, SIGALRM};
static _Atomic(tutti_job *) running_job;
static atomic_bool was_signalled;
static sem_t first_signal;
static void (*overdue_handler)(void);

void add_stop_signals(sigset_t *set) {
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(set, numbers[i]);
}

void add_parting_signals(sigset_t *set) {
    struct sigaction hang_up;
    sigaddset(set, SIGPIPE);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(set, SIGHUP);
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

/* Any other broken pipe is an error of the write that meets it. */
static bool has_lost_its_reader(void) {
    struct pollfd outputs[] = {{STDOUT_FILENO}, {STDERR_FILENO}};
    int error = errno, n_broken = poll(outputs, 2, 0);
    errno = error;
    return n_broken > 0;
}

static void request_stop(int number, siginfo_t *info, void *context) {
    (void)context;
    if (number == SIGPIPE && !has_lost_its_reader()) return;
    answer_keyboard(number, info->si_code);
    if (!atomic_exchange(&was_signalled, true)) sem_post(&first_signal);
    tutti_job *job = running_job;
    if (job) tutti_job_request_stop(job);
}

void catch_stop_signals(void) {
    struct sigaction action = {.sa_sigaction = request_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    sem_init(&first_signal, 0, 0);
    add_stop_signals(&action.sa_mask);
    add_parting_signals(&action.sa_mask);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&action.sa_mask, number) == 1) sigaction(number, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

static void *await_overdue_stop(void *user) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (sem_wait(&first_signal) != 0) {
    }
    sleep(OVERDUE_AFTER_S);
    overdue_handler();
    return user;
}

void on_overdue_stop(void (*give_up)(void)) {
    pthread_t thread;
    overdue_handler = give_up;
    if (pthread_create(&thread, NULL, await_overdue_stop, NULL) == 0) pthread_detach(thread);
}

void pass_stop_signals_to(tutti_job *job) {
    running_job = job;
    if (job && was_signalled) tutti_job_request_stop(job);
}
