#include "workers/deaths.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workers/family.h"

void deaths_open(deaths *self, int workers) {
    *self = (deaths){epoll_create1(EPOLL_CLOEXEC), calloc((size_t)workers + 1, sizeof(int))};
    for (; self->processes && workers > 1 && self->workers < workers; self->workers++)
        self->processes[self->workers] = -1;
}

static void follow(pid_t pid, void *user) {
    deaths *self = user;
    int rank = mpi_rank_of(pid);
    if (rank < 0 || rank >= self->workers || self->processes[rank] >= 0) return;
    int process = self->processes[rank] = (int)syscall(SYS_pidfd_open, pid, 0);
    self->n_found += epoll_ctl(self->order, EPOLL_CTL_ADD, process,
                               &(struct epoll_event){EPOLLIN, {.fd = rank}}) == 0;
}

bool deaths_find_workers(deaths *self) {
    if (self->n_found < self->workers) visit_family(follow, self);
    return self->n_found < self->workers;
}

int deaths_close(deaths *self) {
    struct epoll_event first;
    bool is_known = self->n_found == self->workers && epoll_wait(self->order, &first, 1, 0) == 1;
    for (int rank = 0; rank < self->workers; rank++)
        if (self->processes[rank] >= 0) close(self->processes[rank]);
    if (self->order >= 0) close(self->order);
    free(self->processes);
    return is_known ? first.data.fd : -1;
}
