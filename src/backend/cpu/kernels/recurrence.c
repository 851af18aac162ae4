#include "backend/cpu/kernels/recurrence.h"

static const cell_kernel *prepare(recurrence *r, const tt_instr *instr, const tt_frame *frame) {
    bool is_lstm = instr->opcode == TT_LSTM || instr->opcode == TT_LSTM_GRAD;
    const cell_kernel *kernel = is_lstm ? ISA(lstm_kernel)(instr) : ISA(gru_kernel)(instr);
    *r = (recurrence){.a = tt_resolve(frame, instr->a),
                      .b = tt_resolve(frame, instr->b),
                      .out = tt_resolve(frame, instr->out),
                      .multiplier = ISA(multiplier_for)(frame),
                      .direction = instr->cell.backwards == kernel->is_gradient ? 1 : -1};
    tt_resolve_more(frame, instr, r->in, r->also);
    kernel->name_factors(r);
    r->plane_floats = tt_round_up(tt_max(r->cells, r->b.cols), LINE_FLOATS);
    /* An odd number of lines, so that the rows fall into different sets of the cache. */
    r->planes.stride = MOST_PLANES * r->plane_floats | LINE_FLOATS;
    r->inbox.stride = r->outbox.stride = MOST_MESSAGE_PARTS * r->plane_floats | LINE_FLOATS;
    return kernel;
}

static size_t depth_of(const factor *f) {
    return f->transposed ? f->weights.cols : f->weights.rows;
}

static size_t width_of(const factor *f) {
    return f->transposed ? f->weights.rows : f->weights.cols;
}

static size_t weight_count(const recurrence *r) {
    size_t count = 0;
    for (const factor *f = r->factors; f < r->factors + MOST_FACTORS; f++)
        count += f->weights.rows * f->weights.cols;
    return count;
}

/* Room for any one of so many parts of the packed weights. */
static size_t part_floats(const recurrence *r, size_t parts) {
    size_t floats = 0;
    for (const factor *f = r->factors; f < r->factors + MOST_FACTORS; f++)
        floats += depth_of(f) * (width_of(f) / parts + LINE_FLOATS + TILE_COLS);
    return floats / LINE_FLOATS * LINE_FLOATS;
}

static size_t box_floats(const recurrence *r) {
    return MOST_TRACKS * r->inbox.stride;
}

size_t ISA(recurrence_scratch)(const tt_instr *instr, const tt_frame *frame) {
    recurrence r;
    prepare(&r, instr, frame);
    return MOST_TRACKS * r.planes.stride + 3 * box_floats(&r);
}

size_t ISA(recurrence_shared)(const tt_instr *instr, const tt_frame *frame, size_t threads) {
    recurrence r;
    prepare(&r, instr, frame);
    return 2 * box_floats(&r) + threads * (part_floats(&r, threads) + LINE_FLOATS);
}

size_t ISA(recurrence_work)(const tt_instr *instr, const tt_frame *frame) {
    return tt_resolve(frame, instr->a).rows * instr->b.rows * instr->b.cols /
           TT_MULTIPLY_ADDS_PER_ELEMENT;
}

/* Packs the crew member's columns. Those of the team who need the same ones take turns. */
static void pack_factors(recurrence *r, float *packed, size_t turn, size_t turns) {
    packed += r->crew.index * part_floats(r, r->crew.size);
    size_t panel = 0;
    for (factor *f = r->factors; f < r->factors + MOST_FACTORS; f++) {
        f->cols = share_in_units(width_of(f), LINE_FLOATS, r->crew.index, r->crew.size);
        f->packed = packed;
        tt_range depth = {0, depth_of(f)};
        for (size_t col = f->cols.begin; col < f->cols.end; col += TILE_COLS) {
            tt_range cols = {col, tt_min(col + TILE_COLS, f->cols.end)};
            if (panel++ % turns == turn)
                r->multiplier->pack_right(f->weights, f->transposed, unsliced(depth), cols, packed);
            packed += words_for(r->multiplier, depth.end) * TILE_COLS;
        }
    }
}

void ISA(send)(recurrence *r) {
    tt_barrier_wait(r->crew.barrier, r->crew.size);
    tt_view sent = r->outbox;
    r->outbox = r->inbox;
    r->inbox = sent;
}

/* The part of the inbox that a product reads, as rows of words. */
static tt_view left_factor(const recurrence *r, step_product product) {
    tt_view left = {row_of(r->inbox, 0) + product.first_col, product.n_tracks,
                    depth_of(&r->factors[product.factor]), r->inbox.stride};
    if (!r->multiplier->convert_rows) return left;
    r->multiplier->convert_rows(left, r->converted);
    size_t words = words_for(r->multiplier, left.cols);
    return (tt_view){r->converted, left.rows, words, words};
}

static void multiply_panel(const recurrence *r, step_product product, tt_view left, size_t nth,
                           size_t panel) {
    const factor *f = &r->factors[product.factor + nth];
    size_t col = f->cols.begin + panel * TILE_COLS;
    size_t n_strips = tt_divide_up(product.n_tracks, TILE_ROWS);
    tile t = {.a_stride = left.stride,
              .b = f->packed + panel * left.cols * TILE_COLS,
              .c_stride = r->planes.stride,
              .depth = left.cols,
              .continues = product.adds};
    for (size_t strip = 0; strip < n_strips; strip++) {
        tt_range tracks = tt_share(product.n_tracks, strip, n_strips);
        t.a = row_of(left, tracks.begin);
        t.c = plane_of(r, product.plane + nth, tracks.begin) + col;
        r->multiplier->run_tile(&t, length_of(tracks),
                                tt_min(TILE_VECTORS, tt_divide_up(f->cols.end - col, LANES)));
    }
}

/* Every other step takes the panels in reverse. If the cache cannot hold them all, it then still
 * has the first ones. */
void ISA(multiply_inbox)(const recurrence *r, step_product product) {
    size_t n_panels = tt_divide_up(length_of(r->factors[product.factor].cols), TILE_COLS);
    size_t count = n_panels * (1 + product.n_further);
    tt_view left = left_factor(r, product);
    for (size_t i = 0; i < count; i++) {
        size_t at = r->n_steps % 2 ? i : count - 1 - i;
        multiply_panel(r, product, left, at / n_panels, at % n_panels);
    }
}

static size_t frames_in(const uint32_t *starts, size_t sequence) {
    return starts[sequence + 1] - starts[sequence];
}

static void line_up(recurrence *r, const uint32_t *starts, tt_range cohort) {
    r->n_tracks = 0;
    for (size_t sequence = cohort.begin; sequence < cohort.end; sequence++) {
        size_t track = r->n_tracks++, length = frames_in(starts, sequence);
        for (; track > 0 && frames_in(starts, r->sequences[track - 1]) < length; track--) {
            r->sequences[track] = r->sequences[track - 1];
            r->rows[track] = r->rows[track - 1];
        }
        r->sequences[track] = (uint32_t)sequence;
        r->rows[track] = r->direction > 0 ? starts[sequence] : starts[sequence + 1] - 1;
    }
}

static size_t tracks_longer_than(const recurrence *r, const uint32_t *starts, size_t frames) {
    size_t count = r->n_tracks;
    while (count > 0 && frames_in(starts, r->sequences[count - 1]) <= frames)
        count--;
    return count;
}

static void walk(recurrence *r, const cell_kernel *kernel, const uint32_t *starts) {
    for (size_t track = 0; track < r->n_tracks; track++)
        kernel->start(r, track);
    size_t n_started = r->n_tracks;
    r->n_tracks = tracks_longer_than(r, starts, 0);
    for (r->n_steps = 1; r->n_tracks > 0; r->n_steps++, r->n_tracks = r->n_going_on) {
        r->n_going_on = tracks_longer_than(r, starts, r->n_steps);
        kernel->step(r);
        for (size_t track = 0; track < r->n_going_on; track++)
            r->rows[track] += (uint32_t)r->direction;
    }
    for (size_t track = 0; kernel->finish && track < n_started; track++)
        kernel->finish(r, track);
}

/* Part `index` of the sequences, with about as many frames as each other part. */
static tt_range share_sequences(const tt_rows *axis, size_t count, size_t index, size_t parts) {
    tt_range frames = tt_share(2 * axis->count + 1, index, parts), mine = {0, 0};
    for (size_t i = 0; i < count; i++) {
        size_t twice_middle = (size_t)axis->starts[i] + axis->starts[i + 1];
        mine.begin += twice_middle < frames.begin;
        mine.end += twice_middle < frames.end;
    }
    return mine;
}

/* Compares the time of a step either way, in multiply-adds. A step with few tracks takes as long as
 * reading the weights does. */
static bool should_share_cells(const recurrence *r, size_t n_sequences, size_t threads) {
    const size_t cached_weights = (size_t)192 * 1024, meeting = (size_t)64 * 1024;
    size_t weights = weight_count(r), part = weights / threads;
    size_t tracks = tt_min(n_sequences, MOST_TRACKS * threads);
    size_t apart = weights * (tt_divide_up(tracks, threads) + (weights > cached_weights ? 4 : 1));
    size_t together = part * (tracks + (part > cached_weights ? 4 : 1)) + meeting +
                      tracks * r->cells * 4 * TT_MULTIPLY_ADDS_PER_ELEMENT;
    return together < apart;
}

void ISA(recurrence)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    recurrence r;
    const cell_kernel *kernel = prepare(&r, instr, frame);
    const tt_rows *axis = &frame->axes[instr->a.axis];
    bool shares_cells = should_share_cells(&r, frame->n_sequences, team.size);
    size_t n_crews = shares_cells ? 1 : team.size, crew = shares_cells ? 0 : team.index;
    r.crew = shares_cells ? team : (tt_team){.size = 1};
    r.planes.data = team.scratch;
    r.converted = row_of(r.planes, MOST_TRACKS);
    r.inbox.data = shares_cells ? team.shared : r.converted + box_floats(&r);
    r.outbox.data = row_of(r.inbox, MOST_TRACKS);
    pack_factors(&r, team.shared + 2 * box_floats(&r), crew, n_crews);
    tt_barrier_wait(team.barrier, n_crews);

    tt_range mine = share_sequences(axis, frame->n_sequences, crew, n_crews);
    size_t n_cohorts = tt_divide_up(length_of(mine), MOST_TRACKS);
    for (size_t i = 0; i < n_cohorts; i++) {
        tt_range cohort = tt_share(length_of(mine), i, n_cohorts);
        line_up(&r, axis->starts, (tt_range){mine.begin + cohort.begin, mine.begin + cohort.end});
        walk(&r, kernel, axis->starts);
    }
}
