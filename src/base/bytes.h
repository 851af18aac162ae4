/* A run of bytes that belongs to someone else. */
#ifndef TUTTI_BASE_BYTES_H
#define TUTTI_BASE_BYTES_H

#include <stddef.h>

typedef struct tt_bytes {
    void *data;
    size_t size;
} tt_bytes;

#endif
