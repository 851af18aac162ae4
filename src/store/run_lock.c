#include "store/run_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* The last holder removes the file, and a lock on a removed file keeps nobody out. */
static bool is_still_named(int descriptor, const char *name) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(name, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Only for the message of a refusal, so a full disk may leave it out. */
static void sign(const tt_run_lock *lock) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(lock->descriptor, 0) == 0)
        dprintf(lock->descriptor, "process %ld on %s\n", (long)getpid(), host);
}

static tutti_status refuse(const tt_run_lock *lock, const char *path) {
    char holder[320] = "";
    int descriptor = open(lock->name.bytes, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || read(descriptor, holder, sizeof holder - 1) <= 0)
        strcpy(holder, "an unknown process");
    if (descriptor >= 0) close(descriptor);
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "another run is already training %s: %.*s holds the lock %s. Wait for it, stop "
                   "it, or choose another model path",
                   path, (int)strcspn(holder, "\n"), holder, lock->name.bytes);
}

static tutti_status try_once(tt_run_lock *lock, const char *path) {
    const char *name = lock->name.bytes;
    lock->descriptor = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->descriptor < 0)
        return TT_FAIL(tt_write_failure(errno), "cannot write %s: %s", name, strerror(errno));
    bool is_locked = tt_lock_patiently(lock->descriptor);
    lock->is_held = is_locked && is_still_named(lock->descriptor, name);
    if (!lock->is_held) close(lock->descriptor);
    return is_locked ? TUTTI_OK : refuse(lock, path);
}

tutti_status tt_run_lock_take(tt_run_lock *lock, const char *path) {
    tt_text_format(&lock->name, "%s.lock", path);
    TT_TRY(tt_text_status(&lock->name));
    enum { TRIES = 10 };
    for (int i = 0; i < TRIES && !lock->is_held; i++)
        TT_TRY(try_once(lock, path));
    if (!lock->is_held) return refuse(lock, path);
    sign(lock);
    return TUTTI_OK;
}

void tt_run_lock_release(tt_run_lock *lock) {
    if (lock->is_held) {
        unlink(lock->name.bytes);
        close(lock->descriptor);
    }
    tt_text_free(&lock->name);
    *lock = (tt_run_lock){0};
}
