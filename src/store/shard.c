#include "store/shard.h"

#include <string.h>

#include "store/tensor_file.h"

tutti_status tt_shard_save(const char *path, const tt_shard_stamp *stamp, const tt_state *state) {
    json_t *metadata = json_pack("{s:s}", "shard", stamp->text);
    tutti_status status =
        metadata ? tt_tensor_file_write(path, metadata, &state, 1) : TT_NO_MEMORY();
    json_decref(metadata);
    return status;
}

bool tt_shard_fits(const char *path, const tt_shard_stamp *stamp, const tt_state *state) {
    tt_tensor_file file;
    bool fits = tt_tensor_file_open(&file, path) == TUTTI_OK &&
                strcmp(tt_tensor_file_metadata(&file, "shard"), stamp->text) == 0;
    for (size_t i = 0; i < state->arrays.count && fits; i++)
        fits = tt_tensor_file_has(&file, state->arrays.items[i].name);
    tt_tensor_file_close(&file);
    return fits;
}

tutti_status tt_shard_restore(const char *path, const tt_state *state) {
    tt_tensor_file file;
    tutti_status status = tt_tensor_file_open(&file, path);
    if (status == TUTTI_OK) status = tt_tensor_file_verify(&file);
    for (size_t i = 0; i < state->arrays.count && status == TUTTI_OK; i++)
        status = tt_tensor_file_read(&file, &state->arrays.items[i]);
    tt_tensor_file_close(&file);
    return status;
}
