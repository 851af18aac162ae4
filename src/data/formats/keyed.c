#include "data/formats/keyed.h"

#include <stdlib.h>

#include "data/io/location.h"

typedef struct walk {
    tt_keyed_list *list; /* gets every key, and without a `take` also the rest */
    tt_keyed_taker *take;
    void *user;
    const char *path;
    tt_tolerance *tolerance; /* may be NULL */
} walk;

/* Where all faults are listed, the first line with the key stands. */
static tutti_status refuse_repeat(const walk *w, const tt_keyed_line *line, uint64_t earlier) {
    tutti_status status = TT_FAIL(
        TUTTI_ERR_DATA, "the key '%s' is already on line %" PRIu64 "; remove or rename one of them",
        line->key, earlier);
    if (!w->tolerance || !w->tolerance->lists_all) return status;
    return tt_reject(w->tolerance, tt_error_at_line(w->path, line->number, status));
}

static tutti_status take_line(tt_line *line, void *user) {
    const walk *w = user;
    tt_keyed_list *list = w->list;
    char *rest = line->text;
    tt_keyed_line keyed = {tt_arena_string(&list->arena, tt_next_word(&rest)),
                           .number = line->number};
    keyed.rest = w->take ? tt_trim(rest) : tt_arena_string(&list->arena, tt_trim(rest));
    if (!keyed.key || !keyed.rest) return TT_NO_MEMORY();
    uint32_t earlier = TT_ABSENT;
    TT_TRY(tt_table_add(&list->by_key, keyed.key, (uint32_t)list->lines.count, &earlier));
    if (earlier != TT_ABSENT) return refuse_repeat(w, &keyed, list->lines.items[earlier].number);
    TT_TRY(TT_PUSH(&list->lines, keyed));
    return w->take ? w->take(&keyed, w->user) : TUTTI_OK;
}

tutti_status tt_each_keyed_line(tutti_path location, bool allow_commands, tt_keyed_taker *take,
                                void *user) {
    tt_keyed_list seen = {0};
    tutti_status status =
        tt_location_each_line(location, allow_commands, take_line, &(walk){&seen, take, user});
    tt_keyed_list_free(&seen);
    return status;
}

tutti_status tt_keyed_list_read(tt_keyed_list *list, tutti_path location, bool allow_commands,
                                tt_tolerance *tolerance) {
    *list = (tt_keyed_list){0};
    return tt_location_each_line(location, allow_commands, take_line,
                                 &(walk){list, .path = location.path, .tolerance = tolerance});
}

static tutti_status record_file(const char *path, void *source) {
    return tt_source_add_file(source, path, NULL, NULL);
}

tutti_status tt_keyed_list_index(tt_keyed_list *list, tutti_path location, tt_source *source,
                                 const tt_source_request *request) {
    *list = (tt_keyed_list){0};
    TT_TRY(tt_location_each_file(location.path, record_file, source));
    return tt_keyed_list_read(list, location, request->options->allow_commands, request->tolerance);
}

const tt_keyed_line *tt_keyed_list_find(const tt_keyed_list *list, const char *key) {
    uint32_t index = tt_table_find(&list->by_key, key);
    return index == TT_ABSENT ? NULL : &list->lines.items[index];
}

void tt_keyed_list_free(tt_keyed_list *list) {
    free(list->lines.items);
    tt_table_free(&list->by_key);
    tt_arena_free(&list->arena);
    *list = (tt_keyed_list){0};
}
