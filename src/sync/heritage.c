#include "sync/heritage.h"

#include <stdlib.h>

#include "base/text.h"

/* Adds a shard's part to `sums`, and its weight to the value after them. */
typedef void adder(const tt_heritage *h, const tt_inherited_shard *shard, tt_stored stored,
                   double weight, double *sums, size_t count);

static void add_whole(const tt_heritage *h, const tt_inherited_shard *shard, tt_stored stored,
                      double weight, double *sums, size_t count) {
    (void)h, (void)shard;
    if (stored.count != count) return;
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * tt_stored_at(stored, i);
    sums[count] += weight;
}

static void add_stripe(const tt_heritage *h, const tt_inherited_shard *shard, tt_stored stored,
                       double weight, double *sums, size_t count) {
    tt_range stripe = tt_share(count, shard->worker, h->n_workers);
    if (stored.count < stripe.end - stripe.begin) return;
    for (size_t i = stripe.begin; i < stripe.end; i++)
        sums[i] = tt_stored_at(stored, i - stripe.begin);
    if (shard->worker == 0) sums[count] = weight;
}

static double weight_of(const tt_inherited_shard *shard, const char *weights) {
    if (!weights) return 1;
    tt_stored stored = tt_tensor_file_find(&shard->file, weights);
    return stored.count ? tt_stored_at(stored, 0) : 0;
}

/* An array on the host takes only its own type, which for a worker's own is double. */
static void set_weighted(const tt_array *array, double *sums, size_t count) {
    if (sums[count] == 0) return;
    for (size_t i = 0; i < count; i++)
        sums[i] /= sums[count];
    tt_array_set(array, sums, TT_DOUBLE);
}

static tutti_status merge(const tt_heritage *h, const char *prefix, const tt_array *array,
                          const char *weights, adder *add) {
    size_t count = array->rows * array->cols;
    tt_text name = {0};
    tt_text_format(&name, "%s%s%s", prefix ? prefix : "", prefix ? "/" : "", array->name);
    double *sums = calloc(count + 1, sizeof *sums);
    tutti_status status = sums ? tt_text_status(&name) : TT_NO_MEMORY();
    for (size_t i = 0; i < h->n_shards && status == TUTTI_OK; i++) {
        const tt_inherited_shard *shard = &h->shards[i];
        add(h, shard, tt_tensor_file_find(&shard->file, name.bytes), weight_of(shard, weights),
            sums, count);
    }
    if (status == TUTTI_OK) status = tt_comm_sum(h->comm, TT_FOR_CHECKPOINT, sums, count + 1);
    if (status == TUTTI_OK) set_weighted(array, sums, count);
    free(sums);
    tt_text_free(&name);
    return status;
}

tutti_status tt_heritage_mean(const tt_heritage *heritage, const char *prefix,
                              const tt_array *array, const char *weights) {
    return merge(heritage, prefix, array, weights, add_whole);
}

tutti_status tt_heritage_join(const tt_heritage *heritage, const char *prefix,
                              const tt_array *array) {
    return merge(heritage, prefix, array, NULL, add_stripe);
}
