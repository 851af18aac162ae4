/* safetensors files: 8 bytes of length, a JSON header, then row-major little-endian arrays. The
 * header opens with a checksum of the whole file, taken with zeros in the checksum's own place. */
#ifndef TUTTI_STORE_TENSOR_FILE_H
#define TUTTI_STORE_TENSOR_FILE_H

#include <jansson.h>

#include "store/state.h"

/* Writes the arrays of all the states. The values of `metadata` are strings. */
TT_MUST_USE tutti_status tt_tensor_file_write(const char *path, json_t *metadata,
                                              const tt_state *const *states, size_t n_states);

/* A tensor's dimensions, as a file gives them. */
typedef struct tt_sizes {
    size_t rank, of[6];
} tt_sizes;

/* A single row is a vector, as PyTorch holds a bias. */
static inline tt_sizes tt_sizes_of(size_t rows, size_t cols) {
    return rows == 1 ? (tt_sizes){1, {cols}} : (tt_sizes){2, {rows, cols}};
}
size_t tt_sizes_count(tt_sizes sizes);

/* A *plain* file is for and from other programs, and has no checksum. `sizes` has each array's. */
TT_MUST_USE tutti_status tt_tensor_file_write_plain(const char *path, const tt_state *state,
                                                    const tt_sizes *sizes);

typedef struct tt_tensor_file {
    const char *path;
    const unsigned char *bytes; /* mapped */
    size_t size, data_start;
    json_t *header;
} tt_tensor_file;

/* Reads the header alone, and borrows `path`. Close the file even after a failure. */
TT_MUST_USE tutti_status tt_tensor_file_open(tt_tensor_file *file, const char *path);
/* The same, but it takes plain files too. */
TT_MUST_USE tutti_status tt_tensor_file_open_plain(tt_tensor_file *file, const char *path);
bool tt_tensor_file_is_sealed(const tt_tensor_file *file);
void tt_tensor_file_close(tt_tensor_file *file);

/* Reads the whole file, and fails if any byte of it has changed. */
TT_MUST_USE tutti_status tt_tensor_file_verify(const tt_tensor_file *file);

/* "" if there is no such key. */
const char *tt_tensor_file_metadata(const tt_tensor_file *file, const char *key);
bool tt_tensor_file_has(const tt_tensor_file *file, const char *name);

/* A tensor's values, where they lie in the file. */
typedef struct tt_stored {
    const unsigned char *bytes;
    size_t count; /* 0 if there is no such tensor */
    tt_type type;
} tt_stored;

tt_stored tt_tensor_file_find(const tt_tensor_file *file, const char *name);
/* Of floats or doubles. */
double tt_stored_at(tt_stored stored, size_t index);
/* Fills the array from the tensor of its name. */
TT_MUST_USE tutti_status tt_tensor_file_read(const tt_tensor_file *file, const tt_array *array);

#endif
