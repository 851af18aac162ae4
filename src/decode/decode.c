/* The list is cut into batches, whatever the number of workers. In each round every worker decodes
 * and scores one, and then all learn of all the outcomes. */
#include "decode/decode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comm/arrays.h"
#include "data/hash.h"
#include "data/kinds.h"
#include "decode/errors.h"
#include "decode/recognizer.h"
#include "decode/utterances.h"
#include "train/job.h"

enum { BATCH_FRAMES = 4096, BATCH_UTTERANCES = 64, FRAMES_OF_UNOPENED = 512 };

/* It travels with two strings after it: its text or why it failed, and a warning or nothing. */
typedef struct outcome {
    double score;
    tutti_error_counts words, characters;
    bool has_failed;
} outcome;

typedef struct decoding {
    tutti_job *job;
    const tutti_decode_options *options;
    tutti_decode_summary *summary;
    tt_recognizer recognizer;
    tt_utterance_list list;
    bool has_references;

    tt_feature_rows rows[BATCH_UTTERANCES], batch;
    tt_recognition recognitions[BATCH_UTTERANCES];
    tt_text warnings[BATCH_UTTERANCES], text;
    tt_buffer outcomes;
} decoding;

static size_t end_of_batch(const tt_utterance_list *list, size_t first) {
    size_t end = first, last = tt_min(list->all.count, first + BATCH_UTTERANCES);
    for (size_t n_frames = 0; end < last && n_frames < BATCH_FRAMES; end++) {
        const tt_listed_utterance *u = &list->all.items[end];
        n_frames += u->recording ? FRAMES_OF_UNOPENED : u->entry ? u->entry->n_frames : 0;
    }
    return end;
}

static void keep_warning(const tutti_event *event, void *text) {
    tt_text_format(text, "%s%s", ((const tt_text *)text)->length ? "; " : "", event->message);
}

static void read_one(decoding *d, const tt_listed_utterance *u, size_t slot) {
    tt_recognition *r = &d->recognitions[slot];
    const tt_node *input = d->recognizer.input;
    tt_text_clear(&d->warnings[slot]);
    tutti_status status = tt_utterance_read(&d->list, u, &d->rows[slot],
                                            (tt_notifier){keep_warning, &d->warnings[slot]});
    size_t n_frames = d->rows[slot].count / input->shape.dim;
    if (status == TUTTI_OK && tt_is_per_sequence(input->shape) && n_frames > 1)
        status = TT_FAIL(TUTTI_ERR_DATA, "it has %zu frames, but the model takes one", n_frames);
    tt_failure_capture(&r->failure, status);
    r->n_frames = status == TUTTI_OK ? n_frames : 0;
    r->best = (tt_hypothesis){.tokens = r->best.tokens};
    r->best.tokens.count = 0;
}

static tutti_status read_batch(decoding *d, const tt_listed_utterance *utterances, size_t n) {
#pragma omp parallel for num_threads(d->recognizer.threads) schedule(dynamic)
    for (size_t i = 0; i < n; i++)
        read_one(d, &utterances[i], i);
    d->batch.count = 0;
    for (size_t i = 0; i < n; i++) {
        const tt_feature_rows *rows = &d->rows[i];
        if (d->recognitions[i].n_frames == 0) continue;
        TT_TRY(TT_RESERVE(&d->batch, d->batch.count + rows->count));
        memcpy(d->batch.items + d->batch.count, rows->items, rows->count * sizeof(float));
        d->batch.count += rows->count;
    }
    return TUTTI_OK;
}

static tutti_status append(tt_buffer *buffer, const void *bytes, size_t size) {
    TT_TRY(TT_RESERVE(buffer, buffer->count + size));
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
    return TUTTI_OK;
}

/* A fault of the data is this utterance's alone. Any other failure ends the decoding. */
static tutti_status judge(decoding *d, const char *reference, size_t slot) {
    const tt_recognition *r = &d->recognitions[slot];
    tutti_status status = r->failure.status;
    if (status != TUTTI_OK && status != TUTTI_ERR_DATA && status != TUTTI_ERR_UNSUPPORTED)
        return tt_failure_raise(&r->failure);
    outcome o;
    memset(&o, 0, sizeof o); /* its padding travels too */
    o.has_failed = status != TUTTI_OK;
    o.score = o.has_failed ? -INFINITY : r->best.score;
    if (r->best.is_cut)
        tt_warn((tt_notifier){keep_warning, &d->warnings[slot]},
                "its search stopped at the limit on tokens (--max-tokens)");
    tt_text_clear(&d->text);
    if (!o.has_failed) TT_TRY(tt_recognizer_write(&d->recognizer, &r->best, &d->text));
    const char *text = tt_text_string(&d->text), *sent = o.has_failed ? r->failure.message : text;
    if (reference) {
        TT_TRY(tt_count_errors(reference, text, TUTTI_TOKEN_WORDS, &o.words));
        TT_TRY(tt_count_errors(reference, text, TUTTI_TOKEN_CHARACTERS, &o.characters));
    }
    TT_TRY(append(&d->outcomes, &o, sizeof o));
    TT_TRY(append(&d->outcomes, sent, strlen(sent) + 1));
    return append(&d->outcomes, tt_text_string(&d->warnings[slot]), d->warnings[slot].length + 1);
}

static tutti_status decode_batch(decoding *d, tt_range range) {
    const tt_listed_utterance *utterances = d->list.all.items + range.begin;
    size_t n = range.end - range.begin;
    TT_TRY(read_batch(d, utterances, n));
    TT_TRY(tt_recognize(&d->recognizer, d->batch.items, d->recognitions, n));
    for (size_t i = 0; i < n; i++)
        TT_TRY(judge(d, utterances[i].reference, i));
    return TUTTI_OK;
}

static void warn_of(const decoding *d, const tutti_transcript *t, const char *warning) {
    tt_notifier notifier = tt_job_notifier(d->job);
    if (t->failure)
        tt_warn(notifier, "'%s' is not decoded: %s", t->key, t->failure);
    else if (d->has_references && !t->reference)
        tt_warn(notifier, "'%s' has no reference, so it is not scored", t->key);
    if (*warning) tt_warn(notifier, "'%s': %s", t->key, warning);
}

static void count(tutti_decode_summary *summary, const tutti_transcript *t, const outcome *o) {
    summary->n_utterances++;
    summary->n_failed += o->has_failed;
    summary->n_scored += t->reference != NULL;
    summary->n_wrong += tt_total_errors(o->words) > 0;
    tt_add_errors(&summary->words, o->words);
    tt_add_errors(&summary->characters, o->characters);
}

static tutti_status deliver(const decoding *d, tt_range range) {
    TT_ACTIVITY(d->job, NULL); /* a handler may take its time */
    const char *at = d->outcomes.items;
    for (size_t i = range.begin; i < range.end; i++) {
        const tt_listed_utterance *u = &d->list.all.items[i];
        outcome o;
        memcpy(&o, at, sizeof o);
        const char *sent = at + sizeof o, *warning = sent + strlen(sent) + 1;
        at = warning + strlen(warning) + 1;
        tutti_transcript t = {u->key, o.has_failed ? "" : sent, o.score, u->reference,
                              o.has_failed ? sent : NULL};
        warn_of(d, &t, warning);
        count(d->summary, &t, &o);
        if (d->options->handler) TT_TRY(d->options->handler(&t, d->options->user));
    }
    return TUTTI_OK;
}

/* Moves `*next` past the round's utterances. */
static tutti_status run_round(decoding *d, size_t *next) {
    const tutti_job_info *job = tt_comm_info(d->job->comm);
    size_t first = *next;
    d->outcomes.count = 0;
    TT_TRY(TT_RESERVE(&d->outcomes, 1));
    for (int worker = 0; worker < job->workers; worker++) {
        tt_range batch = {*next, end_of_batch(&d->list, *next)};
        if (worker == job->rank && batch.end > batch.begin) TT_TRY(decode_batch(d, batch));
        *next = batch.end;
    }
    TT_TRY(tt_comm_concatenate(d->job->comm, TT_FOR_ARRAYS, &d->outcomes));
    TT_TRY(deliver(d, (tt_range){first, *next}));
    return tt_job_vote(d->job);
}

static tutti_status compare_lists(const decoding *d) {
    uint64_t digest = 0;
    for (size_t i = 0; i < d->list.all.count; i++) {
        const tt_listed_utterance *u = &d->list.all.items[i];
        digest = tt_hash_text(tt_hash_text(digest, u->key), u->reference);
        digest = tt_hash_number(digest, u->entry ? u->entry->n_frames : 0);
    }
    int dissenter = 0;
    TT_TRY(tt_job_find_dissenter(d->job, &digest, sizeof digest, &dissenter));
    if (dissenter == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "worker %d finds other utterances than worker 0; all must see the same files",
                   dissenter);
}

/* Every worker reads each file, so of a pipe some would get a part, or wait for ever. */
static tutti_status refuse_pipes(const tutti_decode_options *o) {
    const char *files[] = {o->references, o->words, o->tokens, o->cmvn_stats, o->speakers};
    for (size_t i = 0; i < o->n_data + TT_COUNT(files); i++) {
        const char *path = i < o->n_data ? o->data[i] : files[i - o->n_data];
        if (path && tt_is_read_once(path))
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "'%s' can be read only once, but every worker needs it; save it to a "
                           "file, or decode on one worker",
                           path);
    }
    return TUTTI_OK;
}

static tutti_status prepare(decoding *d, tutti_model *model) {
    tt_notifier notifier = tt_job_notifier(d->job);
    if (tt_comm_info(d->job->comm)->workers > 1) TT_TRY(refuse_pipes(d->options));
    TT_TRY(tt_recognizer_open(&d->recognizer, model, d->options, notifier));
    TT_TRY(tt_feature_recipe_for(&d->list.recipe, model, d->recognizer.input, d->options,
                                 &d->list.arena));
    TT_TRY(tt_utterance_list_open(&d->list, &d->recognizer.tokens, notifier));
    for (size_t i = 0; i < d->list.all.count; i++)
        d->has_references |= d->list.all.items[i].reference != NULL;
    d->summary->is_classifier = d->recognizer.plan.kind == TT_DECODE_CLASSES;
    d->summary->n_bad_lines = d->list.n_bad_lines;
    return TUTTI_OK;
}

/* A refusal is agreed on, so that the job can go on after it. */
static tutti_status decode_all(decoding *d, tutti_model *model) {
    TT_TRY(tt_job_agree(d->job, prepare(d, model)));
    TT_TRY(compare_lists(d));
    for (size_t next = 0; next < d->list.all.count;) {
        TT_TRY(tt_job_share_failure(d->job, run_round(d, &next)));
        TT_TRY(tt_job_give_way(d->job, "while decoding"));
    }
    return TUTTI_OK;
}

static void release(decoding *d) {
    for (size_t i = 0; i < BATCH_UTTERANCES; i++) {
        free(d->rows[i].items);
        tt_text_free(&d->warnings[i]);
        free(d->recognitions[i].best.tokens.items);
    }
    free(d->batch.items);
    free(d->outcomes.items);
    tt_text_free(&d->text);
    tt_utterance_list_close(&d->list);
    tt_recognizer_close(&d->recognizer);
    free(d);
}

tutti_status tt_decode_data(tutti_model *model, tutti_job *job, const tutti_decode_options *options,
                            tutti_decode_summary *summary) {
    *summary = (tutti_decode_summary){0};
    decoding *d = calloc(1, sizeof *d);
    if (!d) return tt_job_share_failure(job, TT_NO_MEMORY());
    d->job = job;
    d->options = options;
    d->summary = summary;
    tutti_status status = decode_all(d, model);
    release(d);
    return status;
}
