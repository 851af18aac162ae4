#include "data/io/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/build_id.h"
#include "base/bytes.h"
#include "base/file.h"
#include "data/hash.h"

enum { ALIGNMENT = 8, KEY_DIGITS = 16, UNUSED_SECONDS = 30 * 24 * 3600 };

/* Follows the tables. */
typedef struct trailer {
    uint64_t build, checksum;
} trailer;

struct tt_shelf {
    char *mapped;      /* when loading */
    tt_output *output; /* when writing */
    XXH3_state_t *checksum;
    size_t position;
};

static void put(tt_shelf *shelf, const void *bytes, size_t size) {
    tt_output_write(shelf->output, bytes, size);
    XXH3_64bits_update(shelf->checksum, bytes, size);
}

void tt_shelve(tt_shelf *shelf, void *address, size_t size) {
    size_t padded = tt_round_up(size, ALIGNMENT);
    if (shelf->mapped) memcpy(address, &(char *){shelf->mapped + shelf->position}, sizeof(char *));
    if (shelf->output && size) {
        const void *table = NULL;
        memcpy(&table, address, sizeof table);
        put(shelf, table, size);
        put(shelf, (char[ALIGNMENT]){0}, padded - size);
    }
    shelf->position += padded;
}

void tt_shelve_value(tt_shelf *shelf, void *value, size_t size) {
    void *stored = value;
    tt_shelve(shelf, &stored, size);
    if (shelf->mapped && size) memcpy(value, stored, size);
}

void tt_shelve_array(tt_shelf *shelf, void *address, size_t *count, size_t *capacity,
                     size_t item_size) {
    void *items = NULL;
    memcpy(&items, address, sizeof items);
    if (shelf->mapped && !(*capacity & TT_LENT)) free(items);
    tt_shelve_value(shelf, count, sizeof *count);
    if (shelf->mapped) *capacity = *count | TT_LENT;
    tt_shelve(shelf, address, *count * item_size);
}

static const char *path_of(tt_cache_name name, const char *suffix, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%0*" PRIx64 ".%s%s", name.folder, KEY_DIGITS, name.key,
             name.extension, suffix);
    return path;
}

/* It marks the file as used, too. */
static bool map_file(const char *path, tt_mapping *mapping) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    struct stat info;
    size_t size = fstat(file, &info) == 0 ? (size_t)info.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (bytes != MAP_FAILED) *mapping = (tt_mapping){bytes, size};
    futimens(file, NULL);
    close(file);
    return true;
}

static tt_cache_result verify(const tt_mapping *mapping) {
    trailer end;
    if (mapping->size < sizeof end) return TT_CACHE_DAMAGED;
    memcpy(&end, mapping->bytes + mapping->size - sizeof end, sizeof end);
    if (end.checksum != XXH3_64bits(mapping->bytes, mapping->size - sizeof end.checksum))
        return TT_CACHE_DAMAGED;
    return end.build == tt_build_id() ? TT_CACHE_SOUND : TT_CACHE_ABSENT;
}

tt_cache_result tt_cache_map(tt_cache_name name, tt_mapping *mapping) {
    char path[PATH_MAX];
    *mapping = (tt_mapping){0};
    if (!map_file(path_of(name, "", path), mapping)) return TT_CACHE_ABSENT;
    tt_cache_result result = verify(mapping);
    if (result != TT_CACHE_SOUND) tt_cache_unmap(mapping);
    return result;
}

void tt_cache_load(const tt_mapping *mapping, tt_lister *list, void *user) {
    list(&(tt_shelf){mapping->bytes}, user);
}

void tt_cache_unmap(tt_mapping *mapping) {
    if (mapping->bytes) munmap(mapping->bytes, mapping->size);
    *mapping = (tt_mapping){0};
}

size_t tt_cache_measure(tt_lister *list, void *user) {
    tt_shelf shelf = {0};
    list(&shelf, user);
    return shelf.position + sizeof(trailer);
}

/* Its lock and the remains of an interrupted write are of its kind too. */
static bool is_of_kind(const char *name, const char *extension) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && name[KEY_DIGITS] == '.' &&
           strncmp(name + KEY_DIGITS + 1, extension, strlen(extension)) == 0;
}

static void remove_unused(tt_cache_name name) {
    DIR *folder = opendir(name.folder);
    if (!folder) return;
    struct stat info;
    for (const struct dirent *file; (file = readdir(folder));)
        if (is_of_kind(file->d_name, name.extension) &&
            fstatat(dirfd(folder), file->d_name, &info, 0) == 0 &&
            time(NULL) - info.st_mtime > UNUSED_SECONDS)
            unlinkat(dirfd(folder), file->d_name, 0);
    closedir(folder);
}

tutti_status tt_cache_save(tt_cache_name name, tt_lister *list, void *user) {
    remove_unused(name);
    char path[PATH_MAX];
    tt_output output;
    TT_TRY(tt_output_open(&output, path_of(name, "", path)));
    tt_shelf shelf = {.output = &output, .checksum = XXH3_createState()};
    if (!shelf.checksum) return tt_output_finish(&output, TT_NO_MEMORY());
    XXH3_64bits_reset(shelf.checksum);
    list(&shelf, user);
    put(&shelf, &(uint64_t){tt_build_id()}, sizeof(uint64_t));
    put(&shelf, &(uint64_t){XXH3_64bits_digest(shelf.checksum)}, sizeof(uint64_t));
    XXH3_freeState(shelf.checksum);
    return tt_output_finish(&output, TUTTI_OK);
}

static void list_bytes(tt_shelf *shelf, void *user) {
    const tt_bytes *table = user;
    tt_shelve_value(shelf, table->data, table->size);
}

bool tt_cache_recall(tt_cache_name name, void *bytes, size_t size) {
    tt_mapping mapping;
    tt_bytes table = {bytes, size};
    bool fits = tt_cache_map(name, &mapping) == TT_CACHE_SOUND &&
                mapping.size == tt_cache_measure(list_bytes, &table);
    if (fits) tt_cache_load(&mapping, list_bytes, &table);
    tt_cache_unmap(&mapping);
    return fits;
}

void tt_cache_remember(tt_cache_name name, const void *bytes, size_t size) {
    tutti_status ignored = tt_cache_save(name, list_bytes, &(tt_bytes){(void *)bytes, size});
    (void)ignored;
}

int tt_cache_lock(tt_cache_name name) {
    char path[PATH_MAX];
    int lock = open(path_of(name, ".lock", path), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0 || tt_lock(lock)) return lock;
    close(lock);
    return -1;
}
