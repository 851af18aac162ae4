/* Statistics are two rows of dim + 1: the sums and the count, then the sums of squares. */
#include "data/cmvn.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/io/location.h"
#include "data/tables/walk.h"

static void make_transform(tutti_cmvn_kind kind, const double *stats, size_t dim,
                           float *transform) {
    double count = stats[dim];
    for (size_t i = 0; i < dim; i++) {
        double mean = stats[i] / count, scale = 1;
        if (kind == TUTTI_CMVN_MEAN_AND_VARIANCE)
            scale =
                1 / sqrt(fmax(stats[dim + 1 + i] / count - mean * mean, TT_LEAST_CMVN_VARIANCE));
        transform[i] = (float)scale;
        transform[dim + i] = (float)-(mean * scale);
    }
}

static tutti_status check_shape(const tt_cmvn *cmvn, const tt_matrix *m) {
    size_t least_rows = cmvn->options.kind == TUTTI_CMVN_MEAN ? 1 : 2;
    if (m->rows < least_rows || m->rows > 2 || m->columns < 2 || m->coding == TT_CODING_LINEAR ||
        m->coding == TT_CODING_PERCENTILES)
        return TT_FAIL(TUTTI_ERR_DATA, "expected two rows of sums, as compute-cmvn-stats writes");
    if (cmvn->dim == 0 || cmvn->dim == m->columns - 1) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "these statistics are for %" PRIu32 " values, the first for %zu",
                   m->columns - 1, cmvn->dim);
}

static tutti_status read_transform(tt_cmvn *cmvn, tt_item *item) {
    const tt_matrix *m = &item->object->matrix;
    const uint8_t *bytes = NULL;
    TT_TRY(check_shape(cmvn, m));
    TT_TRY(tt_object_fetch(item->object, item->scanner, &bytes));
    cmvn->dim = m->columns - 1;
    TT_TRY(TT_RESERVE(&cmvn->stats, tt_matrix_size(m)));
    TT_TRY(TT_RESERVE(&cmvn->transform, 2 * cmvn->dim));
    tt_matrix_to_doubles(m, bytes, cmvn->stats.items);
    if (!(cmvn->stats.items[cmvn->dim] >= 1))
        return TT_FAIL(TUTTI_ERR_DATA, "the statistics count %g frames, which is too few",
                       cmvn->stats.items[cmvn->dim]);
    make_transform(cmvn->options.kind, cmvn->stats.items, cmvn->dim, cmvn->transform.items);
    for (size_t i = 0; i < 2 * cmvn->dim; i++)
        if (!isfinite(cmvn->transform.items[i]))
            return TT_FAIL(TUTTI_ERR_DATA, "the statistics are not finite");
    return TUTTI_OK;
}

static tutti_status take_stats(tt_item *item, void *user) {
    tt_cmvn *cmvn = user;
    if (!item->object) return TUTTI_OK;
    TT_TRY(read_transform(cmvn, item));
    cmvn->is_global = item->is_alone;
    const char *key = tt_arena_string(&cmvn->arena, item->key);
    if (!key) return TT_NO_MEMORY();
    uint64_t place = 0;
    TT_TRY(tt_source_store(cmvn->source, cmvn->transform.items, tt_transform_bytes(cmvn->dim),
                           &place));
    TT_TRY(tt_table_add(&cmvn->by_key, key, (uint32_t)cmvn->places.count, NULL));
    return TT_PUSH(&cmvn->places, place);
}

tutti_status tt_cmvn_index(tt_cmvn *cmvn, tutti_cmvn options, tt_source *source,
                           const tt_source_request *request) {
    *cmvn = (tt_cmvn){options, source};
    bool allow_commands = request->options->allow_commands;
    if (options.speakers.path && !options.stats.path)
        return tt_error_at(options.speakers.origin,
                           TT_FAIL(TUTTI_ERR_USAGE, "utt2spk needs the speakers' statistics "
                                                    "(cmvnStats), from compute-cmvn-stats"));
    if (options.speakers.path)
        TT_TRY(tt_keyed_list_index(&cmvn->speakers, options.speakers, source, request));
    if (!options.stats.path) return TUTTI_OK;
    return tt_walk_table(&(tt_table_walk){options.stats, allow_commands, source, request,
                                          .take = take_stats, .user = cmvn});
}

void tt_cmvn_free(tt_cmvn *cmvn) {
    tt_keyed_list_free(&cmvn->speakers);
    tt_table_free(&cmvn->by_key);
    free(cmvn->places.items);
    free(cmvn->stats.items);
    free(cmvn->transform.items);
    tt_arena_free(&cmvn->arena);
}

tutti_status tt_cmvn_find(const tt_cmvn *cmvn, const char *key, size_t dim, uint64_t *place) {
    const char *stats = cmvn->options.stats.path, *speakers = cmvn->options.speakers.path;
    *place = TT_OWN_STATS;
    if (!stats) return TUTTI_OK;
    if (speakers && !cmvn->is_global) {
        const tt_keyed_line *line = tt_keyed_list_find(&cmvn->speakers, key);
        if (!line) return TT_FAIL(TUTTI_ERR_DATA, "%s names no speaker for it", speakers);
        key = line->rest;
    }
    uint32_t index = cmvn->is_global ? 0 : tt_table_find(&cmvn->by_key, key);
    if (index == TT_ABSENT)
        return TT_FAIL(TUTTI_ERR_DATA, "%s has no statistics for '%s'%s", stats, key,
                       speakers ? "" : "; if they are speakers', give utt2spk");
    if (dim != cmvn->dim)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "a frame has %zu values, but the statistics in %s are for %zu", dim, stats,
                       cmvn->dim);
    *place = cmvn->places.items[index];
    return TUTTI_OK;
}

static tutti_status own_transform(tutti_cmvn_kind kind, const float *frames, size_t n_frames,
                                  size_t dim, float *transform) {
    double *stats = calloc(2 * (dim + 1), sizeof *stats);
    if (!stats) return TT_NO_MEMORY();
    stats[dim] = (double)n_frames;
    for (const float *frame = frames; frame < frames + n_frames * dim; frame += dim)
        for (size_t i = 0; i < dim; i++) {
            stats[i] += frame[i];
            stats[dim + 1 + i] += (double)frame[i] * frame[i];
        }
    make_transform(kind, stats, dim, transform);
    free(stats);
    return TUTTI_OK;
}

tutti_status tt_cmvn_apply(tutti_cmvn_kind kind, const tt_source *source, uint64_t place,
                           float *frames, size_t n_frames, size_t dim) {
    if (kind == TUTTI_CMVN_NONE || n_frames == 0) return TUTTI_OK;
    float *transform = malloc(tt_transform_bytes(dim));
    if (!transform) return TT_NO_MEMORY();
    tutti_status status = TUTTI_OK;
    if (place == TT_OWN_STATS)
        status = own_transform(kind, frames, n_frames, dim, transform);
    else
        memcpy(transform, source->store.items + place, tt_transform_bytes(dim));
    for (size_t t = 0; t < n_frames && status == TUTTI_OK; t++)
        for (size_t i = 0; i < dim; i++)
            frames[t * dim + i] = frames[t * dim + i] * transform[i] + transform[dim + i];
    free(transform);
    return status;
}
