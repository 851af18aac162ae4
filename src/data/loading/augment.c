#include "data/loading/augment.h"

#include <stdlib.h>

#include "base/random.h"
#include "data/hash.h"
#include "data/loading/masks.h"

#define SLOWEST 0.5
#define FASTEST 2.0
enum { MOST_SPEEDS = 16 };

static bool holds_speeds(const tt_column *column) {
    return column->member->source.front_end;
}

static tutti_status take_speeds(tt_corpus *corpus, const tutti_reader_options *options) {
    tt_augmentation *a = &corpus->augmentation;
    for (size_t i = corpus->n_columns; i-- > 0;)
        if (holds_speeds(&corpus->columns[i])) a->audio = &corpus->columns[i];
    if (!a->audio)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "speed perturbation needs a stream of audio, since features "
                       "that are already computed cannot be played faster");
    if (options->n_speeds > MOST_SPEEDS)
        return TT_FAIL(TUTTI_ERR_USAGE, "speed perturbation takes at most %d speeds", MOST_SPEEDS);
    for (size_t i = 0; i < options->n_speeds; i++)
        if (!(options->speeds[i] >= SLOWEST && options->speeds[i] <= FASTEST))
            return TT_FAIL(TUTTI_ERR_USAGE, "a speed must be from %g to %g, not %g", SLOWEST,
                           FASTEST, options->speeds[i]);
    a->n_speeds = options->n_speeds;
    a->speeds = tt_arena_copy(&corpus->arena, options->speeds, a->n_speeds, sizeof *a->speeds);
    return a->speeds ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_augment_open(tt_corpus *corpus, const tutti_reader_options *options) {
    tt_augmentation *a = &corpus->augmentation;
    *a = (tt_augmentation){options->n_speeds > 0, tt_hash_text(options->seed, "augmentation")};
    if (options->n_speeds)
        TT_TRY(tt_error_at(options->speeds_origin, take_speeds(corpus, options)));
    for (size_t i = 0; i < corpus->n_columns; i++) {
        const tutti_stream_options *stream = &options->streams[i];
        TT_TRY(tt_error_at(stream->files->origin, tt_masks_open(&corpus->columns[i], stream)));
        a->is_on |= tt_has_masks(&stream->masks);
    }
    return TUTTI_OK;
}

uint64_t tt_augment_key(const tt_corpus *corpus, uint64_t pass, size_t utterance) {
    const char *name = tt_utterance_key(corpus, utterance);
    uint64_t key = tt_random(corpus->augmentation.seed, pass);
    if (!name) return tt_random(key, corpus->numbers.items[utterance]);
    /* A name may be a path, whose folder differs from host to host. The length stands in for it. */
    return tt_hash_text(tt_random(key, tt_utterance_length(corpus, utterance)), tt_base_name(name));
}

/* Whatever has a row for each frame of the audio is stretched along with it. */
static bool follows_speed(const tt_corpus *corpus, const tt_column *column) {
    const tt_column *audio = corpus->augmentation.audio;
    if (!audio) return false;
    bool is_timed = column->member->source.format->timing == TT_TIMED && !column->member->repeats;
    return is_timed || column->starts == audio->starts;
}

size_t tt_least_length(const tt_corpus *corpus, const tt_column *column, size_t utterance) {
    const tt_augmentation *a = &corpus->augmentation;
    size_t length = tt_column_length(column, utterance), least = length;
    for (size_t i = 0; i < a->n_speeds && follows_speed(corpus, column); i++)
        least = tt_min(least, tt_length_at_speed(length, a->speeds[i]));
    return least;
}

double tt_frames_held(const tt_corpus *corpus, const tt_column *column) {
    const tt_augmentation *a = &corpus->augmentation;
    double held = 1;
    for (size_t i = 0; i < a->n_speeds && holds_speeds(column); i++)
        held += a->speeds[i] == 1 ? 0 : 1 / a->speeds[i];
    return held;
}

tutti_status tt_begin_take(tt_frames *frames, tt_frames **takes) {
    if (!frames->takes) frames->takes = calloc(1, sizeof *frames->takes);
    *takes = frames->takes;
    return *takes ? TT_PUSH(&frames->take_starts, (*takes)->cells.count) : TT_NO_MEMORY();
}

/* Pieces that adjoin still do, except that each keeps at least one row. */
static tt_range stretch(tt_range rows, size_t from, size_t to) {
    size_t begin = tt_min((rows.begin * to + from / 2) / from, to - 1);
    return (tt_range){begin, tt_max((rows.end * to + from / 2) / from, begin + 1)};
}

void tt_perturb(const tt_corpus *corpus, const tt_column *column, uint64_t key, size_t place,
                bool is_sequence, tt_view *view) {
    const tt_augmentation *a = &corpus->augmentation;
    if (!follows_speed(corpus, column) || !(is_sequence || holds_speeds(column))) return;
    size_t choice = tt_random(key, 0) % a->n_speeds, nominal = view->length;
    if (a->speeds[choice] == 1) return;
    view->length = tt_length_at_speed(nominal, a->speeds[choice]);
    size_t middle = (2 * view->rows.begin + 1) * view->length / (2 * nominal);
    view->rows =
        is_sequence ? stretch(view->rows, nominal, view->length) : (tt_range){middle, middle + 1};
    if (!holds_speeds(column)) return;
    size_t first =
        view->frames->take_starts.items[place * a->n_speeds + choice] / column->field->dim;
    view->frames = view->frames->takes;
    view->extent = (tt_range){first, first + view->length};
}
