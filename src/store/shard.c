#include "store/shard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct stamp {
    char text[128];
} stamp;

static stamp stamp_of(tt_shard_set set, size_t worker) {
    stamp made;
    snprintf(made.text, sizeof made.text,
             "worker %zu of %" PRIu64 ", step %" PRIu64 ", model %016" PRIx64, worker, set.count,
             set.step, set.params_hash);
    return made;
}

const char *tt_shard_name(tt_text *name, const char *path, tt_shard_set set, size_t worker) {
    tt_text_clear(name);
    tt_text_format(name, "%s.worker%zu%s", path, worker, set.is_alternate ? ".alt" : "");
    return tt_text_string(name);
}

/* Early checkpoints leave their count to the shards' stamps. */
static uint64_t count_by_first_stamp(const char *path) {
    static const char start[] = "worker 0 of ";
    tt_text name = {0};
    tt_tensor_file file;
    bool opens =
        tt_tensor_file_open(&file, tt_shard_name(&name, path, (tt_shard_set){0}, 0)) == TUTTI_OK;
    const char *text = opens ? tt_tensor_file_metadata(&file, "shard") : "";
    uint64_t count =
        strncmp(text, start, strlen(start)) == 0 ? strtoull(text + strlen(start), NULL, 10) : 0;
    tt_tensor_file_close(&file);
    tt_text_free(&name);
    return count;
}

tt_shard_set tt_shard_set_of(const char *path) {
    tt_shard_set set = {0};
    tt_tensor_file file;
    if (tt_tensor_file_open(&file, path) == TUTTI_OK) {
        tt_model_label label = tt_model_label_of(&file);
        const char *count = tt_tensor_file_metadata(&file, "shards");
        set = (tt_shard_set){*count ? strtoull(count, NULL, 10) : count_by_first_stamp(path),
                             strstr(count, ".alt") != NULL, label.history.steps, label.params_hash};
    }
    tt_tensor_file_close(&file);
    return set;
}

tutti_status tt_shard_set_describe(tt_shard_set set, json_t *metadata) {
    json_t *text = json_sprintf("%" PRIu64 "%s", set.count, set.is_alternate ? ".alt" : "");
    return json_object_set_new(metadata, "shards", text) == 0 ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_shard_save(const char *name, tt_shard_set set, size_t worker,
                           const tt_state *state) {
    json_t *metadata = json_pack("{s:s}", "shard", stamp_of(set, worker).text);
    tutti_status status =
        metadata ? tt_tensor_file_write(name, metadata, &state, 1) : TT_NO_MEMORY();
    json_decref(metadata);
    return status;
}

tutti_status tt_shard_open(tt_tensor_file *file, const char *name, tt_shard_set set,
                           size_t worker) {
    TT_TRY(tt_tensor_file_open(file, name));
    TT_TRY(tt_tensor_file_verify(file));
    if (strcmp(tt_tensor_file_metadata(file, "shard"), stamp_of(set, worker).text) == 0)
        return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "%s belongs to another checkpoint", name);
}
