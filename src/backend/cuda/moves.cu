/* The instructions of moves.h. Each thread finds the value of one element, so none needs atomics.
 */
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/matrix.cuh"
#include "backend/cuda/tables.cuh"

extern "C" {
#include "backend/moves.h"
}

namespace tt {
namespace {

struct parts {
    matrix of[TT_MORE_INPUTS];
};

__global__ void join(matrix out, const __grid_constant__ parts in) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    size_t col = e.col;
    unsigned part = 0;
    while (col >= in.of[part].cols)
        col -= in.of[part++].cols;
    out(e.row, e.col) = in.of[part](e.row, col);
}

__global__ void gather_columns(matrix out, matrix a, tt_column_map map) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    size_t run = e.col / map.run, within = e.col % map.run;
    float sum = 0;
    for (size_t i = map.starts[run]; i < map.starts[run + 1]; i++)
        sum += a(e.row, map.sources[i] * map.run + within);
    out(e.row, e.col) = sum;
}

struct tapping {
    tt_taps taps;
    const tt_place *places; /* of out */
    const uint32_t *starts_of_out, *starts_of_a;
};

tapping tapping_of(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    return {instr.taps, places_of(g, frame, instr.out.axis), starts_of(g, frame, instr.out.axis),
            starts_of(g, frame, instr.a.axis)};
}

__global__ void gather_frames(matrix out, matrix a, matrix before, tapping t) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    tt_place place = t.places[e.row];
    tt_range source = rows_of_sequence(t.starts_of_a, place.sequence);
    auto length = static_cast<int64_t>(source.end - source.begin);
    size_t col = e.col % a.cols;
    int64_t time = (t.taps.from_end ? length - 1 : 0) + int64_t{place.time} * t.taps.stride +
                   t.taps.first + static_cast<int64_t>(e.col / a.cols) * t.taps.dilation;
    if (time >= 0 && time < length) {
        out(e.row, e.col) = a(source.begin + time, col);
        return;
    }
    auto depth = static_cast<int64_t>(before.cols / a.cols);
    int64_t nearest = larger<int64_t>(0, time < 0 ? depth + time : depth - 1);
    out(e.row, e.col) = before.or_zero(place.sequence, nearest * a.cols + col);
}

__global__ void scatter_frames(matrix out, matrix a, tapping t) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    tt_place place = t.places[e.row];
    tt_range own = rows_of_sequence(t.starts_of_out, place.sequence);
    tt_range all = rows_of_sequence(t.starts_of_a, place.sequence);
    float sum = 0;
    for (int32_t k = 0; k < t.taps.count; k++) {
        tt_range takers = tt_takers_among(all, t.taps, own, place.time, k);
        for (size_t taker = takers.begin; taker < takers.end; taker++)
            sum += a(taker, k * out.cols + e.col);
    }
    out(e.row, e.col) = sum;
}

__global__ void store_step(matrix out, matrix a, const tt_place *places, const uint32_t *starts) {
    element e = own_element(a);
    if (e.row >= a.rows) return;
    out(starts[places[e.row].sequence] + places[e.row].time, e.col) = a(e.row, e.col);
}

__global__ void recall(matrix out, matrix fresh, matrix slots, const tt_origin *origins) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    tt_origin origin = origins[e.row];
    out(e.row, e.col) =
        origin.first_frame ? slots.or_zero(origin.slot, e.col) : fresh.or_zero(e.row, e.col);
}

__global__ void remember(matrix slots, matrix a, const tt_origin *origins) {
    element e = own_element(a);
    if (e.row >= a.rows) return;
    uint32_t slot = origins[e.row].slot;
    if (e.row + 1 == a.rows || origins[e.row + 1].slot != slot)
        slots(slot, e.col) = a(e.row, e.col);
}

/* Only the fraction of a turn may be a float: far into an utterance, the angle would lose it. */
__global__ void positions(matrix out, const tt_place *places, const tt_origin *origins,
                          double log_of_ratio) {
    element e = own_element(out);
    if (e.row >= out.rows) return;
    tt_place place = places[e.row];
    double time = static_cast<double>(origins[place.sequence].first_frame) + place.time;
    double turns = time * exp(log_of_ratio * static_cast<double>(e.col - e.col % 2)) / (2 * M_PI);
    auto angle = static_cast<float>((turns - rint(turns)) * (2 * M_PI));
    out(e.row, e.col) = e.col % 2 ? cosf(angle) : sinf(angle);
}

tt_column_map on_device(gpu &g, tt_column_map map, size_t cols) {
    auto owner = [](const uint32_t *values) { return reinterpret_cast<uintptr_t>(values); };
    size_t n_runs = cols / map.run;
    return {map.run, table(g, role::column_map, owner(map.starts), map.starts, n_runs + 1),
            table(g, role::column_map, owner(map.sources), map.sources, map.starts[n_runs])};
}

parts parts_of(const tt_instr &instr, const tt_frame &frame) {
    parts in;
    for (size_t i = 0; i < TT_MORE_INPUTS; i++)
        in.of[i] = matrix_of(frame, instr.in[i]);
    return in;
}

} // namespace

void run_move(gpu &g, const tt_instr &instr, const tt_frame &frame) {
    matrix out = matrix_of(frame, instr.out);
    matrix a = matrix_of(frame, instr.a), b = matrix_of(frame, instr.b);
    grid all = threads_for(out);
    if (all.blocks == 0) return;
    switch (instr.opcode) {
    case TT_JOIN: return launch(g, join, all, out, parts_of(instr, frame));
    case TT_GATHER_COLUMNS:
        return launch(g, gather_columns, all, out, a, on_device(g, instr.columns, out.cols));
    case TT_GATHER_FRAMES:
        return launch(g, gather_frames, all, out, a, b, tapping_of(g, instr, frame));
    case TT_SCATTER_FRAMES:
        return launch(g, scatter_frames, all, out, a, tapping_of(g, instr, frame));
    case TT_STORE_STEP:
        return launch(g, store_step, threads_for(a), out, a, places_of(g, frame, TT_STEP),
                      starts_of(g, frame, instr.out.axis));
    case TT_RECALL: return launch(g, recall, all, out, a, b, origins_of(g, frame));
    case TT_REMEMBER:
        a.rows = frame.n_sequences;
        return launch(g, remember, threads_for(a), out, a, origins_of(g, frame));
    default:
        return launch(g, positions, all, out, places_of(g, frame, instr.out.axis),
                      origins_of(g, frame), -log(TT_LONGEST_WAVE) / static_cast<double>(out.cols));
    }
}

} // namespace tt
