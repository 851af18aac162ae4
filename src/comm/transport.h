/* What carries bytes between two workers. A module exports this table, and one thread uses it. */
#ifndef TUTTI_COMM_TRANSPORT_H
#define TUTTI_COMM_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TT_TRANSPORT_VERSION = 2, TT_ANY_WORKER = -1 };
enum { TT_LARGEST_PACKET = 256 * 1024 }; /* bytes of a collective in one message */

/* One message on its way. It and its bytes must stay in place for as long as it is pending. */
typedef struct tt_transfer {
    bool pending;
    int peer;    /* of a finished receive: who sent it */
    size_t size; /* of a finished receive: how much came */
} tt_transfer;

/* No call but `open` and `close` blocks. Each returns NULL, or else what went wrong.
 * Messages between two workers on one channel arrive in order, and are below 2 GiB. */
typedef struct tt_transport {
    int version;
    const char *name;
    /* On the communicator with this Fortran handle, or with NULL on that of all workers. */
    const char *(*open)(const int64_t *communicator, int *rank, int *workers);
    const char *(*send)(int to, int channel, const void *bytes, size_t size, tt_transfer *transfer);
    const char *(*receive)(int from, int channel, void *bytes, size_t capacity,
                           tt_transfer *transfer);
    /* Moves all pending transfers along, and tells whether any has finished. */
    const char *(*test)(bool *any_finished);
    /* Collective. No transfer may be pending. */
    void (*close)(void);
} tt_transport;

/* Loads the MPI module for good. Returns NULL, with this thread's message set, if it cannot. */
const tt_transport *tt_transport_load(void);

#endif
