/* A library to preload, which makes a disk slow: every positioned read first waits SLOW_READ_MS.
 * At exit it appends the number of bytes that were so read to the file SLOW_READ_LOG. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_llong n_read;

/* With 64-bit offsets, the header gives this the name pread64. */
__attribute__((visibility("default"))) ssize_t pread(int fd, void *buf, size_t nbytes,
                                                     off_t offset) {
    const char *setting = getenv("SLOW_READ_MS");
    long delay = setting ? strtol(setting, NULL, 10) : 0;
    if (delay > 0) nanosleep(&(struct timespec){delay / 1000, delay % 1000 * 1000000}, NULL);
    ssize_t n = syscall(SYS_pread64, fd, buf, nbytes, offset);
    if (n > 0) n_read += n;
    return n;
}

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("SLOW_READ_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log) return;
    fprintf(log, "%lld\n", (long long)n_read);
    fclose(log);
}
