#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool tt_lock_patiently(int descriptor) {
    enum { TRIES = 100, PAUSE_MICROSECONDS = 20000 };
    for (int i = 0; i < TRIES; i++, usleep(PAUSE_MICROSECONDS))
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    return false;
}

bool tt_lock(int descriptor) {
    while (flock(descriptor, LOCK_EX) != 0)
        if (errno != EINTR) return false;
    return true;
}

bool tt_file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool tt_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

tutti_status tt_write_failure(int error) {
    bool is_wrong_place = error == EACCES || error == EPERM || error == EROFS || error == ENOENT ||
                          error == ENOTDIR || error == EISDIR || error == EEXIST ||
                          error == ENAMETOOLONG || error == ELOOP;
    return is_wrong_place ? TUTTI_ERR_USAGE : TUTTI_ERR_SYSTEM;
}

static tutti_status make_folder(const char *folder, const char *path) {
    if (mkdir(folder, 0777) == 0) return TUTTI_OK;
    int error = errno;
    if (tt_is_folder(folder)) return TUTTI_OK;
    return TT_FAIL(tt_write_failure(error), "cannot write %s: cannot create the folder %s: %s",
                   path, folder,
                   error == EEXIST ? "a file of that name is in the way" : strerror(error));
}

tutti_status tt_make_parent_folders(const char *path) {
    char *folder = strdup(path);
    if (!folder) return TT_NO_MEMORY();
    tutti_status status = TUTTI_OK;
    for (char *at = folder; *at && status == TUTTI_OK; at++) {
        if (*at != '/' || at == folder) continue;
        *at = '\0';
        status = make_folder(folder, path);
        *at = '/';
    }
    free(folder);
    return status;
}

tutti_status tt_cannot_write(const char *path, int error) {
    return TT_FAIL(tt_write_failure(error), "cannot write %s: %s", path, strerror(error));
}

/* The links under /proc stand for open files, whatever name they show. */
static bool is_descriptor(const struct stat *link) {
    struct stat proc;
    return lstat("/proc/self", &proc) == 0 && link->st_dev == proc.st_dev;
}

/* Leaves `path` at the end of its links, which need not exist, or at a descriptor. Returns an errno
 * value. */
static int follow_links(char path[PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    for (int i = 0; i < MOST_LINKS; i++) {
        struct stat info;
        if (lstat(path, &info) != 0 || !S_ISLNK(info.st_mode) || is_descriptor(&info)) return 0;
        char next[PATH_MAX] = "";
        if (readlink(path, next, sizeof next - 1) < 0) return errno;
        const char *slash = strrchr(path, '/');
        size_t folder = slash && *next != '/' ? (size_t)(slash + 1 - path) : 0;
        if (folder + strlen(next) >= PATH_MAX) return ENAMETOOLONG;
        memcpy(path + folder, next, strlen(next) + 1);
    }
    return ELOOP;
}

static int find_target(const char *path, char target[PATH_MAX]) {
    return snprintf(target, PATH_MAX, "%s", path) < PATH_MAX ? follow_links(target) : ENAMETOOLONG;
}

bool tt_is_stream(const char *path) {
    char target[PATH_MAX];
    struct stat info;
    return find_target(path, target) == 0 && lstat(target, &info) == 0 && !S_ISREG(info.st_mode) &&
           !S_ISDIR(info.st_mode);
}

static void release(tt_output *output) {
    free(output->path);
    free(output->target);
    free(output->temporary);
    *output = (tt_output){0};
}

static tutti_status check_opened(tt_output *output, const char *path) {
    if (output->stream) return TUTTI_OK;
    tutti_status status = tt_cannot_write(path, errno);
    release(output);
    return status;
}

static tutti_status open_beside(tt_output *output, const char *path, const char *target) {
    TT_TRY(tt_make_parent_folders(path));
    if (tt_is_folder(path)) return tt_cannot_write(path, EISDIR);
    char *temporary = NULL;
    if (asprintf(&temporary, "%s.tmp%ld", target, (long)getpid()) < 0) return TT_NO_MEMORY();
    output->temporary = temporary;
    output->path = strdup(path);
    output->target = strdup(target);
    if (output->path && output->target) output->stream = fopen(output->temporary, "wbe");
    return check_opened(output, path);
}

/* It appends, since a descriptor may stand for a file that the shell has opened with >>. */
static tutti_status open_stream(tt_output *output, const char *path) {
    output->path = strdup(path);
    if (output->path) output->stream = fopen(path, "abe");
    return check_opened(output, path);
}

tutti_status tt_output_open(tt_output *output, const char *path) {
    *output = (tt_output){0};
    if (tt_is_stream(path)) return open_stream(output, path);
    char target[PATH_MAX];
    int error = find_target(path, target);
    return error ? tt_cannot_write(path, error) : open_beside(output, path, target);
}

tutti_status tt_output_open_own(tt_output *output, const char *path) {
    *output = (tt_output){0};
    if (!tt_is_stream(path)) return open_beside(output, path, path);
    return TT_FAIL(TUTTI_ERR_USAGE, "cannot write %s: this needs a file, not a pipe or a device",
                   path);
}

void tt_output_write(tt_output *output, const void *bytes, size_t size) {
    if (size && !output->error && fwrite(bytes, 1, size, output->stream) != size)
        output->error = errno;
}

/* Makes a rename survive a power cut. Some file systems cannot sync a folder, which is no fault. */
static void sync_folder_of(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

/* Returns an errno value. */
static int flush(const tt_output *output) {
    if (output->error) return output->error;
    if (fflush(output->stream) != 0) return errno;
    if (output->temporary && fsync(fileno(output->stream)) != 0) return errno;
    return ferror(output->stream) ? EIO : 0;
}

/* Returns an errno value. */
static int move_into_place(tt_output *output) {
    if (!output->temporary) return 0;
    if (rename(output->temporary, output->target) != 0) return errno;
    sync_folder_of(output->target);
    return 0;
}

tutti_status tt_output_finish(tt_output *output, tutti_status status) {
    if (!output->stream) return status;
    int error = status == TUTTI_OK ? flush(output) : 0;
    if (fclose(output->stream) != 0 && !error) error = errno;
    if (status == TUTTI_OK && !error) error = move_into_place(output);
    if (status == TUTTI_OK && error) status = tt_cannot_write(output->path, error);
    if (status != TUTTI_OK && output->temporary) unlink(output->temporary);
    release(output);
    return status;
}

static tutti_status abandon(tt_output *probe, tutti_status status) {
    if (probe->stream) fclose(probe->stream);
    if (probe->stream && probe->temporary) unlink(probe->temporary);
    release(probe);
    return status;
}

/* To open a pipe would wait for its reader, and then tell that the data has ended. */
tutti_status tt_check_writable(const char *path) {
    if (tt_is_stream(path))
        return access(path, W_OK) == 0 ? TUTTI_OK : tt_cannot_write(path, errno);
    tt_output probe;
    return abandon(&probe, tt_output_open(&probe, path));
}

tutti_status tt_check_writable_own(const char *path) {
    tt_output probe;
    return abandon(&probe, tt_output_open_own(&probe, path));
}

bool tt_is_same_file(const char *a, const char *b) {
    struct stat of_a, of_b;
    return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_dev == of_b.st_dev &&
           of_a.st_ino == of_b.st_ino;
}
