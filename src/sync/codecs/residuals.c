/* Residuals are known by the names that tt_codec_add_residual gives them: KIND/TENSOR, or
 * KIND_of_host_I_of_N/TENSOR where a host's workers pool their gradients. */
#include "sync/codecs/residuals.h"

#include <stdlib.h>
#include <string.h>

typedef struct residual_name {
    bool is_whole, is_stripe; /* neither, for any other array */
    size_t team, n_teams;     /* 0 of 0 where each worker is a team */
} residual_name;

static bool take(const char **text, const char *word) {
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

static size_t take_number(const char **text) {
    char *end = NULL;
    size_t number = strtoul(*text, &end, 10);
    *text = end;
    return number;
}

static residual_name parse(const char *name, const tt_tensor *tensor) {
    residual_name found = {.is_whole = take(&name, "residual") || take(&name, "unsent")};
    found.is_stripe = take(&name, "owner_residual");
    if (take(&name, "_of_host_")) found.team = take_number(&name);
    if (take(&name, "_of_")) found.n_teams = take_number(&name);
    return take(&name, "/") && strcmp(name, tensor->name) == 0 ? found : (residual_name){0};
}

/* As tt_stripe_of cuts a matrix, or a bias as one column. */
static void add_stripe(tt_stored stored, const tt_tensor *tensor, size_t team, size_t n_teams,
                       double *sums) {
    size_t cols = tensor->shape.rows == 1 ? 1 : tensor->shape.dim, n_odd = cols % n_teams;
    size_t first = team * (cols / n_teams) + tt_min(team, n_odd);
    size_t width = cols / n_teams + (team < n_odd);
    if (team >= n_teams || stored.count != tensor->count / cols * width) return;
    for (size_t i = 0; i < stored.count; i++)
        sums[i / width * cols + first + i % width] += tt_stored_at(stored, i);
}

static void add_shard(const tt_heritage *h, const tt_inherited_shard *shard,
                      const tt_tensor *tensor, double *sums) {
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(shard->file.header, key, entry) {
        residual_name name = parse(key, tensor);
        if (!name.is_whole && !name.is_stripe) continue;
        tt_stored stored = tt_tensor_file_find(&shard->file, key);
        if (name.is_stripe)
            add_stripe(stored, tensor, name.n_teams ? name.team : shard->worker,
                       name.n_teams ? name.n_teams : h->n_workers, sums);
        for (size_t i = 0; name.is_whole && stored.count == tensor->count && i < stored.count; i++)
            sums[i] += tt_stored_at(stored, i);
    }
}

/* Clears this worker's residuals of the tensor, and returns the whole one, if it keeps any.
 * `zeros` has a value for each of the tensor's. */
static const tt_array *clear_own(const tt_state *own, const tt_tensor *tensor,
                                 const double *zeros) {
    const tt_array *whole = NULL;
    for (const tt_array *a = own->arrays.items; a < own->arrays.items + own->arrays.count; a++) {
        residual_name name = parse(a->name, tensor);
        if (name.is_stripe) tt_array_set(a, zeros, TT_DOUBLE);
        if (name.is_whole) whole = a;
    }
    return whole;
}

static tutti_status inherit_tensor(const tt_heritage *h, const tt_tensor *tensor) {
    double *sums = calloc(tensor->count + 1, sizeof *sums); /* and the count of heirs */
    if (!sums) return TT_NO_MEMORY();
    const tt_array *mine = clear_own(h->own, tensor, sums);
    sums[tensor->count] = mine != NULL;
    for (size_t i = 0; i < h->n_shards; i++)
        add_shard(h, &h->shards[i], tensor, sums);
    tutti_status status = tt_comm_sum(h->comm, TT_FOR_CHECKPOINT, sums, tensor->count + 1);
    for (size_t i = 0; mine && i < tensor->count; i++)
        sums[i] /= sums[tensor->count];
    if (mine && status == TUTTI_OK) tt_array_set(mine, sums, TT_DOUBLE);
    free(sums);
    return status;
}

tutti_status tt_residuals_inherit(tt_sync *sync, const tt_heritage *heritage, bool *reset_learner) {
    *reset_learner = false;
    for (size_t i = 0; i < sync->scope.n_tensors; i++)
        TT_TRY(inherit_tensor(heritage, &sync->scope.tensors[i]));
    return TUTTI_OK;
}
