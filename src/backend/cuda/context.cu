/* Context stacking on the device. Along an utterance each row repeats all but one frame of the row
 * before, so only that frame is sent. Rows are compared, not trusted: masks, skipped frames and
 * shuffling all break the pattern, and such a row is sent whole. */
#include <cstring>
#include <vector>

#include "backend/cuda/matrix.cuh"
#include "backend/cuda/transfers.cuh"

namespace tt {
namespace {

__global__ void stack(matrix out, const float *frames, const uint32_t *firsts) {
    auto [row, col] = own_element(out);
    if (row < out.rows) out(row, col) = frames[firsts[row] + col];
}

/* Where each row starts among the frames that are sent. Returns how many values those are. */
size_t find_firsts(tt_view shape, const float *rows, size_t frame, std::vector<uint32_t> &firsts) {
    size_t n_values = 0, kept = (shape.cols - frame) * sizeof *rows;
    for (size_t row = 0; row < shape.rows; row++, rows += shape.cols) {
        bool goes_on = row > 0 && memcmp(rows, rows - shape.cols + frame, kept) == 0;
        n_values += goes_on ? frame : shape.cols;
        firsts.push_back(static_cast<uint32_t>(n_values - shape.cols));
    }
    return n_values;
}

} // namespace

void upload_stacked(gpu &g, tt_view to, const float *rows, size_t frame) {
    static thread_local std::vector<uint32_t> firsts;
    static thread_local std::vector<float> frames;
    firsts.clear();
    size_t n_values = find_firsts(to, rows, frame, firsts);
    if (n_values > to.rows * to.cols / 2 || n_values > UINT32_MAX)
        return upload(g, to, rows, TT_FLOAT);
    frames.clear();
    for (size_t row = 0; row < to.rows; row++) {
        const float *end = rows + (row + 1) * to.cols;
        frames.insert(frames.end(), end - (firsts[row] + to.cols - frames.size()), end);
    }
    float *sent = scratch<float>(g, n_values);
    uint32_t *table = scratch<uint32_t>(g, to.rows);
    upload_bytes(g, sent, frames.data(), n_values * sizeof *sent);
    upload_bytes(g, table, firsts.data(), to.rows * sizeof *table);
    launch(g, stack, threads_for(matrix_of(to)), matrix_of(to), sent, table);
}

} // namespace tt
