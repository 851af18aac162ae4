#include "data/tables/walk.h"

#include <stdlib.h>
#include <string.h>

#include "data/tables/layout.h"
#include "data/tables/opener.h"
#include "data/tables/specifier.h"

typedef struct walker {
    const tt_table_walk *walk;
    tt_specifier table;
    tt_tolerance *tolerance;
    tt_opener opener;
    tt_object object;
    tt_text key;
    tt_table seen;
    TT_ARRAY(uint64_t) seen_lines;
    tt_arena arena;
    uint64_t n_clipped, n_unreadable;
} walker;

static tutti_status check_new_key(walker *w, const tt_item *item) {
    const char *key = tt_arena_string(&w->arena, item->key);
    if (!key) return TT_NO_MEMORY();
    uint32_t earlier = TT_ABSENT;
    TT_TRY(tt_table_add(&w->seen, key, (uint32_t)w->seen_lines.count, &earlier));
    if (earlier == TT_ABSENT) return TT_PUSH(&w->seen_lines, item->line);
    return TT_BAD_LINE(w->table.location, item->line,
                       "the key '%s' is already on line %" PRIu64 "; remove or rename one of them",
                       key, w->seen_lines.items[earlier]);
}

static tutti_status is_wanted(walker *w, const tt_item *item, bool *wanted) {
    *wanted = !w->walk->wants || w->walk->wants(item->key, w->walk->user);
    tutti_status status = *wanted && w->walk->source ? check_new_key(w, item) : TUTTI_OK;
    *wanted = *wanted && status == TUTTI_OK;
    return tt_reject(w->tolerance, status);
}

static tutti_status at_item(const walker *w, const tt_item *item, tutti_status status) {
    if (status == TUTTI_OK) return TUTTI_OK;
    if (item->is_alone) return tt_error_at(w->table.location, status);
    tt_error_set("'%s': %s", item->key, tt_error_message());
    return tt_error_at_line(w->table.location, item->line, status);
}

static tutti_status hand_over_absent(const walker *w, tt_item *item) {
    item->object = NULL;
    return w->walk->take(item, w->walk->user);
}

static tutti_status hand_over(walker *w, tt_item *item) {
    item->object = &w->object;
    item->scanner = &w->opener.scanner;
    item->file = w->opener.file;
    tutti_status status = at_item(w, item, w->walk->take(item, w->walk->user));
    if (status == TUTTI_OK) return TUTTI_OK;
    TT_TRY(tt_reject(w->tolerance, status));
    return hand_over_absent(w, item);
}

static tutti_status read_keyed_object(walker *w) {
    TT_TRY(tt_object_read(&w->object, &w->opener.scanner));
    if (w->object.kind != TT_OBJECT_STACK) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "the array has three axes, but an entry is frames x values");
}

static tutti_status read_reference(walker *w, char *text) {
    tt_reference reference;
    TT_TRY(tt_reference_parse(text, &reference));
    tutti_status status =
        tt_opener_go(&w->opener, w->table.location, reference.location, reference.offset);
    if (status != TUTTI_OK && w->walk->source)
        TT_TRY(tt_source_await(w->walk->source, w->table.location, reference.location));
    TT_TRY(status);
    bool is_clipped = false;
    status = read_keyed_object(w);
    if (status == TUTTI_OK) status = tt_reference_select(&reference, &w->object, &is_clipped);
    w->n_clipped += is_clipped;
    if (status != TUTTI_OK)
        tt_error_set("%s, at byte %" PRIu64 ": %s", reference.location, reference.offset,
                     tt_error_message());
    return status;
}

/* Kaldi's flag `p` excuses any number of entries that cannot be read. */
static tutti_status excuse(walker *w, tutti_status status) {
    if (status != TUTTI_ERR_DATA || !w->table.is_permissive)
        return tt_tolerate(w->tolerance, status);
    if (++w->n_unreadable <= TT_MOST_NAMED)
        tt_warn(w->tolerance->notifier, "%s; skipped", tt_error_message());
    return TUTTI_OK;
}

static tutti_status take_script_line(walker *w, tt_line *line) {
    char *rest = line->text;
    tt_text_clear(&w->key);
    if (tt_is_bare_array(rest, w->table.location))
        tt_text_append(&w->key, tt_base_name(rest), tt_key_length(tt_base_name(rest)));
    else
        tt_text_format(&w->key, "%s", tt_next_word(&rest));
    TT_TRY(tt_text_status(&w->key));
    tt_item item = {tt_text_string(&w->key), line->number};
    bool wanted = false;
    TT_TRY(is_wanted(w, &item, &wanted));
    if (!wanted) return TUTTI_OK;
    tutti_status status = tt_check_key_ends(item.key, rest);
    if (status == TUTTI_OK) status = read_reference(w, rest);
    if (status == TUTTI_OK) return hand_over(w, &item);
    TT_TRY(excuse(w, at_item(w, &item, tt_opener_leave(&w->opener, status))));
    return hand_over_absent(w, &item);
}

static tutti_status walk_script(walker *w) {
    const char *path = NULL;
    tt_input *input = NULL;
    tutti_status status = tt_opener_prepare(&w->opener, w->table.location, &path, &(uint32_t){0});
    if (status == TUTTI_OK) status = tt_input_open(path, w->walk->allow_commands, &input);
    TT_TRY(tt_error_at(w->walk->table.origin, status));
    tt_lines *lines = NULL;
    status = tt_lines_borrow(tt_input_stream(input), w->table.location, &lines);
    for (tt_line line; status == TUTTI_OK;) {
        status = tt_next_filled_line(lines, &line);
        if (status != TUTTI_OK || !line.text) break;
        status = take_script_line(w, &line);
    }
    tt_lines_close(lines);
    return tt_input_close(input, status);
}

static tutti_status walk_layers(walker *w) {
    tt_matrix matrix = w->object.matrix;
    for (uint32_t i = 0; i < w->object.n_layers; i++, matrix.first += w->object.layer_bytes) {
        char key[16];
        snprintf(key, sizeof key, "%" PRIu32, i);
        w->object.kind = TT_OBJECT_MATRIX;
        w->object.matrix = matrix;
        TT_TRY(hand_over(w, &(tt_item){key, (uint64_t)i + 1}));
    }
    return TUTTI_OK;
}

static tutti_status walk_alone(walker *w) {
    tt_item item = {"0", 1, .is_alone = true};
    TT_TRY(at_item(w, &item, tt_object_read(&w->object, &w->opener.scanner)));
    if (w->walk->splits && w->walk->splits(&w->object, w->walk->user)) tt_object_split(&w->object);
    return w->object.kind == TT_OBJECT_STACK ? walk_layers(w) : hand_over(w, &item);
}

static tutti_status read_record(walker *w, tt_item *item) {
    tt_scanner *scanner = &w->opener.scanner;
    bool fits = tt_scanner_word(scanner, false, TT_LONGEST_KEY, &w->key);
    TT_TRY(tt_text_status(&w->key));
    *item = (tt_item){tt_text_string(&w->key), scanner->n_lines + 1};
    int32_t after = tt_scanner_peek(scanner);
    if (!fits || (after != TT_END_OF_TEXT && (after == 0 || !strchr(" \t\r\n", after))))
        return TT_BAD_LINE(w->table.location, item->line,
                           "expected a key at byte %" PRIu64
                           "; this is no archive, or it is damaged",
                           tt_scanner_tell(scanner));
    if (!tt_scanner_pass(scanner, ' ')) tt_scanner_pass(scanner, '\t');
    return at_item(w, item, read_keyed_object(w));
}

/* Nothing says where the entry after a damaged one starts. */
static tutti_status give_up(walker *w, tutti_status status) {
    if (w->tolerance->lists_all && !w->table.is_permissive)
        tt_error_set("%s; any entries after it count as missing", tt_error_message());
    if (status != TUTTI_ERR_DATA || !w->table.is_permissive) return tt_reject(w->tolerance, status);
    tt_warn(w->tolerance->notifier, "%s; skipped, with the rest of it", tt_error_message());
    return TUTTI_OK;
}

static tutti_status walk_archive(walker *w) {
    tt_scanner *scanner = &w->opener.scanner;
    TT_TRY(
        tt_error_at(w->walk->table.origin, tt_opener_go(&w->opener, NULL, w->table.location, 0)));
    if (tt_starts_with_object(scanner)) return walk_alone(w);
    for (; tt_scanner_peek(scanner) != TT_END_OF_TEXT; tt_scanner_pass_space(scanner)) {
        tt_item item;
        tutti_status status = read_record(w, &item);
        if (status != TUTTI_OK) return give_up(w, status);
        bool wanted = false;
        TT_TRY(is_wanted(w, &item, &wanted));
        if (wanted) TT_TRY(hand_over(w, &item));
        if (!tt_scanner_seek(scanner, w->object.span.end))
            return give_up(w, at_item(w, &item, tt_scanner_fail_short(scanner, "this entry")));
    }
    return tt_error_at(w->table.location, tt_scanner_status(scanner));
}

static tutti_status find_table(walker *w) {
    tt_specifier *table = &w->table;
    TT_TRY(tt_specifier_parse(w->walk->table.path, &w->arena, table));
    if (table->is_archive && table->is_script)
        return TT_FAIL(TUTTI_ERR_USAGE, "ark,scp is for writing; read either ark: or scp:");
    if (table->is_archive || table->is_script) return TUTTI_OK;
    const char *given = table->location;
    table->location = tt_table_location(given, &w->arena);
    if (!table->location) return TT_NO_MEMORY();
    tt_layout layout = table->location == given ? tt_layout_of(given) : TT_LAYOUT_SCRIPT;
    table->is_script = layout == TT_LAYOUT_SCRIPT || layout == TT_LAYOUT_LIST;
    return TUTTI_OK;
}

static void report(walker *w) {
    tt_notifier notifier = w->tolerance->notifier;
    if (w->n_clipped)
        tt_warn(notifier, "%s: %" PRIu64 " ranges end up to 3 rows too late, and were cut there",
                w->table.location, w->n_clipped);
    if (w->n_unreadable > TT_MOST_NAMED)
        tt_warn(notifier, "%s: skipped %" PRIu64 " unreadable entries in all, as its flag p allows",
                w->table.location, w->n_unreadable);
    if (w->walk->source)
        tt_spooler_report(&w->opener.spooler, w->table.location, w->walk->request->notifier);
}

tutti_status tt_walk_table(const tt_table_walk *walk) {
    tt_tolerance none = {.notifier = walk->notifier};
    const char *folder = walk->source ? walk->request->cache_folder : NULL;
    walker w = {walk, .tolerance = walk->source ? walk->request->tolerance : &none,
                .opener = {walk->source, {folder, walk->allow_commands}, walk->needs_files}};
    tutti_status status = tt_error_at(walk->table.origin, find_table(&w));
    if (status == TUTTI_OK) status = w.table.is_script ? walk_script(&w) : walk_archive(&w);
    status = tt_opener_leave(&w.opener, status);
    if (status == TUTTI_OK) report(&w);
    tt_opener_free(&w.opener);
    tt_object_free(&w.object);
    tt_text_free(&w.key);
    tt_table_free(&w.seen);
    free(w.seen_lines.items);
    tt_arena_free(&w.arena);
    return status;
}
