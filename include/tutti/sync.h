/* How the workers agree on a learner's parameters. docs/methods.md helps to choose. */
#ifndef TUTTI_SYNC_H
#define TUTTI_SYNC_H

#include "tutti/schedule.h"

typedef enum tutti_sync_method {
    TUTTI_SYNC_GRADIENTS /* add up the gradients at every step */
} tutti_sync_method;

typedef enum tutti_compression {
    TUTTI_COMPRESSION_BITS /* by `bits`, which by default compresses nothing */
} tutti_compression;

typedef struct tutti_gradient_options {
    tutti_compression compression;
} tutti_gradient_options;

/* Each method reads only its own part. */
typedef struct tutti_sync_options {
    tutti_sync_method method;
    tutti_gradient_options gradients;
} tutti_sync_options;

#endif
