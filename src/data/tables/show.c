/* A table's entries as records, for `tutti dump`. */
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "data/io/location.h"
#include "data/tables/format.h"
#include "data/tables/layout.h"
#include "data/tables/specifier.h"
#include "data/tables/walk.h"

enum { WIDEST_POSTERIOR = 1 << 24 };

typedef struct shower {
    const char *table;
    const tt_visitor *visitor;
    TT_ARRAY(float) floats;
    TT_ARRAY(double) doubles;
    TT_ARRAY(tt_record_weight) weights;
    tt_arena arena;
    size_t width; /* of the widest soft posterior so far */
} shower;

bool tt_table_recognise(const char *location) {
    if (tt_location_kind_of(location) != TT_LOCATION_PATH) return true;
    if (!tt_file_exists(location)) return tt_is_specifier(location);
    tt_arena arena = {0};
    const char *path = tt_table_location(location, &arena);
    bool is_table =
        path && (path == location ? tt_is_table(tt_layout_of(path)) : tt_file_exists(path));
    tt_arena_free(&arena);
    return is_table;
}

static tutti_status describe_matrix(shower *s, const tt_item *item, tt_record *record) {
    const tt_matrix *m = &item->object->matrix;
    const uint8_t *bytes = NULL;
    size_t size = tt_matrix_size(m);
    TT_TRY(tt_object_fetch(item->object, item->scanner, &bytes));
    bool is_vector = item->object->kind == TT_OBJECT_VECTOR;
    record->n_frames = is_vector ? size : m->rows;
    record->dim = is_vector ? 0 : m->columns;
    if (tt_matrix_has_floats(m)) {
        TT_TRY(TT_RESERVE(&s->floats, size));
        tt_matrix_to_floats(m, bytes, s->floats.items);
        record->floats = s->floats.items;
        return tt_check_finite_frames(record->floats, m->rows, m->columns);
    }
    TT_TRY(TT_RESERVE(&s->doubles, size));
    tt_matrix_to_doubles(m, bytes, s->doubles.items);
    record->doubles = s->doubles.items;
    for (size_t i = 0; i < size; i++)
        if (!isfinite(record->doubles[i])) return tt_fail_not_finite(i, m->columns);
    return TUTTI_OK;
}

static int by_place(const void *left, const void *right) {
    const tt_record_weight *a = left, *b = right;
    if (a->frame != b->frame) return a->frame < b->frame ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static tutti_status describe_soft(shower *s, const tt_object *object, tt_record *record) {
    s->weights.count = 0;
    for (size_t t = 0, i = 0; t < object->frame_ends.count; t++)
        for (; i < object->frame_ends.items[t]; i += 2) {
            double id = object->numbers.items[i];
            float weight = (float)object->numbers.items[i + 1];
            if (id < 0 || id >= WIDEST_POSTERIOR || !isfinite(weight))
                return TT_FAIL(TUTTI_ERR_DATA, "frame %zu gives class %.0f the weight %g", t, id,
                               weight);
            s->width = tt_max(s->width, (size_t)id + 1);
            TT_TRY(TT_PUSH(&s->weights, (tt_record_weight){t, (size_t)id, weight}));
        }
    if (s->weights.count)
        qsort(s->weights.items, s->weights.count, sizeof *s->weights.items, by_place);
    *record = (tt_record){
        record->key,       .n_frames = object->frame_ends.count, .dim = tt_max(s->width, 1),
        .is_sparse = true, .weights = s->weights.items,          .n_weights = s->weights.count};
    return TUTTI_OK;
}

static tutti_status describe(shower *s, const tt_item *item, tt_record *record) {
    tt_object *object = item->object;
    if (object->kind != TT_OBJECT_INTEGERS && object->kind != TT_OBJECT_POSTERIOR)
        return describe_matrix(s, item, record);
    if (tt_object_is_soft(object)) return describe_soft(s, object, record);
    size_t step = object->kind == TT_OBJECT_POSTERIOR ? 2 : 1;
    record->n_frames = object->numbers.count / step;
    for (size_t t = 0; t < record->n_frames; t++)
        object->numbers.items[t] = object->numbers.items[step * t];
    record->doubles = object->numbers.items;
    return TUTTI_OK;
}

static tutti_status show_item(tt_item *item, void *user) {
    shower *s = user;
    if (!item->object) return TUTTI_OK;
    tt_record record = {.key = item->key};
    if (item->is_alone) {
        const char *name = tt_base_name(s->table);
        record.key = tt_arena_substring(&s->arena, name, tt_key_length(name));
        if (!record.key) return TT_NO_MEMORY();
    }
    TT_TRY(describe(s, item, &record));
    return s->visitor->visit(&record, s->visitor->user);
}

tutti_status tt_table_show(const char *table, const tt_visitor *visitor) {
    shower s = {table, visitor};
    tutti_status status = tt_walk_table(&(tt_table_walk){{table},
                                                         visitor->allow_commands,
                                                         .take = show_item,
                                                         .user = &s,
                                                         .notifier = visitor->notifier});
    free(s.floats.items);
    free(s.doubles.items);
    free(s.weights.items);
    tt_arena_free(&s.arena);
    return status;
}
