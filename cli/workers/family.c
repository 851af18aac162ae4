#include "workers/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The number after `key` in the first entry of a process's file that starts so; -1 if none does. */
static long long find_number(pid_t pid, const char *name, int separator, const char *key,
                             int base) {
    char path[64], *entry = NULL;
    size_t capacity = 0;
    long long number = -1;
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    FILE *file = fopen(path, "re");
    if (!file) return -1;
    while (number < 0 && getdelim(&entry, &capacity, separator, file) > 0)
        if (strncmp(entry, key, strlen(key)) == 0)
            number = (long long)(strtoull(entry + strlen(key), NULL, base) & 0xffffffff);
    free(entry);
    fclose(file);
    return number;
}

static pid_t parent_of(pid_t pid) {
    return (pid_t)find_number(pid, "status", '\n', "PPid:", 10);
}

bool descends_from(pid_t pid, pid_t ancestor) {
    do
        pid = parent_of(pid);
    while (pid > 1 && pid != ancestor);
    return pid == ancestor;
}

void visit_family(relative_visitor *visit, void *user) {
    DIR *all = opendir("/proc");
    if (!all) return;
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && descends_from(pid, getpid())) visit(pid, user);
    }
    closedir(all);
}

typedef struct delivery {
    int number, count;
    relative_test *test;
} delivery;

static void deliver(pid_t pid, void *user) {
    delivery *self = user;
    if (!self->test || self->test(pid, self->number)) self->count += kill(pid, self->number) == 0;
}

int signal_family(int number, relative_test *test) {
    delivery self = {number, 0, test};
    visit_family(deliver, &self);
    return self.count;
}

static int declared_rank(pid_t pid) {
    long long rank = find_number(pid, "environ", '\0', "OMPI_COMM_WORLD_RANK=", 10);
    return (int)(rank >= 0 ? rank : find_number(pid, "environ", '\0', "PMI_RANK=", 10));
}

int mpi_rank_of(pid_t pid) {
    return declared_rank(parent_of(pid)) < 0 ? declared_rank(pid) : -1;
}

bool catches_signal(pid_t pid, int number) {
    long long caught = find_number(pid, "status", '\n', "SigCgt:", 16);
    return caught > 0 && caught >> (number - 1) & 1;
}
