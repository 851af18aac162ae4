/* The formats of backend/codec.h. Messages lie on the host, where MPI carries them, so only they
 * cross the bus. */
#include "backend/cuda/block.cuh"
#include "backend/cuda/learning.cuh"
#include "backend/cuda/strips.cuh"
#include "backend/cuda/transfers.cuh"

namespace tt {
namespace {

/* Columns */

struct levels {
    float a, b, split;
};

struct column_code {
    unsigned bits, top, zero, rows_per_word;
    bool about_mean;

    explicit column_code(tt_code code)
        : bits(code.bits), top(tt_top_code(bits)), zero(tt_zero_code(bits)),
          rows_per_word(TT_WORD_BITS / bits), about_mean(code.about_mean) {
    }

    __device__ uint32_t of(levels l, float x) const {
        if (bits == 1) return x >= l.split;
        float place = (x + l.a) / l.b;
        return place > 0 ? static_cast<uint32_t>(fminf(place, static_cast<float>(top))) : 0;
    }

    __device__ float value(levels l, uint32_t code) const {
        if (bits == 1) return code ? l.b : l.a;
        return (static_cast<float>(code) - static_cast<float>(zero)) * l.b;
    }
};

template <class Term> __device__ double column_sum(matrix x, strip s, Term term) {
    double sum = 0;
    for (size_t row = s.first_row; row < s.end; row += STRIP_WARPS)
        sum += term(x(row, s.col));
    return over_column(sum);
}

__device__ levels levels_of(column_code code, matrix x, strip s) {
    double rows = static_cast<double>(x.rows);
    if (code.bits > 1) {
        double limit = 4 * sqrt(column_sum(x, s, [](double v) { return v * v; }) / rows);
        return {static_cast<float>(limit), static_cast<float>(2 * limit / code.top)};
    }
    if (code.about_mean) {
        double mean = column_sum(x, s, [](float v) { return v; }) / rows;
        double deviation = column_sum(x, s, [=](float v) { return fabs(v - mean); }) / rows;
        return {static_cast<float>(mean - deviation), static_cast<float>(mean + deviation),
                static_cast<float>(mean)};
    }
    double n_upper = column_sum(x, s, [](float v) { return v >= 0 ? 1.0F : 0; });
    double upper = column_sum(x, s, [](float v) { return v >= 0 ? v : 0; });
    double lower = column_sum(x, s, [](float v) { return v >= 0 ? 0 : v; });
    return {static_cast<float>(lower / fmax(1.0, rows - n_upper)),
            static_cast<float>(upper / fmax(1.0, n_upper))};
}

/* The sums' barriers also stand between adding to a row and another warp's coding it. */
__global__ void encode_columns(column_code code, matrix values, matrix x, uint32_t *message) {
    strip s(x);
    for (size_t row = s.first_row; row < s.end; row += STRIP_WARPS)
        x(row, s.col) += values(row, s.col);
    levels l = levels_of(code, x, s);
    if (s.leads()) {
        message[s.col] = __float_as_uint(l.a);
        message[x.cols + s.col] = __float_as_uint(l.b);
    }
    for (size_t word = s.first_row; word * code.rows_per_word < s.end; word += STRIP_WARPS) {
        size_t first = word * code.rows_per_word;
        uint32_t codes = 0;
        for (unsigned i = 0; i < code.rows_per_word && first + i < s.end; i++) {
            uint32_t one = code.of(l, x(first + i, s.col));
            codes |= one << i * code.bits;
            x(first + i, s.col) -= code.value(l, one);
        }
        message[(TT_LEVEL_ROWS + word) * x.cols + s.col] = codes;
    }
}

__global__ void add_columns(column_code code, const uint32_t *message, matrix out, bool is_first) {
    auto [row, col] = own_element(out);
    if (row >= out.rows) return;
    levels l = {__uint_as_float(message[col]), __uint_as_float(message[out.cols + col])};
    size_t bit = row * code.bits;
    uint32_t codes = message[(TT_LEVEL_ROWS + bit / TT_WORD_BITS) * out.cols + col];
    float value = code.value(l, codes >> bit % TT_WORD_BITS & code.top);
    out(row, col) = is_first ? value : out(row, col) + value;
}

/* bf16 */

__global__ void encode_bf16(matrix values, uint16_t *message) {
    size_t i = thread_index();
    if (i < values.cols) message[i] = to_bf16(values(0, i));
}

__global__ void add_bf16(const uint16_t *message, matrix out, bool is_first) {
    size_t i = thread_index();
    if (i < out.cols) out(0, i) = (is_first ? 0 : out(0, i)) + from_bf16(message[i]);
}

/* Quanta */

/* Each thread has bits of its own in the word, so their sum joins them. */
__global__ void encode_quanta(matrix values, matrix residual, float threshold, uint32_t *map) {
    size_t i = thread_index();
    uint32_t plus = 0, minus = 0;
    if (i < values.cols) {
        float x = residual(0, i) + values(0, i);
        plus = x > threshold || !isfinite(x);
        minus = x < -threshold || !isfinite(x);
        residual(0, i) = x - (static_cast<float>(plus) - static_cast<float>(minus)) * threshold;
    }
    uint32_t own = (plus | minus << TT_MAP_VALUES) << i % TT_MAP_VALUES;
    uint32_t word = over_warp(own, sum_of(), TT_MAP_VALUES);
    if (i < values.cols && i % TT_MAP_VALUES == 0) map[i / TT_MAP_VALUES] = word;
}

__global__ void count_mapped(const uint32_t *map, matrix out) {
    size_t i = thread_index();
    if (i >= out.cols) return;
    uint32_t word = map[i / TT_MAP_VALUES] >> i % TT_MAP_VALUES;
    bool plus = word & 1, minus = word >> TT_MAP_VALUES & 1;
    if (plus || minus) out(0, i) += plus && minus ? NAN : plus ? 1.0F : -1.0F;
}

/* A list names no value twice. */
__global__ void count_listed(const uint32_t *list, size_t length, matrix out) {
    size_t i = thread_index();
    if (i < length) out(0, list[i] & ~TT_MINUS) += list[i] & TT_MINUS ? -1.0F : 1.0F;
}

void add_message(gpu &g, const tt_decode &task, tt_bytes message, void *room, bool is_first) {
    matrix out = matrix_of(task.out);
    auto *words = static_cast<const uint32_t *>(room);
    size_t n_words = message.size / sizeof *words;
    upload_bytes(g, room, message.data, message.size);
    if (task.code.format == TT_FORMAT_COLUMNS)
        launch(g, add_columns, threads_for(out), column_code(task.code), words, out, is_first);
    else if (task.code.format == TT_FORMAT_BF16)
        launch(g, add_bf16, threads_for(out), static_cast<const uint16_t *>(room), out, is_first);
    else if (tt_quanta_are_mapped(message, out.cols))
        launch(g, count_mapped, threads_for(out), words, out);
    else
        launch(g, count_listed, threads_for(n_words), words, n_words, out);
}

} // namespace

size_t encode(gpu &g, const tt_encode *task) {
    tt_code code = task->code;
    matrix values = matrix_of(task->values), residual = matrix_of(task->residual);
    size_t size = tt_message_size(code, values.rows, values.cols);
    void *message = scratch_bytes(g, size);
    auto *words = static_cast<uint32_t *>(message);
    if (code.format == TT_FORMAT_COLUMNS)
        launch(g, encode_columns, strips_of(values), column_code(code), values, residual, words);
    else if (code.format == TT_FORMAT_BF16)
        launch(g, encode_bf16, threads_for(values), values, static_cast<uint16_t *>(message));
    else
        launch(g, encode_quanta, threads_for(values), values, residual,
               static_cast<float>(code.threshold), words);
    download_bytes(g, code.format == TT_FORMAT_QUANTA ? task->scratch : task->message, message,
                   size);
    if (code.format != TT_FORMAT_QUANTA) return size;
    return tt_quanta_shorten(static_cast<const uint32_t *>(task->scratch), values.cols,
                             static_cast<uint32_t *>(task->message));
}

void decode(gpu &g, const tt_decode *task) {
    tt_view out = task->out;
    bool counts = task->code.format == TT_FORMAT_QUANTA;
    void *room = scratch_bytes(g, tt_message_size(task->code, out.rows, out.cols));
    if (counts) clear(g, out.data, out.cols * sizeof(float));
    for (size_t i = 0; i < task->n_messages; i++)
        add_message(g, *task, task->messages[i], room, i == 0);
    tt_blend scaling = {out.cols, out.data, task->code.threshold, out.data};
    if (counts) blend(g, &scaling);
}

} // namespace tt
