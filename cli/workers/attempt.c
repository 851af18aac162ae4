#include "workers/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "exit.h"
#include "workers/deaths.h"
#include "workers/family.h"
#include "workers/mpiexec.h"
#include "workers/signals.h"
#include "workers/supervisor.h"

enum { TICK_MS = 100 };
/* For a worker on this host to be ready for a signal, and for mpiexec to clean up. */
static const double READY_WITHIN_S = 10, CLEAN_WITHIN_S = 10;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int terminal_columns(const launch_plan *plan) {
    const char *kind = getenv("TERM");
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0) ||
        (plan->prints_json && isatty(STDOUT_FILENO)))
        return -1;
    return size.ws_col ? size.ws_col : 80;
}

/* It gets a process group of its own, since mpiexec answers Ctrl-C by killing the workers. */
static void become_child(const attempt *self, pid_t parent, int output, int errors) {
    const launch_plan *plan = self->plan;
    if (!plan->program)
        introduce_supervisor((supervisor){parent, terminal_columns(plan), self->restarts_made});
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, plan->workers > 1 ? SIGTERM : SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILED);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (output >= 0) dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    /* It would swallow the input of a shell loop around it. */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) dup2(nothing, STDIN_FILENO);
    become_workers(plan);
    tell_supervisor(EXIT_BAD_INPUT);
    _exit(EXIT_BAD_INPUT);
}

static bool start_child(attempt *self) {
    int output[2] = {-1, -1}, errors[2];
    bool sifts = !self->plan->program && self->plan->workers > 1;
    pid_t parent = getpid();
    if (self->signals < 0 || pipe2(errors, O_CLOEXEC) != 0) return false;
    if (sifts && pipe2(output, O_CLOEXEC) != 0) return false;
    self->child = fork();
    if (self->child == 0) become_child(self, parent, output[1], errors[1]);
    close(errors[1]);
    if (sifts) close(output[1]);
    self->errors = errors[0];
    return self->child > 0 &&
           (!sifts || sieve_open(&self->output, output[0], self->plan->prints_json));
}

static bool is_worker(pid_t pid, int number) {
    (void)number;
    return mpi_rank_of(pid) >= 0;
}

static bool is_ready_worker(pid_t pid, int number) {
    return mpi_rank_of(pid) >= 0 && catches_signal(pid, number);
}

static void take_outcome(attempt *self, int outcome) {
    self->outcome = outcome;
    self->deadline = fmin(self->deadline, now() + CLEAN_WITHIN_S);
    if (outcome & CANNOT_END) signal_family(SIGKILL, is_worker);
}

static void relay(attempt *self) {
    char bytes[4096];
    ssize_t size = read(self->errors, bytes, sizeof bytes);
    if (size <= 0) {
        close(self->errors);
        self->errors = -1;
        return;
    }
    size_t shown = self->is_marked ? 0 : self->plan->program ? (size_t)size : strnlen(bytes, size);
    size_t next = self->is_marked ? 0 : shown + 1;
    fwrite(bytes, 1, shown, stderr);
    if (shown) self->is_mid_line = bytes[shown - 1] != '\n';
    self->is_marked = shown < (size_t)size;
    if (self->outcome == NO_OUTCOME && next < (size_t)size)
        take_outcome(self, (unsigned char)bytes[next]);
}

/* One worker that gets the signal stops all. It goes to them directly, once they can take it:
 * mpiexec passes on only SIGUSR1, and also to the commands that workers read from. */
static void deliver_stop(attempt *self) {
    int number =
        self->stop_signal == SIGTERM || self->stop_signal == SIGINT ? self->stop_signal : SIGUSR1;
    bool is_late = now() - self->stop_time > READY_WITHIN_S;
    bool needs_no_handler = !self->plan->saves_on_signals && number != SIGUSR1;
    if (self->plan->workers > 1)
        self->is_stop_delivered =
            signal_family(number, needs_no_handler ? is_worker : is_ready_worker) > 0 ||
            (is_late && kill(self->child, SIGUSR1) == 0);
    else if (is_late || needs_no_handler || catches_signal(self->child, number))
        self->is_stop_delivered = kill(self->child, number) == 0;
}

static void suspend(void) {
    signal_family(SIGSTOP, NULL);
    raise(SIGSTOP);
    signal_family(SIGCONT, NULL);
}

static void reap(attempt *self) {
    int ending = 0;
    for (pid_t pid; (pid = waitpid(-1, &ending, WNOHANG)) > 0;) {
        if (pid != self->child) continue;
        self->child = 0;
        self->ending = ending;
    }
}

/* Another program may take a second signal as the order to give up; this one ignores it. */
static void take_signal(attempt *self, int number, int cause) {
    if (number == SIGCHLD) {
        reap(self);
    } else if (number == SIGTSTP) {
        suspend();
    } else {
        if (self->plan->saves_on_signals) answer_keyboard(number, cause);
        self->stop_signal = number;
        self->stop_time = now();
        self->is_stop_delivered = false;
    }
}

/* Tells whether anything happened. */
static bool attend(attempt *self, int milliseconds) {
    struct pollfd sources[] = {{self->errors, POLLIN}, {self->signals, POLLIN}};
    if (poll(sources, 2, milliseconds) < 1) return false;
    if (sources[0].revents) relay(self);
    for (struct signalfd_siginfo info; read(self->signals, &info, sizeof info) == sizeof info;)
        take_signal(self, (int)info.ssi_signo, info.ssi_code);
    return true;
}

static bool has_succeeded(const attempt *self) {
    return !self->child && WIFEXITED(self->ending) && WEXITSTATUS(self->ending) == EXIT_DONE;
}

/* What a program that succeeded has left running, it meant to. */
static void clean_up(attempt *self) {
    if (!self->plan->program || !has_succeeded(self)) {
        double deadline = now() + CLEAN_WITHIN_S;
        while (signal_family(SIGKILL, NULL) > 0 && now() < deadline)
            attend(self, TICK_MS);
    }
    while (attend(self, 0)) {
    }
    if (self->errors >= 0) close(self->errors);
    self->output_error = sieve_close(&self->output);
    if (self->is_mid_line) fputc('\n', stderr); /* the bar */
}

void run_attempt(attempt *self) {
    self->outcome = NO_OUTCOME;
    self->deadline = self->plan->limit_s > 0 ? now() + self->plan->limit_s : INFINITY;
    if (!start_child(self)) {
        fprintf(stderr, "tutti: cannot start the workers: %s\n", strerror(errno));
        self->outcome = EXIT_FAILED;
        return;
    }
    deaths order;
    deaths_open(&order, self->plan->workers);
    for (double began = now(); self->child && now() < self->deadline;) {
        bool has_errand = (now() - began < READY_WITHIN_S && deaths_find_workers(&order)) ||
                          (self->stop_signal && !self->is_stop_delivered);
        attend(self, has_errand || isfinite(self->deadline) ? TICK_MS : -1);
        if (self->child && self->stop_signal && !self->is_stop_delivered) deliver_stop(self);
    }
    self->first_to_end = deaths_close(&order);
    self->is_overdue = self->child != 0;
    clean_up(self);
}
