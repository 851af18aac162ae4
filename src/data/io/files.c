#include "data/io/files.h"

#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "data/hash.h"

/* How long a file system may go on giving the same time to changes. */
#define FINE_TICK_S 0.011
#define COARSE_TICK_S 2.0

tutti_status tt_pool_add(tt_pool *pool, const void *bytes, size_t size, uint64_t *offset) {
    *offset = pool->count;
    if (size == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(pool, pool->count + size));
    memcpy(pool->items + pool->count, bytes, size);
    pool->count += size;
    return TUTTI_OK;
}

/* The time of the last change cannot be set back, as that of modification can. The device is left
 * out, since hosts number a shared one differently. */
static uint64_t stamp_of(const char *path, struct stat *info) {
    if (stat(path, info) != 0) *info = (struct stat){.st_mode = S_IFREG};
    int64_t facts[] = {(int64_t)info->st_ino, info->st_size,        info->st_mtim.tv_sec,
                       info->st_mtim.tv_nsec, info->st_ctim.tv_sec, info->st_ctim.tv_nsec};
    return tt_hash_bytes(0, facts, sizeof facts);
}

uint64_t tt_file_stamp(const char *path) {
    return stamp_of(path, &(struct stat){0});
}

static double settling_time(const struct stat *info) {
    if (!S_ISREG(info->st_mode) && !S_ISDIR(info->st_mode)) return INFINITY;
    return (double)info->st_ctim.tv_sec + 1e-9 * (double)info->st_ctim.tv_nsec +
           (info->st_ctim.tv_nsec ? FINE_TICK_S : COARSE_TICK_S);
}

static bool is_inside(const char *path, const char *folder) {
    return folder && strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

tutti_status tt_files_add(tt_files *files, const char *path, const char *cache_folder) {
    struct stat info;
    tt_file file = {.stamp = stamp_of(path, &info)};
    if (!is_inside(path, cache_folder))
        files->settled_at = fmax(files->settled_at, settling_time(&info));
    TT_TRY(tt_pool_add(&files->paths, path, strlen(path) + 1, &file.path));
    return TT_PUSH(&files->all, file);
}

double tt_calendar_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void tt_files_let_settle(const tt_files *files) {
    double left = files->settled_at - tt_calendar_time();
    if (left > 0 && left <= COARSE_TICK_S) usleep((useconds_t)(1e6 * left) + 1);
}

const char *tt_files_find_changed(const tt_files *files) {
    struct stat info;
    for (size_t i = 0; i < files->all.count; i++)
        if (stamp_of(tt_files_path(files, i), &info) != files->all.items[i].stamp)
            return tt_files_path(files, i);
    return NULL;
}

uint64_t tt_files_hash(const tt_files *files, uint64_t hash) {
    return tt_hash_bytes(hash, files->all.items, files->all.count * sizeof(tt_file));
}
