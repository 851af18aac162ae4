/* Everything passes through two buffers of pinned memory: the host fills one while the GPU reads
 * the other. A large upload crosses the bus on a stream of its own, into the buffer's twin on the
 * device, while the step before still computes. Only the copy from there waits its turn. */
#include "backend/cuda/transfers.cuh"

#include <cstring>

namespace tt {
namespace {

constexpr size_t BUFFER_BYTES = 8 << 20, LEAST_TO_SEND_AHEAD = 256 << 10, ALIGNMENT = 256;

struct buffer {
    char *pinned, *twin;
    cudaEvent_t is_read;
};

} // namespace

struct transfer_state {
    buffer buffers[2];
    size_t present, used;
    cudaStream_t bus;
    cudaEvent_t has_arrived;
};

namespace {

/* Some whole rows of a view, or a part of one. `first` counts elements on the host. */
struct piece {
    char *on_device;
    size_t first, rows, width, pitch; /* the last two in bytes */
};

/* Cuts a view into pieces that fit a buffer. */
template <class Copy> void for_pieces(tt_view view, size_t element_size, Copy copy) {
    if (view.rows == 0 || view.cols == 0) return;
    if (view.rows == 1 || view.stride == view.cols) view = {view.data, 1, view.rows * view.cols};
    size_t most_cols = tt_min(view.cols, BUFFER_BYTES / element_size);
    size_t most_rows = BUFFER_BYTES / element_size / most_cols;
    for (size_t row = 0; row < view.rows; row += most_rows)
        for (size_t col = 0; col < view.cols; col += most_cols)
            copy(piece{static_cast<char *>(view.data) + (row * view.stride + col) * element_size,
                       row * view.cols + col, tt_min(most_rows, view.rows - row),
                       tt_min(most_cols, view.cols - col) * element_size,
                       view.stride * element_size});
}

/* Finds room in the present buffer, or else in the other, and gives its offset. */
size_t make_room(gpu &g, size_t bytes) {
    transfer_state &t = *g.transfers;
    if (t.used + bytes > BUFFER_BYTES) {
        check(g, cudaEventRecord(t.buffers[t.present].is_read, g.stream), "mark an upload");
        t.present = 1 - t.present;
        t.used = 0;
        check(g, cudaEventSynchronize(t.buffers[t.present].is_read), "finish an upload");
    }
    size_t offset = t.used;
    t.used += tt_round_up(bytes, ALIGNMENT);
    return offset;
}

void copy_piece(gpu &g, piece p, char *packed, cudaMemcpyKind kind) {
    if (has_failed(g)) return;
    bool is_down = kind == cudaMemcpyDeviceToHost;
    char *to = is_down ? packed : p.on_device, *from = is_down ? p.on_device : packed;
    check(g,
          p.rows == 1
              ? cudaMemcpyAsync(to, from, p.width, kind, g.stream)
              : cudaMemcpy2DAsync(to, is_down ? p.width : p.pitch, from,
                                  is_down ? p.pitch : p.width, p.width, p.rows, kind, g.stream),
          is_down ? "copy to the host" : "copy from the host");
}

/* `fill(to)` writes the piece's rows, one after another. */
template <class Fill> void send(gpu &g, piece p, Fill fill) {
    transfer_state &t = *g.transfers;
    size_t bytes = p.rows * p.width, offset = make_room(g, bytes);
    buffer &b = t.buffers[t.present];
    bool goes_ahead = bytes >= LEAST_TO_SEND_AHEAD;
    if (goes_ahead && !b.twin) b.twin = static_cast<char *>(allocate(g, BUFFER_BYTES, "uploads"));
    if (has_failed(g)) return;
    fill(b.pinned + offset);
    if (!goes_ahead) return copy_piece(g, p, b.pinned + offset, cudaMemcpyHostToDevice);
    check(g,
          cudaMemcpyAsync(b.twin + offset, b.pinned + offset, bytes, cudaMemcpyHostToDevice, t.bus),
          "copy from the host");
    check(g, cudaEventRecord(t.has_arrived, t.bus), "mark an upload");
    check(g, cudaStreamWaitEvent(g.stream, t.has_arrived, 0), "await an upload");
    copy_piece(g, p, b.twin + offset, cudaMemcpyDeviceToDevice);
}

/* The piece's rows, one after another, until the next transfer. */
const char *fetch(gpu &g, piece p) {
    transfer_state &t = *g.transfers;
    size_t offset = make_room(g, p.rows * p.width);
    char *packed = t.buffers[t.present].pinned + offset;
    copy_piece(g, p, packed, cudaMemcpyDeviceToHost);
    if (!synchronize(g)) memset(packed, 0, p.rows * p.width);
    t.used = 0; /* nothing is under way now */
    return packed;
}

} // namespace

void upload(gpu &g, tt_view to, const void *from, tt_type type) {
    for_pieces(to, sizeof(float), [&](piece p) {
        send(g, p, [&](char *packed) {
            tt_convert(packed, TT_FLOAT,
                       static_cast<const char *>(from) + p.first * tt_type_size(type), type,
                       p.rows * p.width / sizeof(float));
        });
    });
}

void upload_bytes(gpu &g, void *to, const void *from, size_t bytes) {
    for_pieces({to, 1, bytes}, 1, [&](piece p) {
        send(g, p, [&](char *packed) {
            memcpy(packed, static_cast<const char *>(from) + p.first, p.width);
        });
    });
}

void download(gpu &g, tt_view from, void *to, tt_type type) {
    for_pieces(from, sizeof(float), [&](piece p) {
        tt_convert(static_cast<char *>(to) + p.first * tt_type_size(type), type, fetch(g, p),
                   TT_FLOAT, p.rows * p.width / sizeof(float));
    });
}

void download_bytes(gpu &g, void *to, const void *from, size_t bytes) {
    for_pieces({const_cast<void *>(from), 1, bytes}, 1,
               [&](piece p) { memcpy(static_cast<char *>(to) + p.first, fetch(g, p), p.width); });
}

void *alloc_pinned(gpu &g, size_t count) {
    void *pinned = nullptr;
    cudaError_t result = cudaMallocHost(&pinned, tt_max(count, 1) * sizeof(float));
    return check(g, result, "pin the host's memory") ? pinned : nullptr;
}

void release_pinned(gpu &g, void *pinned) {
    synchronize(g);
    if (pinned) check(g, cudaFreeHost(pinned), "free pinned memory");
}

void copy_pinned(gpu &g, void *memory, void *pinned, size_t count, bool to_host) {
    copy_piece(g, {static_cast<char *>(memory), 0, 1, count * sizeof(float)},
               static_cast<char *>(pinned),
               to_host ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice);
}

void open_transfers(gpu &g) {
    transfer_state &t = *(g.transfers = new transfer_state());
    check(g, cudaStreamCreateWithFlags(&t.bus, cudaStreamNonBlocking), "make a stream");
    check(g, cudaEventCreateWithFlags(&t.has_arrived, cudaEventDisableTiming), "make an event");
    for (buffer &b : t.buffers) {
        check(g, cudaMallocHost(reinterpret_cast<void **>(&b.pinned), BUFFER_BYTES),
              "pin the host's memory");
        check(g, cudaEventCreateWithFlags(&b.is_read, cudaEventDisableTiming), "make an event");
    }
}

void close_transfers(gpu &g) {
    if (!g.transfers) return;
    transfer_state &t = *g.transfers;
    for (buffer &b : t.buffers) {
        check(g, cudaFree(b.twin), "free memory");
        if (b.pinned) check(g, cudaFreeHost(b.pinned), "free pinned memory");
        if (b.is_read) check(g, cudaEventDestroy(b.is_read), "free an event");
    }
    if (t.has_arrived) check(g, cudaEventDestroy(t.has_arrived), "free an event");
    if (t.bus) check(g, cudaStreamDestroy(t.bus), "end a stream");
    delete g.transfers;
}

} // namespace tt
