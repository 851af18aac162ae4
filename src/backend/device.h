/* A device is memory of one element type, and a back end that computes in it.
 *
 * A GPU only queues what it is asked to do, in order. A call returns once it has no more need of
 * the host's memory that it was given, so only one that hands a result to the host waits. After a
 * failure a GPU does nothing more and its downloads are zeros: ask tt_device_status before
 * believing one. */
#ifndef TUTTI_BACKEND_DEVICE_H
#define TUTTI_BACKEND_DEVICE_H

#include "backend/codec.h"
#include "backend/instruction.h"
#include "backend/peers.h"
#include "backend/update.h"

typedef enum tt_type { TT_FLOAT, TT_DOUBLE, TT_INT32, TT_UINT64 } tt_type;

static inline size_t tt_type_size(tt_type type) {
    return type == TT_DOUBLE || type == TT_UINT64 ? 8 : 4;
}

/* On the host, to floats or doubles. */
void tt_convert(void *to, tt_type to_type, const void *from, tt_type from_type, size_t count);

typedef struct tt_device tt_device;

typedef struct tt_backend {
    void (*close)(tt_device *device);
    /* Both give the device's first failure, and are NULL if it neither queues nor fails. */
    tutti_status (*status)(const tt_device *device);
    tutti_status (*finish)(const tt_device *device);

    /* Zeroed; NULL if there is no room. */
    void *(*alloc)(const tt_device *device, size_t count);
    void (*release)(const tt_device *device, void *memory);
    /* On the host, rows follow one another without padding. Both convert the type. */
    void (*upload)(const tt_device *device, tt_view to, const void *from, tt_type type);
    void (*download)(const tt_device *device, tt_view from, void *to, tt_type type);

    /* Comes before these run in a new frame, to make room for the back end's own needs. */
    tutti_status (*reserve)(tt_device *device, const tt_instr *instrs, size_t count,
                            const tt_frame *frame);
    void (*run)(tt_device *device, const tt_instr *instrs, size_t count, const tt_frame *frame);
    /* Tells whether all of it was finite. It stops short of storing anything that is not. A GPU
     * says yes, and tells the truth later, through `take_refusal`. */
    bool (*update)(tt_device *device, const tt_update *update);
    void (*blend)(tt_device *device, const tt_blend *blend);
    double (*sum_of_squares)(tt_device *device, const void *values, size_t count);

    /* Returns the size of the message. */
    size_t (*encode)(tt_device *device, const tt_encode *encode);
    void (*decode)(tt_device *device, const tt_decode *decode);
    void (*low_rank)(tt_device *device, const tt_low_rank *task);
    /* Makes each of a few columns a unit vector at right angles to those before it. One that
     * depends on those is replaced by a fixed pseudo-random one, so that none is ever lost. */
    void (*orthonormalize)(tt_device *device, tt_view matrix);

    /* The rest are a GPU's alone. The first two are as tt_device_take_refusal and _add_squares. */
    const void *(*take_refusal)(const tt_device *device);
    void (*add_squares)(tt_device *device, const void *values, size_t count, double *total,
                        bool is_first);
    /* As `upload`, for rows of which each may be the one before, moved on by `frame` values. */
    void (*upload_stacked)(const tt_device *device, tt_view to, const float *rows, size_t frame);
    /* For mirror.h. Unlike other host memory, this is in use until the copy's turn has come. */
    void *(*alloc_pinned)(const tt_device *device, size_t count);
    void (*release_pinned)(const tt_device *device, void *pinned);
    void (*copy_pinned)(const tt_device *device, void *memory, void *pinned, size_t count,
                        bool to_host);
    const tt_peer_calls *peers;
} tt_backend;

enum { TT_DEVICE_ID_SIZE = 16 };

struct tt_device {
    const tt_backend *backend;
    const char *kernels;
    tt_type type;
    int threads;
    bool has_bf16; /* it multiplies such factors faster than floats */
    bool is_gpu;   /* the host cannot touch its memory */
    /* Of a GPU: such as "GPU 0 (NVIDIA A100)", and what tells it from all others anywhere. */
    char title[80], id[TT_DEVICE_ID_SIZE];
};

/* The reference for TT_DOUBLE, and the best tuned kernels for TT_FLOAT. The environment variable
 * TUTTI_ISA names another set, or "reference". */
TT_MUST_USE tutti_status tt_device_open(tt_type type, int threads, tt_device **device);
void tt_device_close(tt_device *device);

/* The first failure that has come to light so far. */
TT_MUST_USE tutti_status tt_device_status(const tt_device *device);
/* The same, after waiting for all that is queued. */
TT_MUST_USE tutti_status tt_device_finish(const tt_device *device);

/* Waits for the device. If an update that it has queued since the last call was not finite, gives
 * the `values` of the first; or else NULL. */
const void *tt_device_take_refusal(const tt_device *device);
/* Adds the squares to `*total`, or to 0 if they are the first. That lies in the device's memory. */
void tt_device_add_squares(tt_device *device, const void *values, size_t count, double *total,
                           bool is_first);

TT_MUST_USE tutti_status tt_device_alloc(const tt_device *device, size_t count, const char *purpose,
                                         void **memory);
void tt_device_release(const tt_device *device, void *memory);

static inline void *tt_device_at(const tt_device *device, void *memory, size_t offset) {
    return (char *)memory + offset * tt_type_size(device->type);
}

/* `count` elements from `offset` on, as one row. */
static inline tt_view tt_device_span(const tt_device *device, void *memory, size_t offset,
                                     size_t count) {
    return (tt_view){tt_device_at(device, memory, offset), 1, count, 0};
}

#endif
