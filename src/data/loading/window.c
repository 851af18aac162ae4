#include "data/loading/window.h"

#include <stdlib.h>
#include <string.h>

#include "data/loading/berths.h"
#include "data/loading/masks.h"
#include "data/loading/thread.h"

/* What came of loading a chunk. A failure is raised only if the chunk is really needed. */
typedef struct loaded {
    tt_failure *failure;
    tt_cell *berth; /* NULL if the chunk is too large for one */
    tt_frames fields[];
} loaded;

typedef struct slot {
    _Atomic(loaded *) data;
    uint64_t wanted_in, drafted_in; /* the latest lists that named it */
    bool is_loading;
} slot;

typedef struct list {
    uint32_t *chunks;
    size_t count;
    uint64_t number;
} list;

struct tt_window {
    tt_corpus *corpus;
    const tt_chunks *chunks;
    slot *slots;
    list draft;

    tt_thread loader; /* its lock guards what follows, and every change to a slot's data */
    pthread_cond_t has_loaded;
    tt_berths berths;
    list wanted;
    size_t n_visited; /* of the wanted chunks, by the loaders */
    bool is_out_of_memory;
    uint64_t frames_held;
    tt_read_counts counts;
    char *warnings[TT_MOST_NAMED];
    size_t n_warnings, n_reported;
};

static void discard(const tt_window *window, loaded *data) {
    for (size_t i = 0; i < window->corpus->n_columns; i++)
        tt_frames_free(&data->fields[i]);
    free(data->failure);
    free(data);
}

/* Listeners expect the caller's thread, so warnings wait for it. Only the first few are kept. */
static void keep_warning(const tutti_event *event, void *user) {
    tt_window *window = user;
    tt_thread_lock(&window->loader);
    if (window->n_warnings < TT_MOST_NAMED) {
        window->warnings[window->n_warnings] = strdup(event->message);
        if (window->warnings[window->n_warnings]) window->n_warnings++;
    }
    tt_thread_unlock(&window->loader);
}

static tutti_status make_room(const tt_window *window, uint32_t chunk, loaded *data) {
    const tt_corpus *corpus = window->corpus;
    for (size_t i = 0, start = 0; i < corpus->n_columns; i++) {
        tt_frames *frames = &data->fields[corpus->columns[i].field_index];
        size_t n_cells = tt_chunk_cells(window->chunks, chunk, &corpus->columns[i]);
        if (data->berth) frames->cells.items = data->berth + start;
        if (data->berth) frames->cells.capacity = n_cells | TT_LENT;
        TT_TRY(TT_RESERVE(&frames->cells, n_cells));
        start += n_cells;
    }
    return TUTTI_OK;
}

static tutti_status read_chunk(tt_window *window, uint32_t chunk, loaded *data) {
    const tt_corpus *corpus = window->corpus;
    size_t first = window->chunks->first_utterances.items[chunk];
    size_t end = window->chunks->first_utterances.items[chunk + 1];
    TT_TRY(make_room(window, chunk, data));
    for (tt_member *m = corpus->members; m < corpus->members + corpus->n_members; m++)
        TT_TRY(tt_member_read(corpus, m, (tt_range){first, end}, data->fields + m->first_field,
                              (tt_notifier){keep_warning, window}));
    return tt_masks_take_means(corpus, (tt_range){first, end}, data->fields);
}

/* NULL if there is no memory even to record a failure. */
static loaded *load(tt_window *window, uint32_t chunk, tt_cell *berth) {
    loaded *data = calloc(1, sizeof *data + window->corpus->n_columns * sizeof(tt_frames));
    if (!data) return NULL;
    data->berth = berth;
    tutti_status status = read_chunk(window, chunk, data);
    if (status == TUTTI_OK) return data;
    data->failure = malloc(sizeof *data->failure);
    if (!data->failure) {
        discard(window, data);
        return NULL;
    }
    tt_failure_capture(data->failure, status);
    return data;
}

static bool may_drop(const tt_window *window, uint32_t chunk) {
    return window->chunks->window < window->corpus->n_samples && !tt_window_wants(window, chunk);
}

static void drop(tt_window *window, uint32_t chunk) {
    loaded *data = atomic_exchange(&window->slots[chunk].data, NULL);
    if (!data) return;
    window->frames_held -= tt_chunk_frames(window->chunks, chunk);
    tt_berth_give(&window->berths, data->berth);
    discard(window, data);
}

static void store(tt_window *window, uint32_t chunk, loaded *data) {
    window->is_out_of_memory |= !data;
    if (!data) return;
    window->slots[chunk].data = data;
    window->frames_held += tt_chunk_frames(window->chunks, chunk);
    window->counts.frames_loaded += tt_chunk_frames(window->chunks, chunk);
    window->counts.most_frames_held = tt_max(window->counts.most_frames_held, window->frames_held);
    if (may_drop(window, chunk)) drop(window, chunk);
}

/* Moves on to the first wanted chunk that nobody has taken, and wakes one loader for it. */
static void offer_work(tt_window *window) {
    for (; window->n_visited < window->wanted.count; window->n_visited++) {
        const slot *next = &window->slots[window->wanted.chunks[window->n_visited]];
        if (next->data || next->is_loading) continue;
        pthread_cond_signal(&window->loader.changed);
        return;
    }
}

static void *run_loader(void *argument) {
    tt_window *window = argument;
    tt_thread *loader = &window->loader;
    tt_thread_lock(loader);
    while (!loader->must_stop) {
        if (window->n_visited == window->wanted.count) {
            tt_thread_wait(loader);
            continue;
        }
        uint32_t chunk = window->wanted.chunks[window->n_visited];
        window->slots[chunk].is_loading = true;
        offer_work(window);
        bool fits = tt_chunk_all_cells(window->chunks, chunk, window->corpus) <=
                    window->chunks->berth_cells;
        tt_cell *berth = fits ? tt_berth_take(&window->berths) : NULL;
        tt_thread_unlock(loader);
        loaded *data = load(window, chunk, berth);
        tt_thread_lock(loader);
        window->slots[chunk].is_loading = false;
        store(window, chunk, data);
        pthread_cond_signal(&window->has_loaded);
    }
    tt_thread_unlock(loader);
    return NULL;
}

/* Where the system allows few threads, those will do. */
static tutti_status start_loaders(tt_window *window) {
    TT_TRY(tt_thread_start(&window->loader, run_loader, window));
    while (window->loader.n_running < tt_min(window->chunks->count, TT_MOST_THREADS))
        if (tt_thread_start(&window->loader, run_loader, window) != TUTTI_OK) break;
    return TUTTI_OK;
}

tutti_status tt_window_open(tt_corpus *corpus, const tt_chunks *chunks, tt_window **opened) {
    tt_window *window = *opened = malloc(sizeof *window);
    if (!window) return TT_NO_MEMORY();
    *window = (tt_window){.corpus = corpus,
                          .chunks = chunks,
                          .slots = calloc(chunks->count, sizeof(slot)),
                          .draft = {calloc(chunks->count, sizeof(uint32_t)), .number = 2},
                          .wanted = {calloc(chunks->count, sizeof(uint32_t)), .number = 1},
                          .loader = TT_THREAD_INIT,
                          .berths = {chunks->berth_cells * sizeof(tt_cell), chunks->count},
                          .has_loaded = PTHREAD_COND_INITIALIZER};
    bool has_memory = window->slots && window->draft.chunks && window->wanted.chunks;
    tutti_status status = has_memory ? start_loaders(window) : TT_NO_MEMORY();
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_window_close(window);
    *opened = NULL;
    return status;
}

void tt_window_close(tt_window *window) {
    if (!window) return;
    tt_thread_stop(&window->loader);
    for (uint32_t chunk = 0; window->slots && chunk < window->chunks->count; chunk++)
        drop(window, chunk);
    for (size_t i = 0; i < window->n_warnings; i++)
        free(window->warnings[i]);
    tt_berths_free(&window->berths);
    free(window->slots);
    free(window->draft.chunks);
    free(window->wanted.chunks);
    free(window);
}

void tt_window_want(tt_window *window, uint32_t chunk) {
    if (window->slots[chunk].drafted_in == window->draft.number) return;
    window->slots[chunk].drafted_in = window->draft.number;
    window->draft.chunks[window->draft.count++] = chunk;
}

void tt_window_commit(tt_window *window) {
    tt_thread_lock(&window->loader);
    list old = window->wanted;
    window->wanted = window->draft;
    window->n_visited = 0;
    for (size_t i = 0; i < window->wanted.count; i++)
        window->slots[window->wanted.chunks[i]].wanted_in = window->wanted.number;
    for (size_t i = 0; i < old.count; i++)
        if (may_drop(window, old.chunks[i])) drop(window, old.chunks[i]);
    window->draft = (list){old.chunks, .number = window->wanted.number + 1};
    offer_work(window);
    tt_thread_unlock(&window->loader);
}

bool tt_window_wants(const tt_window *window, uint32_t chunk) {
    return window->slots[chunk].wanted_in == window->wanted.number;
}

tutti_status tt_window_await(tt_window *window, uint32_t chunk, const tt_frames **fields) {
    const loaded *data = window->slots[chunk].data;
    if (!data) {
        tt_thread_lock(&window->loader);
        while (!(data = window->slots[chunk].data) && !window->is_out_of_memory)
            pthread_cond_wait(&window->has_loaded, &window->loader.lock);
        tt_thread_unlock(&window->loader);
    }
    if (!data) return TT_NO_MEMORY();
    *fields = data->fields;
    return data->failure ? tt_failure_raise(data->failure) : TUTTI_OK;
}

void tt_window_report(tt_window *window, tt_notifier notifier) {
    tt_thread_lock(&window->loader);
    size_t first = window->n_reported, end = window->n_warnings;
    window->n_reported = end;
    tt_thread_unlock(&window->loader);
    for (size_t i = first; i < end; i++)
        tt_warn(notifier, "%s", window->warnings[i]);
}

tt_read_counts tt_window_counts(tt_window *window) {
    tt_thread_lock(&window->loader);
    tt_read_counts counts = window->counts;
    tt_thread_unlock(&window->loader);
    return counts;
}
