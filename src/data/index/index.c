#include "data/index/index.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/hash.h"
#include "data/index/fingerprint.h"

enum { MIB = 1 << 20 };

static void list_files(tt_shelf *shelf, tt_files *files) {
    TT_SHELVE_ARRAY(shelf, &files->all);
    TT_SHELVE_ARRAY(shelf, &files->paths);
}

static void list_member(tt_shelf *shelf, tt_member *member) {
    tt_source *source = &member->source;
    for (tt_field *field = source->fields; field < source->fields + source->n_fields; field++) {
        tt_field stored = *field;
        stored.targets = NULL;
        tt_shelve_value(shelf, &stored, sizeof stored);
        stored.targets = field->targets;
        *field = stored;
    }
    tt_shelve_value(shelf, source->facts, source->format->facts_size);
    tt_shelve_value(shelf, &source->frame_period, sizeof source->frame_period);
    tt_shelve_value(shelf, &source->text_bytes, sizeof source->text_bytes);
    TT_SHELVE_ARRAY(shelf, &source->details);
    TT_SHELVE_ARRAY(shelf, &source->store);
    TT_SHELVE_ARRAY(shelf, &member->places);
    TT_SHELVE_ARRAY(shelf, &member->lengths);
}

/* The files come first, so that they can be checked before anything else is loaded. */
static void list_tables(tt_shelf *shelf, void *user) {
    tt_corpus *corpus = user;
    list_files(shelf, &corpus->lists);
    for (size_t i = 0; i < corpus->n_members; i++)
        list_files(shelf, &corpus->members[i].source.files);
    for (size_t i = 0; i < corpus->n_members; i++)
        list_member(shelf, &corpus->members[i]);
    for (size_t i = 0; i < corpus->n_columns; i++)
        TT_SHELVE_ARRAY(shelf, &corpus->columns[i].own_starts);
    tt_shelve_value(shelf, &corpus->digest, sizeof corpus->digest);
    tt_shelve_value(shelf, &corpus->n_listed, sizeof corpus->n_listed);
    tt_shelve_value(shelf, &corpus->tolerance.used, sizeof corpus->tolerance.used);
    TT_SHELVE_ARRAY(shelf, &corpus->notices);
    TT_SHELVE_ARRAY(shelf, &corpus->numbers);
    TT_SHELVE_ARRAY(shelf, &corpus->name_starts);
    TT_SHELVE_ARRAY(shelf, &corpus->names);
    TT_SHELVE_ARRAY(shelf, &corpus->sample_starts);
}

size_t tt_index_bytes(const tt_corpus *corpus) {
    return tt_cache_measure(list_tables, (tt_corpus *)corpus);
}

void tt_index_release(tt_corpus *corpus) {
    for (size_t i = 0; i < corpus->n_members; i++) {
        TT_RELEASE_ARRAY(&corpus->members[i].places);
        TT_RELEASE_ARRAY(&corpus->members[i].lengths);
    }
    for (size_t i = 0; corpus->columns && i < corpus->n_columns; i++)
        TT_RELEASE_ARRAY(&corpus->columns[i].own_starts);
    TT_RELEASE_ARRAY(&corpus->lists.all);
    TT_RELEASE_ARRAY(&corpus->lists.paths);
    TT_RELEASE_ARRAY(&corpus->notices);
    TT_RELEASE_ARRAY(&corpus->numbers);
    TT_RELEASE_ARRAY(&corpus->name_starts);
    TT_RELEASE_ARRAY(&corpus->names);
    TT_RELEASE_ARRAY(&corpus->sample_starts);
    tt_cache_unmap(&corpus->mapping);
}

/* The first file that a cached index rests on and that has changed. */
typedef struct audit {
    size_t n_tables;
    const char *changed;
} audit;

static void check_stamps(tt_shelf *shelf, void *user) {
    audit *a = user;
    for (size_t i = 0; i < a->n_tables && !a->changed; i++) {
        tt_files stamped = {0};
        list_files(shelf, &stamped);
        a->changed = tt_files_find_changed(&stamped);
    }
}

/* Tells the notifier why a file that is there cannot be used. */
static bool load(tt_corpus *corpus, tt_cache_name name, tt_notifier notifier) {
    tt_cache_result result = tt_cache_map(name, &corpus->mapping);
    if (result == TT_CACHE_DAMAGED)
        tt_note(notifier, "The cached index of %s is damaged, so it is built again.",
                corpus->members->source.lists->path);
    if (result != TT_CACHE_SOUND) return false;
    audit a = {1 + corpus->n_members};
    tt_cache_load(&corpus->mapping, check_stamps, &a);
    if (a.changed) {
        tt_note(notifier, "%s has changed, so the index is built again.", a.changed);
        tt_cache_unmap(&corpus->mapping);
        return false;
    }
    tt_cache_load(&corpus->mapping, list_tables, corpus);
    tt_corpus_adopt_starts(corpus);
    return true;
}

/* A notice is kept as its kind, in one byte, and its text. */
typedef struct recorder {
    tt_pool *notices;
    tt_notifier notifier;
} recorder;

static void record(const tutti_event *event, void *user) {
    const recorder *r = user;
    size_t size = strlen(event->message) + 1, start = r->notices->count;
    if (TT_RESERVE(r->notices, start + 1 + size) == TUTTI_OK) {
        r->notices->items[start] = (char)event->kind;
        memcpy(r->notices->items + start + 1, event->message, size);
        r->notices->count += 1 + size;
    }
    if (r->notifier.listener) r->notifier.listener(event, r->notifier.user);
}

static void repeat_notices(const tt_corpus *corpus) {
    tt_notifier notifier = corpus->tolerance.notifier;
    for (size_t at = 0; notifier.listener && at < corpus->notices.count;) {
        const char *notice = corpus->notices.items + at;
        notifier.listener(&(tutti_event){(tutti_event_kind)notice[0], notice + 1}, notifier.user);
        at += strlen(notice + 1) + 2;
    }
}

static uint64_t digest_of(const tt_corpus *corpus) {
    uint64_t hash = tt_hash_bytes(0, corpus->starts, (corpus->n_utterances + 1) * sizeof(uint64_t));
    /* A key may be a path, whose folder differs from host to host. */
    for (size_t u = 0; u < corpus->n_utterances && corpus->name_starts.count; u++)
        hash = tt_hash_text(hash, tt_base_name(tt_utterance_key(corpus, u)));
    for (size_t i = 0; i < corpus->n_members; i++)
        hash = tt_hash_number(hash, corpus->members[i].source.digest);
    return hash;
}

static tutti_status build_anew(tt_corpus *corpus, tt_index_builder *build, void *user) {
    recorder r = {&corpus->notices, corpus->tolerance.notifier};
    corpus->tolerance.notifier = (tt_notifier){record, &r};
    tutti_status status = build(corpus, user);
    corpus->tolerance.notifier = r.notifier;
    if (status == TUTTI_OK) corpus->digest = digest_of(corpus);
    for (size_t i = 0; i < corpus->n_members; i++)
        tt_source_end_joining(&corpus->members[i].source);
    return status;
}

/* A file that changed just before or during indexing may have changed again, unnoticed. */
static bool was_settled(const tt_corpus *corpus, double began) {
    double settled_at = corpus->lists.settled_at;
    for (size_t i = 0; i < corpus->n_members; i++)
        settled_at = fmax(settled_at, corpus->members[i].source.files.settled_at);
    return settled_at <= began;
}

/* The builder then maps the file as the other workers do, and gives its own copy back. */
static bool save(tt_corpus *corpus, tt_cache_name name) {
    tt_notifier notifier = corpus->tolerance.notifier;
    size_t size = tt_index_bytes(corpus);
    if (size >= MIB)
        tt_note(notifier, "Caching the index of %s in %s (%zu MiB).",
                corpus->members->source.lists->path, name.folder, tt_divide_up(size, MIB));
    if (tt_cache_save(name, list_tables, corpus) == TUTTI_OK)
        return load(corpus, name, (tt_notifier){0});
    tt_warn(notifier,
            "%s; going on without a cache. cacheDir or TUTTI_CACHE can choose another place",
            tt_error_message());
    return false;
}

static void identify(tt_corpus *corpus, uint64_t fingerprint) {
    corpus->identity = tt_files_hash(&corpus->lists, fingerprint);
    for (size_t i = 0; i < corpus->n_members; i++)
        corpus->identity = tt_files_hash(&corpus->members[i].source.files, corpus->identity);
}

tutti_status tt_index_obtain(tt_corpus *corpus, const tutti_reader_options *options,
                             tt_index_builder *build, void *user) {
    if (!corpus->cache_folder || corpus->tolerance.lists_all || isinf(corpus->lists.settled_at))
        return build_anew(corpus, build, user);
    tt_cache_name name = {corpus->cache_folder, tt_fingerprint(options), "index"};
    double began = tt_calendar_time();
    bool is_cached = load(corpus, name, (tt_notifier){0});
    int lock = is_cached ? -1 : tt_cache_lock(name);
    /* Another worker may have built it meanwhile. */
    is_cached = is_cached || load(corpus, name, corpus->tolerance.notifier);
    tutti_status status = TUTTI_OK;
    if (is_cached)
        repeat_notices(corpus);
    else
        status = build_anew(corpus, build, user);
    if (!is_cached && status == TUTTI_OK && was_settled(corpus, began))
        is_cached = save(corpus, name);
    if (lock >= 0) close(lock);
    if (is_cached) identify(corpus, name.key);
    return status;
}
