/* A run is its class and its length. A number takes seven bits of each byte, lowest first, and the
 * eighth says that more follow. */
#include "data/formats/runs.h"

#include "data/hash.h"

enum { BITS = 7, MORE = 1 << BITS, LONGEST_RUN_BYTES = 10 };

static void put_number(tt_pool *store, uint32_t number) {
    for (; number >= MORE; number >>= BITS)
        store->items[store->count++] = (char)(number | MORE);
    store->items[store->count++] = (char)number;
}

static uint32_t take_number(const unsigned char **at) {
    uint32_t number = 0;
    for (int shift = 0;; shift += BITS) {
        number |= (uint32_t)(**at & (MORE - 1)) << shift;
        if (*(*at)++ < MORE) return number;
    }
}

tutti_status tt_runs_append(tt_source *source, uint32_t id, uint32_t length) {
    if (length == 0) return TUTTI_OK;
    TT_TRY(TT_RESERVE(&source->store, source->store.count + LONGEST_RUN_BYTES));
    put_number(&source->store, id);
    put_number(&source->store, length);
    return TUTTI_OK;
}

tutti_status tt_runs_append_cells(tt_source *source, const tt_cell *cells, size_t n) {
    for (size_t start = 0, end = 0; start < n; start = end) {
        while (end < n && cells[end].index == cells[start].index)
            end++;
        TT_TRY(tt_runs_append(source, cells[start].index, (uint32_t)(end - start)));
    }
    return TUTTI_OK;
}

/* The digest is a sum, since the order of a list of labels means nothing. */
tutti_status tt_runs_add_entry(tt_source *source, tt_entry entry, uint64_t *start) {
    entry.offset = *start;
    *start = source->store.count;
    if (*start > entry.offset)
        source->digest += tt_hash_bytes(tt_hash_text(0, entry.key),
                                        source->store.items + entry.offset, *start - entry.offset);
    return tt_source_add(source, entry);
}

tutti_status tt_runs_read(const tt_source *source, const tt_entry *entries, size_t n_entries,
                          tt_frames *fields, tt_notifier notifier) {
    (void)notifier;
    for (const tt_entry *entry = entries; entry < entries + n_entries; entry++) {
        if (entry->n_frames == 0) continue;
        size_t end = fields->cells.count + entry->n_frames;
        TT_TRY(TT_RESERVE(&fields->cells, end));
        const unsigned char *at = (const unsigned char *)source->store.items + entry->offset;
        while (fields->cells.count < end) {
            uint32_t id = take_number(&at), length = take_number(&at);
            for (size_t n = tt_min(length, end - fields->cells.count); n > 0; n--)
                fields->cells.items[fields->cells.count++].index = id;
        }
    }
    return TUTTI_OK;
}
