#include "data/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "data/hash.h"
#include "data/io/files.h"
#include "data/io/location.h"

enum { BLOCK_BYTES = 64 * 1024, SEAL_PERIOD_S = 1 << 16 };

static struct timespec first_use;

static void record_first_use(void) {
    clock_gettime(CLOCK_REALTIME, &first_use);
}

/* A stream has no stamp, and only this process has seen what came through it. */
static void describe_stream(tt_text *identity) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, record_first_use);
    tt_text_format(identity, "%ld %lld.%ld\n", (long)getpid(), (long long)first_use.tv_sec,
                   first_use.tv_nsec);
}

static tutti_status describe_file(const char *path, void *identity) {
    struct stat info;
    if (stat(path, &info) != 0 || access(path, R_OK) != 0)
        return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", path, strerror(errno));
    if (S_ISDIR(info.st_mode) || S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode))
        return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: it is a %s, not a file or a pipe", path,
                       S_ISDIR(info.st_mode) ? "folder" : "device");
    if (S_ISREG(info.st_mode))
        tt_text_format(identity, "%s %" PRIx64 "\n", path, tt_file_stamp(path));
    else
        describe_stream(identity);
    return TUTTI_OK;
}

static tutti_status name_copy(const char *folder, const char *location, tt_arena *arena,
                              const char **path) {
    char here[PATH_MAX];
    tt_text identity = {0};
    tt_text_format(&identity, "%s\n%s\n", location, getcwd(here, sizeof here) ? here : "");
    bool is_input = tt_location_kind_of(location) == TT_LOCATION_STANDARD_INPUT;
    if (is_input) describe_stream(&identity);
    tutti_status status =
        is_input ? TUTTI_OK : tt_location_each_file(location, describe_file, &identity);
    if (status == TUTTI_OK) status = tt_text_status(&identity);
    XXH128_hash_t hash = XXH3_128bits(identity.bytes, identity.length);
    tt_text_free(&identity);
    TT_TRY(status);
    /* A wav.scp may hold a million commands, which are too many for one folder. */
    *path = tt_arena_format(arena, "%s/spool/%02x/%016" PRIx64 "%016" PRIx64, folder,
                            (unsigned)(hash.high64 >> 56), hash.high64, hash.low64);
    return *path ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status cannot_write(const char *path, const char *location) {
    return TT_FAIL(tt_write_failure(errno), "cannot write %s, the copy of %s: %s", path, location,
                   strerror(errno));
}

/* A finished copy is dated back to an even second that follows from its size. Whatever then writes
 * to it or cuts it breaks that seal, which so needs neither a second file nor a reading of it. */
static time_t seal_of(uint64_t size) {
    return (time_t)(tt_hash_number(0, size) % (SEAL_PERIOD_S / 2) * 2);
}

static void seal(int descriptor, uint64_t size) {
    time_t date = (time(NULL) / SEAL_PERIOD_S - 1) * SEAL_PERIOD_S + seal_of(size);
    futimens(descriptor, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = date}});
}

static bool is_intact(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_mtim.tv_nsec == 0 &&
           info.st_mtim.tv_sec % SEAL_PERIOD_S == seal_of((uint64_t)info.st_size);
}

/* A copy in the making. A host's workers take turns at it, and one that a killed run left behind
 * is written over. */
typedef struct draft {
    char path[PATH_MAX];
    int descriptor;
} draft;

static bool is_still_named(const draft *d) {
    struct stat held, named;
    return fstat(d->descriptor, &held) == 0 && stat(d->path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

/* Where the file system has no locks, each process gets a draft of its own. */
static bool claim_draft(draft *d, const char *path) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    for (long owner = 0;;) {
        snprintf(d->path, sizeof d->path, "%s.%s.%ld.part", path, host, owner);
        d->descriptor = open(d->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (d->descriptor < 0) return false;
        if (owner) return true;
        if (!tt_lock(d->descriptor))
            owner = (long)getpid();
        else if (is_still_named(d))
            return true;
        close(d->descriptor);
    }
}

static bool copy_stream(FILE *from, int to, uint64_t *n_bytes) {
    char block[BLOCK_BYTES];
    for (size_t size; (size = fread(block, 1, sizeof block, from)) > 0; *n_bytes += size)
        for (size_t done = 0; done < size;) {
            ssize_t n_written = write(to, block + done, size - done);
            if (n_written < 0 && errno != EINTR) return false;
            done += n_written < 0 ? 0 : (size_t)n_written;
        }
    return true;
}

static tutti_status fill_draft(tt_spooler *spooler, const char *location, const draft *d,
                               const char *path) {
    if (ftruncate(d->descriptor, 0) != 0) return cannot_write(path, location);
    tt_input *input = NULL;
    TT_TRY(tt_input_open(location, spooler->allow_commands, &input));
    uint64_t n_bytes = 0;
    bool is_copied = copy_stream(tt_input_stream(input), d->descriptor, &n_bytes);
    TT_TRY(tt_input_close(input, is_copied ? TUTTI_OK : cannot_write(path, location)));
    if (fdatasync(d->descriptor) != 0) return cannot_write(path, location);
    seal(d->descriptor, n_bytes);
    if (rename(d->path, path) != 0) return cannot_write(path, location);
    spooler->n_files++;
    spooler->n_bytes += n_bytes;
    return TUTTI_OK;
}

static tutti_status make_copy(tt_spooler *spooler, const char *location, const char *path) {
    TT_TRY(tt_make_parent_folders(path));
    draft d;
    if (!claim_draft(&d, path)) return cannot_write(path, location);
    bool is_made = is_intact(path); /* by the worker that held the draft before */
    tutti_status status = is_made ? TUTTI_OK : fill_draft(spooler, location, &d, path);
    if (is_made || status != TUTTI_OK) unlink(d.path);
    close(d.descriptor);
    return status;
}

tutti_status tt_spool(tt_spooler *spooler, const char *location, tt_arena *arena,
                      const char **path) {
    *path = location;
    if (tt_location_is_plain(location)) return TUTTI_OK;
    if (tt_location_kind_of(location) == TT_LOCATION_COMMAND)
        TT_TRY(tt_command_permit(location, spooler->allow_commands));
    TT_TRY(name_copy(spooler->folder ? spooler->folder : "", location, arena, path));
    if (!spooler->folder)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s has to be copied into the cache, so that it can be read "
                       "in any order; set cacheDir or TUTTI_CACHE to a folder",
                       location);
    return is_intact(*path) ? TUTTI_OK : make_copy(spooler, location, *path);
}

void tt_spooler_report(tt_spooler *spooler, const char *list, tt_notifier notifier) {
    uint64_t n_files = atomic_exchange(&spooler->n_files, 0);
    uint64_t n_bytes = atomic_exchange(&spooler->n_bytes, 0);
    if (n_files == 0) return;
    tt_note(notifier,
            "%s: spooled %.1f MB in %" PRIu64 " file%s, from commands or gzip, into %s/spool", list,
            (double)n_bytes / 1e6, n_files, n_files == 1 ? "" : "s", spooler->folder);
}
