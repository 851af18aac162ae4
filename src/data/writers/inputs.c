#include "data/writers/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct tt_known_file {
    dev_t device;
    ino_t inode;
    const char *path;
} tt_known_file;

static bool identify(const char *path, tt_known_file *file) {
    struct stat info;
    if (!path || stat(path, &info) != 0) return false;
    *file = (tt_known_file){info.st_dev, info.st_ino, path};
    return true;
}

static int by_identity(const void *left, const void *right) {
    const tt_known_file *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

tutti_status tt_inputs_add(tt_inputs *inputs, const char *path) {
    tt_known_file file;
    if (!identify(path, &file)) return TUTTI_OK;
    inputs->is_sorted = false;
    return TT_PUSH(&inputs->files, file);
}

static tutti_status add_files(tt_inputs *inputs, const tt_files *files) {
    for (size_t i = 0; i < files->all.count; i++)
        TT_TRY(tt_inputs_add(inputs, tt_files_path(files, i)));
    return TUTTI_OK;
}

tutti_status tt_inputs_add_corpus(tt_inputs *inputs, const tt_corpus *corpus) {
    for (size_t i = 0; i < corpus->n_members; i++)
        TT_TRY(add_files(inputs, &corpus->members[i].source.files));
    return add_files(inputs, &corpus->lists);
}

tutti_status tt_inputs_protect(tt_inputs *inputs, const char *output) {
    tt_known_file file;
    if (inputs->files.count == 0 || !identify(output, &file)) return TUTTI_OK;
    if (!inputs->is_sorted)
        qsort(inputs->files.items, inputs->files.count, sizeof file, by_identity);
    inputs->is_sorted = true;
    const tt_known_file *same =
        bsearch(&file, inputs->files.items, inputs->files.count, sizeof file, by_identity);
    if (!same) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "writing %s would replace the input %s; choose another output",
                   output, same->path);
}

void tt_inputs_free(tt_inputs *inputs) {
    free(inputs->files.items);
    *inputs = (tt_inputs){0};
}
