#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"

static tt_arena paths;
static char *scratch_folder;

/* Tests of the cache name a folder of their own. */
__attribute__((constructor)) static void keep_out_of_the_users_cache(void) {
    setenv("TUTTI_CACHE", "none", 1);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void) {
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!scratch_folder) {
        const char *parent = getenv("TMPDIR");
        scratch_folder = tt_arena_format(&paths, "%s/tutti-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(scratch_folder));
        assert_int_equal(atexit(remove_scratch_folder), 0);
    }
    return tt_arena_format(&paths, "%s/%s", scratch_folder, name);
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    tt_output output;
    assert_ok(tt_output_open(&output, path));
    tt_output_write(&output, bytes, size);
    assert_ok(tt_output_finish(&output, TUTTI_OK));
    return path;
}

const char *scratch_text(const char *name, const char *text) {
    return scratch_bytes(name, text, strlen(text));
}

const char *source_path(const char *name) {
    return tt_arena_format(&paths, "%s/%s", TUTTI_SOURCE_DIR, name);
}

const char *shared_path(const char *name) {
    const char *path = tt_arena_format(&paths, "%s/../shared/%s", TUTTI_SOURCE_DIR, name);
    if (access(path, R_OK) != 0) {
        print_message("skipped: ../shared/%s is absent\n", name);
        skip();
    }
    return path;
}
