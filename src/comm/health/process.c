#include "comm/health/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/array.h"

static const char overlooked_name[] = "tutti-watch";

/* Reads from `offset` on, and ends the text. */
static bool read_text(const char *path, off_t offset, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : pread(file, text, size - 1, offset);
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

typedef struct thread_id {
    long process, thread;
} thread_id;

static bool read_about(thread_id id, const char *name, char *text, size_t size) {
    char path[96];
    snprintf(path, sizeof path, "/proc/%ld/task/%ld/%s", id.process, id.thread, name);
    return read_text(path, 0, text, size);
}

tt_thread_name tt_process_overlook_thread(void) {
    tt_thread_name own = {0};
    prctl(PR_GET_NAME, own.text);
    prctl(PR_SET_NAME, overlooked_name);
    return own;
}

void tt_process_heed_thread(tt_thread_name own) {
    prctl(PR_SET_NAME, own.text);
}

/* A thread inherits its name. Only UCX, under MPI, and NVIDIA's driver give their own another. */
static bool is_overlooked(thread_id id) {
    char name[32];
    read_about(id, "comm", name, sizeof name);
    name[strcspn(name, "\n")] = '\0';
    return strcmp(name, overlooked_name) == 0 || strcmp(name, "async") == 0 ||
           strcmp(name, "cuda-EvtHandlr") == 0 || strncmp(name, "cuda0", strlen("cuda0")) == 0;
}

typedef void thread_visitor(thread_id id, void *result);

static bool visit_threads(long process, thread_visitor *visit, void *result) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/task", process);
    DIR *threads = opendir(path);
    if (!threads) return false;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        thread_id id = {process, strtol(entry->d_name, NULL, 10)};
        if (id.thread > 0 && !is_overlooked(id)) visit(id, result);
    }
    closedir(threads);
    return true;
}

static uint64_t nanoseconds(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void add_children(thread_id id, void *work) {
    char list[1024], *at = list;
    read_about(id, "children", list, sizeof list);
    for (long child; (child = strtol(at, &at, 10)) > 0;) {
        clockid_t clock;
        if (clock_getcpuclockid((pid_t)child, &clock) == 0) *(uint64_t *)work += nanoseconds(clock);
        visit_threads(child, add_children, work);
    }
}

/* This is how the kernel numbers a thread's clock, and what pthread_getcpuclockid computes. */
static void add_thread(thread_id id, void *work) {
    *(uint64_t *)work += nanoseconds((clockid_t)(-8 * (id.thread + 1) + 6));
    add_children(id, work);
}

uint64_t tt_process_work(void) {
    uint64_t work = 0;
    return visit_threads(getpid(), add_thread, &work) ? work : nanoseconds(CLOCK_MONOTONIC);
}

/* A call's first argument is a descriptor, unless its second is a path. */
static const struct {
    long number;
    const char *verb;
    bool has_path, writes;
} file_calls[] = {
    {SYS_openat, "opening", true},
    {SYS_newfstatat, "looking up", true},
    {SYS_statx, "looking up", true},
    {SYS_read, "reading"},
    {SYS_readv, "reading"},
    {SYS_pread64, "reading"},
    {SYS_write, "writing", .writes = true},
    {SYS_writev, "writing", .writes = true},
    {SYS_pwrite64, "writing"},
    {SYS_fsync, "syncing"},
    {SYS_fdatasync, "syncing"},
};

/* The thread may have moved on, so its memory is read in a way that cannot crash. */
static bool find_file(bool has_path, const unsigned long *arguments, char *file, size_t size) {
    if (has_path) return read_text("/proc/self/mem", (off_t)arguments[1], file, size);
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%lu", arguments[0]);
    ssize_t length = readlink(link, file, size - 1);
    file[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static void inspect_thread(thread_id id, void *result) {
    tt_blockage *blockage = result;
    char text[256], file[TT_BLOCKAGE_SIZE - 16], *at = text;
    read_about(id, "syscall", text, sizeof text);
    long number = strtol(text, &at, 10);
    if (at == text) return;
    unsigned long arguments[2];
    for (size_t i = 0; i < TT_COUNT(arguments); i++)
        arguments[i] = strtoul(at, &at, 16);
    blockage->is_excused |=
        number == SYS_flock ||
        (number == SYS_fcntl && (arguments[1] == F_SETLKW || arguments[1] == F_OFD_SETLKW));
    for (size_t i = 0; i < TT_COUNT(file_calls); i++) {
        if (file_calls[i].number != number) continue;
        blockage->is_excused |= file_calls[i].writes && arguments[0] <= STDERR_FILENO;
        if (!*blockage->text && find_file(file_calls[i].has_path, arguments, file, sizeof file))
            snprintf(blockage->text, sizeof blockage->text, "%s %s", file_calls[i].verb, file);
    }
}

void tt_process_find_blockage(tt_blockage *blockage) {
    *blockage = (tt_blockage){0};
    visit_threads(getpid(), inspect_thread, blockage);
}

tt_process_id tt_process_self(void) {
    char boot[64];
    struct stat namespace;
    if (!read_text("/proc/sys/kernel/random/boot_id", 0, boot, sizeof boot) ||
        stat("/proc/self/ns/pid", &namespace) != 0)
        return (tt_process_id){0};
    return (tt_process_id){XXH3_64bits(boot, strlen(boot)), namespace.st_ino, getpid()};
}

int tt_process_follow(tt_process_id self, tt_process_id other) {
    if (!self.kernel || self.kernel != other.kernel || self.namespace != other.namespace) return -1;
    return (int)syscall(SYS_pidfd_open, (pid_t)other.pid, 0);
}
