/* The parts of a batch that intake.c has checked. */
#include <stdio.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/random.h"
#include "train/arrays/intake.h"

static size_t samples_before(const tt_intake *in, size_t position) {
    return in->has_sequences ? in->samples_before.items[position] : position;
}

size_t tt_intake_samples(const tt_intake *in, tt_range positions) {
    return samples_before(in, positions.end) - samples_before(in, positions.begin);
}

/* A sequence belongs to the part in which its middle lies. */
static size_t part_begins(const tt_intake *in, tt_range all, size_t index, size_t parts) {
    if (index == parts) return all.end;
    size_t edge = samples_before(in, all.begin) + tt_intake_samples(in, all) * index / parts;
    if (!in->has_sequences) return edge;
    while (all.begin < all.end) {
        size_t middle = (all.begin + all.end) / 2;
        if (samples_before(in, middle) + samples_before(in, middle + 1) < 2 * edge)
            all.begin = middle + 1;
        else
            all.end = middle;
    }
    return all.begin;
}

tt_range tt_intake_cut(const tt_intake *in, tt_range positions, size_t index, size_t parts) {
    return (tt_range){part_begins(in, positions, index, parts),
                      part_begins(in, positions, index + 1, parts)};
}

/* The rows of the first of some positions, and of as many after it as adjoin. Drops those. */
static tt_range next_run(const tt_intake *in, const tt_inlet *inlet, tt_range *positions) {
    tt_range rows = tt_intake_rows(in, inlet, positions->begin++);
    if (in->given->indices || inlet->is_broadcast) return rows;
    positions->begin = positions->end;
    return (tt_range){rows.begin, tt_intake_rows(in, inlet, positions->end - 1).end};
}

static const void *row_at(const tutti_array *array, size_t row) {
    if (row == 0) return array->data;
    return (const char *)array->data + row * array->dim * tt_type_bytes(array->type);
}

uint64_t tt_intake_digest(const tt_intake *in) {
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    for (size_t i = 0; i < in->count && in->n_items > 0; i++) {
        const tutti_array *array = in->inlets[i].array;
        for (tt_range left = tt_intake_all(in); left.begin < left.end;) {
            tt_range rows = next_run(in, &in->inlets[i], &left);
            XXH3_64bits_update(&hash, row_at(array, rows.begin),
                               (rows.end - rows.begin) * array->dim * tt_type_bytes(array->type));
        }
    }
    if (in->has_sequences)
        XXH3_64bits_update(&hash, in->samples_before.items, (in->n_items + 1) * sizeof(size_t));
    return XXH3_64bits_digest(&hash);
}

/* Classes and floats both take four bytes. */
static tutti_status append_rows(tt_inlet *inlet, tt_range rows) {
    const tutti_array *array = inlet->array;
    size_t count = (rows.end - rows.begin) * array->dim;
    if (count == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&inlet->rows, inlet->rows.count + count * sizeof(float)));
    void *to = inlet->rows.items + inlet->rows.count;
    inlet->rows.count += count * sizeof(float);
    if (!tt_type_is_whole(array->type))
        tt_convert(to, TT_FLOAT, row_at(array, rows.begin),
                   array->type == TUTTI_FLOAT32 ? TT_FLOAT : TT_DOUBLE, count);
    for (size_t i = 0; tt_type_is_whole(array->type) && i < count; i++)
        ((int32_t *)to)[i] = (int32_t)tt_class_at(array, rows.begin + i);
    return TUTTI_OK;
}

static tutti_status take_rows(const tt_intake *in, tt_inlet *inlet, tt_range positions,
                              const void **data) {
    inlet->rows.count = 0;
    for (tt_range left = positions; left.begin < left.end;) {
        bool is_first = left.begin == positions.begin;
        tt_range rows = next_run(in, inlet, &left);
        *data = row_at(inlet->array, rows.begin);
        if (is_first && left.begin == left.end && tt_type_bytes(inlet->array->type) == 4)
            return TUTTI_OK;
        TT_TRY(append_rows(inlet, rows));
    }
    *data = inlet->rows.items;
    return TUTTI_OK;
}

static tutti_status take_starts(const tt_intake *in, tt_inlet *inlet, tt_range positions) {
    TT_TRY(TT_RESERVE(&inlet->starts, positions.end - positions.begin + 1));
    uint32_t *starts = inlet->starts.items;
    starts[0] = 0;
    for (size_t i = positions.begin; i < positions.end; i++, starts++) {
        tt_range rows = tt_intake_rows(in, inlet, i);
        starts[1] = starts[0] + (uint32_t)(rows.end - rows.begin);
    }
    return TUTTI_OK;
}

static tutti_status describe_rows(tt_intake *in, tt_range mine, uint64_t key) {
    TT_TRY(TT_RESERVE(&in->keys, mine.end - mine.begin));
    for (size_t i = mine.begin; i < mine.end; i++)
        in->keys.items[i - mine.begin] = tt_random(key, i);
    in->part.row_keys = in->keys.items;
    return TUTTI_OK;
}

static tutti_status describe_sequences(tt_intake *in, tt_range all, tt_range mine, uint64_t key) {
    size_t count = mine.end - mine.begin;
    tt_slices slices = in->part.slices;
    TT_TRY(TT_RESERVE(&in->sequences, count));
    TT_TRY(TT_RESERVE(&in->names, count));
    for (size_t i = 0, slice = 0; i < count; i++) {
        size_t position = mine.begin + i;
        while (slices.count &&
               position >= part_begins(in, all, slices.mine.begin + slice + 1, slices.count))
            slice++;
        char *name = in->names.items[i].text;
        snprintf(name, sizeof(tt_sequence_name), "%zu", position);
        in->sequences.items[i] =
            (tt_sequence){name, position, tt_random(key, position), .slice = (uint32_t)slice};
    }
    for (size_t i = 0; i < in->count; i++) {
        TT_TRY(take_starts(in, &in->inlets[i], mine));
        in->starts[i] = in->inlets[i].starts.items;
    }
    in->part.starts = in->starts;
    in->part.sequences = in->sequences.items;
    in->part.n_sequences = count;
    return TUTTI_OK;
}

tutti_status tt_intake_take(tt_intake *in, tt_range all, tt_portion portion) {
    size_t n_samples = tt_intake_samples(in, all);
    tt_range mine = tt_intake_cut(in, all, portion.index, portion.count);
    in->part = (tt_batch){.n_global_rows = n_samples};
    if (portion.is_sliced) {
        tt_slices slices = in->part.slices =
            tt_slices_share(n_samples, tt_slice_count(n_samples), portion.index, portion.count);
        mine = (tt_range){part_begins(in, all, slices.mine.begin, slices.count),
                          part_begins(in, all, slices.mine.end, slices.count)};
    }
    if (mine.begin == mine.end) return TUTTI_OK;
    in->part.n_rows = tt_intake_samples(in, mine);
    if (in->part.n_rows > INT32_MAX)
        return TT_FAIL(TUTTI_ERR_USAGE, "%zu samples are too many at once", in->part.n_rows);
    in->part.columns = in->data;
    for (size_t i = 0; i < in->count; i++)
        TT_TRY(take_rows(in, &in->inlets[i], mine, &in->data[i]));
    return in->has_sequences ? describe_sequences(in, all, mine, portion.key)
                             : describe_rows(in, mine, portion.key);
}
