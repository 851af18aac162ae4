/* Unpacks an input into a scratch folder, and runs the target on it. */
#include "fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 12 };

static const char name_start[] = "==> ", name_end[] = " <==\n", separator[] = "\n==> ";

static struct {
    char name[32];
    fuzz_bytes contents;
} files[MOST_FILES];
static size_t n_files;
static char scratch[PATH_MAX], home[PATH_MAX];

static void require(bool holds, const char *what) {
    if (holds) return;
    perror(what);
    abort();
}

static int remove_inner(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_scratch(void) {
    require(nftw(scratch, remove_inner, 8, FTW_DEPTH | FTW_PHYS) == 0, scratch);
}

static void remove_scratch(void) {
    empty_scratch();
    rmdir(scratch);
}

static void make_scratch(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/tutti-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(scratch) && getcwd(home, sizeof home), scratch);
    atexit(remove_scratch);
    setenv("TUTTI_CACHE", scratch, 1);
    setenv("TUTTI_ISA", "reference", 1);
}

fuzz_bytes fuzz_file(const char *name) {
    for (size_t i = n_files; i-- > 0;)
        if (strcmp(files[i].name, name) == 0) return files[i].contents;
    return (fuzz_bytes){0};
}

void fuzz_write(const char *name, fuzz_bytes contents) {
    FILE *file = fopen(name, "wbe");
    require(file != NULL, name);
    fwrite(contents.bytes, 1, contents.size, file);
    require(fclose(file) == 0, name);
}

/* No name may lead out of the scratch folder. */
static bool take_name(const uint8_t *start, size_t length) {
    char *name = files[n_files].name;
    if (length == 0 || length >= sizeof files->name || *start == '.') return false;
    memcpy(name, start, length);
    name[length] = '\0';
    return strcspn(name, "/") == length;
}

static void unpack(const uint8_t *at, const uint8_t *end) {
    for (n_files = 0; n_files < MOST_FILES && (size_t)(end - at) > strlen(name_start);) {
        const uint8_t *name = at + strlen(name_start);
        const uint8_t *after = memmem(name, (size_t)(end - name), name_end, strlen(name_end));
        if (!after) return;
        const uint8_t *body = after + strlen(name_end);
        const uint8_t *next = memmem(body, (size_t)(end - body), separator, strlen(separator));
        if (take_name(name, (size_t)(after - name))) {
            files[n_files].contents = (fuzz_bytes){body, (size_t)((next ? next : end) - body)};
            fuzz_write(files[n_files].name, files[n_files].contents);
            n_files++;
        }
        at = next ? next + 1 : end;
    }
}

static void judge(tutti_status status) {
    bool is_finding = status == TUTTI_ERR_MEMORY || (status != TUTTI_OK && !*tt_error_message());
    if (status != TUTTI_OK && (is_finding || getenv("TUTTI_FUZZ_EXPLAIN")))
        fprintf(stderr, "refused: %s\n", tt_error_message());
    if (is_finding) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    if (!*scratch) make_scratch();
    empty_scratch();
    require(chdir(scratch) == 0, scratch);
    unpack(input, input + size);
    tt_error_set("%s", "");
    judge(fuzz_run());
    require(chdir(home) == 0, home);
    return 0;
}
