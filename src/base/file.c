#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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
                          error == ENAMETOOLONG;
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

static void release(tt_output *output) {
    free(output->path);
    free(output->temporary);
    *output = (tt_output){0};
}

tutti_status tt_output_open(tt_output *output, const char *path) {
    *output = (tt_output){0};
    TT_TRY(tt_make_parent_folders(path));
    if (tt_is_folder(path)) return tt_cannot_write(path, EISDIR);
    if (asprintf(&output->temporary, "%s.tmp%ld", path, (long)getpid()) < 0) return TT_NO_MEMORY();
    output->path = strdup(path);
    if (output->path) output->stream = fopen(output->temporary, "wbe");
    if (output->stream) return TUTTI_OK;
    tutti_status status = tt_cannot_write(path, errno);
    release(output);
    return status;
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
static int flush_to_disk(const tt_output *output) {
    if (output->error) return output->error;
    if (fflush(output->stream) != 0 || fsync(fileno(output->stream)) != 0) return errno;
    return ferror(output->stream) ? EIO : 0;
}

tutti_status tt_output_finish(tt_output *output, tutti_status status) {
    if (!output->stream) return status;
    int error = status == TUTTI_OK ? flush_to_disk(output) : 0;
    if (fclose(output->stream) != 0 && !error) error = errno;
    if (status == TUTTI_OK && !error && rename(output->temporary, output->path) != 0) error = errno;
    if (status == TUTTI_OK && error) status = tt_cannot_write(output->path, error);
    if (status == TUTTI_OK)
        sync_folder_of(output->path);
    else
        unlink(output->temporary);
    release(output);
    return status;
}

tutti_status tt_check_writable(const char *path) {
    tt_output probe;
    tutti_status status = tt_output_open(&probe, path);
    if (!probe.stream) return status;
    fclose(probe.stream);
    unlink(probe.temporary);
    release(&probe);
    return TUTTI_OK;
}

bool tt_is_same_file(const char *a, const char *b) {
    struct stat of_a, of_b;
    return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_dev == of_b.st_dev &&
           of_a.st_ino == of_b.st_ino;
}
