#include "data/order/sampler.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/random.h"
#include "data/index/screen.h"

enum { FOR_UTTERANCE, FOR_FRAME };

static tutti_status find_labels(tt_sampler *s, const char *name) {
    const tt_corpus *corpus = s->corpus;
    for (size_t i = 0; i < corpus->n_columns; i++) {
        if (!corpus->infos[i].holds_classes) continue;
        if (name && strcasecmp(name, corpus->infos[i].name) != 0) continue;
        if (s->labels)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "both '%s' and '%s' hold classes; name the one to sample by "
                           "(samplerLabels)",
                           corpus->infos[s->labels - corpus->columns].name, corpus->infos[i].name);
        s->labels = &corpus->columns[i];
    }
    if (s->labels) return TUTTI_OK;
    if (name) return TT_FAIL(TUTTI_ERR_USAGE, "no stream of classes is named '%s'", name);
    return TT_FAIL(TUTTI_ERR_USAGE, "sampling by label needs a stream that holds classes");
}

static tutti_status copy_weights(tt_sampler *s, const tutti_sampling *sampling) {
    size_t n_classes = s->labels->field->dim;
    if (sampling->kind == TUTTI_SAMPLE_WEIGHTED && sampling->n_weights != n_classes)
        return TT_FAIL(TUTTI_ERR_USAGE, "there are %zu label weights, but %zu classes",
                       sampling->n_weights, n_classes);
    s->class_weights = TT_ARENA_NEW(&s->arena, double, n_classes);
    s->item_weights = TT_ARENA_NEW(&s->arena, double, n_classes);
    if (!s->class_weights || !s->item_weights) return TT_NO_MEMORY();
    for (size_t c = 0; c < n_classes; c++) {
        double weight = s->class_weights[c] = sampling->n_weights ? sampling->weights[c] : 1;
        if (!(weight >= 0 && weight < 1e100))
            return TT_FAIL(TUTTI_ERR_USAGE, "the weight of class %zu is %g, but must be from 0 up",
                           c, weight);
    }
    return TUTTI_OK;
}

static tutti_status adopt(tt_sampler *s, const tutti_reader_options *options) {
    const tutti_sampling *sampling = &options->sampling;
    bool by_label = s->kind == TUTTI_SAMPLE_BALANCED || s->kind == TUTTI_SAMPLE_WEIGHTED;
    if ((unsigned)s->kind > TUTTI_SAMPLE_WEIGHTED || (sampling->n_weights && !sampling->weights))
        return TT_FAIL(TUTTI_ERR_USAGE, "the sampler has no known kind, or lacks its weights");
    if (tt_sampler_draws(s) && !options->shuffle)
        return TT_FAIL(TUTTI_ERR_USAGE, "a sampler draws at random, so shuffling must be on");
    if (sampling->n_weights && s->kind != TUTTI_SAMPLE_WEIGHTED)
        return TT_FAIL(TUTTI_ERR_USAGE, "only the label-weighted sampler takes weights");
    if (sampling->stream && !by_label)
        return TT_FAIL(TUTTI_ERR_USAGE, "only a sampler that goes by label takes a stream");
    if (!by_label) return TUTTI_OK;
    TT_TRY(find_labels(s, sampling->stream));
    return copy_weights(s, sampling);
}

tutti_status tt_sampler_open(tt_sampler *s, const tt_corpus *corpus,
                             const tutti_reader_options *options) {
    *s = (tt_sampler){options->sampling.kind, corpus, options->frame_mode};
    return tt_error_at(options->sampling.origin, adopt(s, options));
}

typedef struct weighing {
    tt_sampler *sampler;
    size_t column, n_done, n_unlabelled;
} weighing;

static double share_of_one(const weighing *w, const tt_screened *sequence) {
    return w->sampler->items_are_frames ? 1 : 1.0 / sequence->lengths[w->column];
}

static tutti_status count_items(const tt_screened *sequence, void *user) {
    weighing *w = user;
    w->n_unlabelled += sequence->lengths[w->column] == 0;
    for (size_t t = 0; t < sequence->lengths[w->column]; t++)
        w->sampler->item_weights[sequence->classes[t]] += share_of_one(w, sequence);
    return TUTTI_OK;
}

static tutti_status add_mass(const tt_screened *sequence, void *user) {
    weighing *w = user;
    tt_sampler *s = w->sampler;
    double mass = 0;
    for (size_t t = 0; t < sequence->lengths[w->column]; t++)
        mass += s->item_weights[sequence->classes[t]] * share_of_one(w, sequence);
    s->masses[w->n_done + 1] = s->masses[w->n_done] + mass;
    w->n_done++;
    return TUTTI_OK;
}

static tutti_status weigh_by_label(tt_sampler *s, tt_corpus *corpus) {
    weighing w = {s, (size_t)(s->labels - corpus->columns)};
    size_t n_classes = s->labels->field->dim;
    memset(s->item_weights, 0, n_classes * sizeof(double));
    TT_TRY(tt_corpus_screen(corpus, w.column, count_items, &w));
    for (size_t c = 0; c < n_classes; c++)
        if (s->item_weights[c] > 0) s->item_weights[c] = s->class_weights[c] / s->item_weights[c];
    TT_TRY(tt_corpus_screen(corpus, w.column, add_mass, &w));
    if (w.n_unlabelled)
        tt_warn(corpus->tolerance.notifier,
                "%zu utterances have no label in '%s', so the sampler never draws them",
                w.n_unlabelled, corpus->infos[w.column].name);
    if (s->masses[corpus->n_utterances] > 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "no class that occurs in '%s' has a weight above 0",
                   corpus->infos[w.column].name);
}

static tutti_status stretch_chunks(tt_sampler *s, const tt_chunks *chunks) {
    uint64_t n_samples = s->corpus->n_samples, n_covered = 0;
    uint64_t *starts = TT_ARENA_NEW(&s->arena, uint64_t, chunks->count + 1);
    if (!starts) return TT_NO_MEMORY();
    for (size_t i = 0; i < chunks->count; i++) {
        double mass = s->masses[chunks->first_utterances.items[i + 1]];
        starts[i + 1] =
            (uint64_t)round(mass / s->masses[s->corpus->n_utterances] * (double)n_samples);
        n_covered += tt_min(starts[i + 1] - starts[i], tt_chunk_frames(chunks, i));
    }
    s->drawn = *chunks;
    s->drawn.starts.items = starts;
    s->drawn.is_one_text_chunk = false;
    s->drawn.segment =
        (uint64_t)ceil((double)chunks->segment * (double)n_covered / (double)n_samples);
    return TUTTI_OK;
}

tutti_status tt_sampler_weigh(tt_sampler *s, tt_corpus *corpus, const tt_chunks *chunks) {
    if (!s->masses) s->masses = TT_ARENA_NEW(&s->arena, double, corpus->n_utterances + 1);
    if (!s->masses) return TT_NO_MEMORY();
    if (s->labels) TT_TRY(weigh_by_label(s, corpus));
    for (size_t u = 0; !s->labels && u <= corpus->n_utterances; u++)
        s->masses[u] = (double)(s->items_are_frames ? corpus->starts[u] : u);
    return stretch_chunks(s, chunks);
}

void tt_sampler_close(tt_sampler *s) {
    tt_arena_free(&s->arena);
}

uint32_t tt_sampler_utterance(const tt_sampler *s, tt_range utterances, uint64_t key) {
    size_t first = utterances.begin;
    double low = s->masses[first], high = s->masses[utterances.end];
    double mass =
        fmin(low + tt_random_unit(key, FOR_UTTERANCE) * (high - low), nextafter(high, low));
    for (size_t n = utterances.end - first; n > 1; n -= n / 2)
        first += s->masses[first + n / 2] <= mass ? n / 2 : 0;
    return (uint32_t)first;
}

uint32_t tt_sampler_frame(const tt_sampler *s, const tt_piece *piece) {
    size_t u = piece->utterance;
    uint32_t length = tt_utterance_length(s->corpus, u), chosen = 0;
    double unit = tt_random_unit(piece->pass, FOR_FRAME);
    if (!s->labels) return (uint32_t)(unit * length);
    const tt_frames *labels = &piece->fields[s->labels->field_index];
    size_t first = tt_frames_between(s->labels, s->drawn.first_utterances.items[piece->chunk], u);
    double left = unit * (s->masses[u + 1] - s->masses[u]);
    for (uint32_t t = 0; t < length && left >= 0; t++) {
        double weight = s->item_weights[tt_frame_class(s->labels->field, labels, first + t)];
        if (weight > 0) chosen = t;
        left -= weight;
    }
    return chosen;
}
