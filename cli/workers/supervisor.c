#include "workers/supervisor.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workers/family.h"

/* To other hosts, Open MPI passes on only the variables with its own prefix. */
static const char variable[] = "OMPI_TUTTI_SUPERVISOR";

void introduce_supervisor(supervisor self) {
    char text[64];
    snprintf(text, sizeof text, "%d,%d,%d", self.pid, self.columns, self.restarts_made);
    setenv(variable, text, 1);
}

supervisor find_supervisor(void) {
    int fields[3] = {0};
    char *text = getenv(variable);
    for (size_t i = 0; text && i < sizeof fields / sizeof *fields; i++)
        fields[i] = (int)strtol(text + (*text == ','), &text, 10);
    return (supervisor){fields[0], fields[1], fields[2]};
}

void tell_supervisor(int outcome) {
    if (find_supervisor().pid) fprintf(stderr, "%c%c", MARK, outcome);
}

static void *await_end(void *process) {
    while (poll(process, 1, -1) < 1) {
    }
    kill(getpid(), SIGKILL);
    return NULL;
}

/* mpiexec would take seconds to end the workers, in which they would keep the next run out. */
void follow_supervisor(void) {
    static struct pollfd process = {.events = POLLIN};
    pid_t pid = find_supervisor().pid;
    if (!pid || !descends_from(getpid(), pid)) return;
    process.fd = (int)syscall(SYS_pidfd_open, pid, 0);
    pthread_t thread;
    if (process.fd >= 0 && pthread_create(&thread, NULL, await_end, &process) == 0)
        pthread_detach(thread);
}
