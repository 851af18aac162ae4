/* Sums straight between the devices of all workers, beside their other work. On a GPU it is NCCL.
 *
 * No call blocks, so that whoever drives them can keep a deadline; `close` may take some seconds.
 * One that returns a text returns NULL, or else what went wrong. Any thread may call `poll` and
 * `abort`, but only one at a time may call anything. */
#ifndef TUTTI_BACKEND_PEERS_H
#define TUTTI_BACKEND_PEERS_H

#include "base/error.h"

struct tt_device;
typedef struct tt_peers tt_peers;

/* Where the workers meet. One makes it, and hands it to the others. */
typedef struct tt_venue {
    char bytes[128];
} tt_venue;

typedef struct tt_peers_progress {
    bool is_busy; /* with the last call; until that is over, only `poll` and `abort` may follow */
    uint64_t n_done; /* sums */
} tt_peers_progress;

typedef struct tt_peer_calls {
    /* Loads the library, and leaves `peers` to be closed even after a failure. */
    const char *(*open)(struct tt_device *device, tt_peers **peers);
    const char *(*make_venue)(tt_peers *peers, tt_venue *venue);
    const char *(*join)(tt_peers *peers, const tt_venue *venue, int rank, int workers);
    const char *(*poll)(tt_peers *peers, tt_peers_progress *progress);

    /* Once the device's work so far is done, replaces the values by their sum over all workers. */
    const char *(*start_sum)(tt_peers *peers, void *values, size_t count);
    /* Follows each `start_sum`, as soon as that is no longer busy. */
    const char *(*seal_sum)(tt_peers *peers);
    /* Holds the device's later work back until the first `n_sums` are done. */
    const char *(*await)(tt_peers *peers, uint64_t n_sums);

    /* Starts to hand the others all that they still need from this worker. */
    const char *(*leave)(tt_peers *peers);
    /* Ends all sums at once. Their values are spoilt, and only `close` may follow. */
    void (*abort)(tt_peers *peers);
    void (*close)(tt_peers *peers);
} tt_peer_calls;

#endif
