#include "data/loading/masks.h"

#include <string.h>

#include "base/random.h"
#include "data/audio/front_end.h"

enum { DEFAULT_TIME_WIDTH = 40 };
#define DEFAULT_TIME_FRACTION 0.2

static const char *find_fault(const tt_column *column) {
    const tutti_mask_options *m = &column->masks;
    if (!column->member->source.format->has_context || column->member->repeats)
        return "needs a stream of features in time order";
    if (m->n_frequency_masks > TT_MOST_MASKS || m->n_time_masks > TT_MOST_MASKS)
        return "takes at most 32 masks of each kind";
    if (column->field->dim % m->n_bins) return "needs a number of bins that divides a frame";
    if (m->frequency_width > m->n_bins) return "cannot mask more bins than there are";
    return m->time_fraction > 0 && m->time_fraction <= 1 ? NULL : "needs a fraction from 0 to 1";
}

tutti_status tt_masks_open(tt_column *column, const tutti_stream_options *stream) {
    if (!tt_has_masks(&stream->masks)) return TUTTI_OK;
    const tt_front_end *front_end = column->member->source.front_end;
    tutti_mask_options *m = &column->masks;
    *m = stream->masks;
    if (!m->n_bins) m->n_bins = front_end ? front_end->n_statics : column->field->dim;
    if (!m->frequency_width) m->frequency_width = tt_divide_up(m->n_bins, 3);
    if (!m->time_width) m->time_width = DEFAULT_TIME_WIDTH;
    if (m->time_fraction == 0) m->time_fraction = DEFAULT_TIME_FRACTION;
    const char *fault = find_fault(column);
    if (!fault) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "SpecAugment %s; stream '%s' has %zu values in a frame", fault,
                   stream->name, column->field->dim);
}

static tutti_status take_means(const tt_column *column, tt_range utterances, tt_frames *frames) {
    size_t dim = column->field->dim, size = (utterances.end - utterances.begin) * dim;
    TT_TRY(TT_RESERVE(&frames->means, size));
    float *mean = memset(frames->means.items, 0, size * sizeof *mean);
    const tt_cell *frame = frames->cells.items;
    for (size_t u = utterances.begin; u < utterances.end; u++, mean += dim) {
        size_t n_frames = tt_column_length(column, u);
        for (size_t t = 0; t < n_frames; t++, frame += dim)
            for (size_t i = 0; i < dim; i++)
                mean[i] += frame[i].value;
        for (size_t i = 0; i < dim; i++)
            mean[i] /= (float)n_frames;
    }
    return TUTTI_OK;
}

tutti_status tt_masks_take_means(const tt_corpus *corpus, tt_range utterances,
                                 tt_frames *all_fields) {
    for (const tt_column *c = corpus->columns; c < corpus->columns + corpus->n_columns; c++)
        if (tt_has_masks(&c->masks)) TT_TRY(take_means(c, utterances, &all_fields[c->field_index]));
    return TUTTI_OK;
}

/* Every width from 0 to the widest is as likely, and then every place where it fits. */
static tt_range draw_mask(uint64_t key, size_t widest, size_t size) {
    size_t width = tt_random(key, 0) % (widest + 1), begin = tt_random(key, 1) % (size - width + 1);
    return (tt_range){begin, begin + width};
}

void tt_masks_draw(tt_masks *masks, const tt_column *column, uint64_t key, size_t n_frames,
                   const float *means) {
    const tutti_mask_options *m = &column->masks;
    masks->column = column;
    masks->means = means;
    masks->n_frames = n_frames;
    size_t longest = tt_min(m->time_width, (size_t)(m->time_fraction * (double)masks->n_frames));
    for (size_t i = 0; i < m->n_frequency_masks; i++)
        masks->bins[i] = draw_mask(tt_random(key, 2 * i), m->frequency_width, m->n_bins);
    for (size_t i = 0; i < m->n_time_masks; i++)
        masks->frames[i] = draw_mask(tt_random(key, 2 * i + 1), longest, masks->n_frames);
}

static void hide(const tt_masks *masks, size_t begin, size_t end, float *values) {
    memcpy(values + begin, masks->means + begin, (end - begin) * sizeof *values);
}

/* Deltas repeat the bins, and are masked with them. */
static void mask_frame(const tt_masks *masks, size_t frame, float *values) {
    const tutti_mask_options *m = &masks->column->masks;
    size_t dim = masks->column->field->dim;
    for (const tt_range *span = masks->frames; span < masks->frames + m->n_time_masks; span++)
        if (span->begin <= frame && frame < span->end) hide(masks, 0, dim, values);
    for (const tt_range *band = masks->bins; band < masks->bins + m->n_frequency_masks; band++)
        for (size_t first = 0; first < dim; first += m->n_bins)
            hide(masks, first + band->begin, first + band->end, values);
}

void tt_masks_apply(const tt_masks *masks, size_t frame, float *row) {
    const tt_column *column = masks->column;
    for (size_t i = 0; i <= column->left + column->right; i++, row += column->field->dim) {
        size_t stacked = tt_max(frame + i, column->left) - column->left;
        mask_frame(masks, tt_min(stacked, masks->n_frames - 1), row);
    }
}
