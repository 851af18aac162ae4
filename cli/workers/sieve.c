#include "workers/sieve.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void pass_on(sieve *self, const char *line, size_t length) {
    if (self->error || (fwrite(line, 1, length, stdout) == length && fflush(stdout) == 0)) return;
    self->error = errno;
    if (self->error == EPIPE) kill(getpid(), SIGPIPE); /* the write's own is for this thread only */
}

static void *sift(void *user) {
    sieve *self = user;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, self->input)) > 0;) {
        if (self->is_json && line[0] != '{')
            fputs(line, stderr);
        else if (!self->is_json || line[length - 1] == '\n')
            pass_on(self, line, (size_t)length);
    }
    free(line);
    return NULL;
}

bool sieve_open(sieve *self, int input, bool is_json) {
    self->is_json = is_json;
    self->input = fdopen(input, "r");
    int error = self->input ? pthread_create(&self->thread, NULL, sift, self) : errno;
    if (error == 0) return true;
    if (self->input)
        fclose(self->input);
    else
        close(input);
    self->input = NULL;
    errno = error;
    return false;
}

int sieve_close(sieve *self) {
    if (!self->input) return 0;
    pthread_join(self->thread, NULL);
    fclose(self->input);
    self->input = NULL;
    return self->error;
}
