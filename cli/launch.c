#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exit.h"
#include "mpiexec.h"

/* Set for the workers, to the terminal's width. */
static const char supervisor_variable[] = "TUTTI_SUPERVISOR";
/* No message can hold this byte. The exit status is the next one. */
enum { MARK = '\0', NO_STATUS = -1 };

bool has_supervisor(void) {
    return getenv(supervisor_variable) != NULL;
}

int supervisor_columns(void) {
    const char *columns = getenv(supervisor_variable);
    return columns ? (int)strtol(columns, NULL, 10) : -1;
}

void tell_supervisor(int exit_status) {
    if (has_supervisor()) fprintf(stderr, "%c%c", MARK, exit_status);
}

static int terminal_columns(const arguments *parsed) {
    const char *kind = getenv("TERM");
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0) ||
        (parsed->json && isatty(STDOUT_FILENO)))
        return -1;
    return size.ws_col ? size.ws_col : 80;
}

static void run_mpiexec(const arguments *parsed, int errors) {
    char columns[16];
    snprintf(columns, sizeof columns, "%d", terminal_columns(parsed));
    setenv(supervisor_variable, columns, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* no worker outlives a supervisor that is killed */
    dup2(errors, STDERR_FILENO);
    /* It would swallow the input of a shell loop around it. */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) dup2(nothing, STDIN_FILENO);
    become_mpiexec(parsed);
    tell_supervisor(EXIT_BAD_INPUT);
    _exit(EXIT_BAD_INPUT);
}

static volatile sig_atomic_t child, caught;

/* What comes from the terminal has reached mpiexec too, and a second one would make it panic. */
static void forward(int number, siginfo_t *info, void *context) {
    (void)context;
    caught = number;
    if (info->si_code != SI_KERNEL) kill(child, number);
}

static void forward_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

/* Returns the status behind the mark, or NO_STATUS. */
static int relay(int errors) {
    int status = NO_STATUS;
    bool is_marked = false;
    char bytes[4096], last = '\n';
    for (ssize_t size; (size = read(errors, bytes, sizeof bytes)) > 0;) {
        size_t shown = is_marked ? 0 : strnlen(bytes, (size_t)size);
        size_t next = is_marked ? 0 : shown + 1;
        fwrite(bytes, 1, shown, stderr);
        if (shown) last = bytes[shown - 1];
        is_marked = shown < (size_t)size;
        if (status == NO_STATUS && next < (size_t)size) status = (unsigned char)bytes[next];
    }
    if (!is_marked && last != '\n') fputc('\n', stderr); /* the bar */
    return status;
}

static int explain_silence(int ending) {
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
    fprintf(stderr, "tutti: the workers ended without a result: mpiexec %s %d\n",
            WIFEXITED(ending) ? "exited with status" : "was killed by signal",
            WIFEXITED(ending) ? WEXITSTATUS(ending) : WTERMSIG(ending));
    return EXIT_FAILED;
}

int launch_workers(const arguments *parsed) {
    int errors[2];
    child = pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        fprintf(stderr, "tutti: cannot start the workers: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    if (child == 0) run_mpiexec(parsed, errors[1]);
    close(errors[1]);
    forward_signals();
    int status = relay(errors[0]), ending = 0;
    close(errors[0]);
    waitpid(child, &ending, 0);
    return status != NO_STATUS ? status : explain_silence(ending);
}
