/* How the workers agree on a learner's parameters. docs/methods.md helps to choose. */
#ifndef TUTTI_SYNC_H
#define TUTTI_SYNC_H

#include "tutti/schedule.h"

typedef enum tutti_sync_method {
    TUTTI_SYNC_GRADIENTS, /* add up the gradients at every step */
    /* Under the rest, each worker trains a model of its own for a *block* of samples. */
    TUTTI_SYNC_MODEL_AVERAGING,
    TUTTI_SYNC_BLOCK_MOMENTUM,
    TUTTI_SYNC_ELASTIC, /* the result is the centre to which the workers' models are tied */
    TUTTI_SYNC_ASYNC_ELASTIC,
    TUTTI_SYNC_ASGD /* each adds its change to a central model whenever it is ready */
} tutti_sync_method;

typedef enum tutti_compression {
    TUTTI_COMPRESSION_BITS,      /* by `bits`, which by default compresses nothing */
    TUTTI_COMPRESSION_THRESHOLD, /* send only what has grown past a threshold */
    TUTTI_COMPRESSION_POWER_SGD  /* send low-rank factors of each matrix */
} tutti_compression;

/* See docs/gradient-exchange.md. A setting of another compression than the chosen one is an error.
 */
typedef struct tutti_gradient_options {
    tutti_compression compression;
    bool buffered; /* applies each step's gradients one step late, to hide their journey */

    tutti_schedule bits; /* 1, 2, 4, 8, 16 (bf16), or from 32 up for no compression */
    bool split_at_mean;  /* one bit tells a value from its column's mean, not from 0 */

    double threshold; /* fixed, for a worker's gradient sum. By default it is steered, so that */
    double density;   /* a worker sends this share of its values in a step; 0.01 by default */

    uint32_t rank;               /* of PowerSGD's factors; 4 by default */
    uint64_t uncompressed_steps; /* before PowerSGD sets in */
} tutti_gradient_options;

typedef enum tutti_block_unit {
    TUTTI_BLOCK_SAMPLES, /* over all workers */
    TUTTI_BLOCK_SAMPLES_PER_WORKER,
    TUTTI_BLOCK_STEPS
} tutti_block_unit;

typedef struct tutti_averaging_options {
    bool equal_weights; /* instead of each worker's samples in the block */
} tutti_averaging_options;

/* With a momentum k, g = (1 - k) rate (the sum of the workers' changes) and step = k step + g, the
 * model moves by: */
typedef enum tutti_block_form {
    TUTTI_BLOCK_CNTK_NESTEROV, /* (1 + k) step */
    TUTTI_BLOCK_CLASSICAL,     /* step */
    TUTTI_BLOCK_TWO_MODELS     /* k step + g: true Nesterov momentum, as in DiLoCo */
} tutti_block_form;

typedef struct tutti_block_momentum_options {
    tutti_block_form form;
    tutti_schedule momentum; /* per block; 1 - 1/workers by default */
    bool as_time_constant;   /* `momentum` is in samples over all workers; 0 for none */
    double rate;             /* 1 by default */
    bool keep_learner_state; /* instead of clearing it after each block */
} tutti_block_momentum_options;

typedef struct tutti_elastic_options {
    double rate; /* below 2/(workers + 1), or 1 if asynchronous; 0.9/workers by default */
} tutti_elastic_options;

/* A worker's push j carries this share of its change, up to 1: */
typedef enum tutti_ramp {
    TUTTI_RAMP_NONE,     /* 1 */
    TUTTI_RAMP_LINEAR,   /* start + (1 - start) j / pushes */
    TUTTI_RAMP_STAIRCASE /* start (floor(j / pushes) + 1) */
} tutti_ramp;

typedef struct tutti_asgd_options {
    bool pipeline; /* computes on during an exchange, so the central model comes one block late */
    tutti_ramp ramp;
    double ramp_start;    /* 0.1 by default */
    uint64_t ramp_pushes; /* 256 by default */
} tutti_asgd_options;

/* Each method reads only its own part. */
typedef struct tutti_sync_options {
    tutti_sync_method method;
    tutti_gradient_options gradients;

    tutti_schedule block_size; /* by default it suits the method and the epoch's size */
    tutti_block_unit block_unit;
    tutti_averaging_options averaging;
    tutti_block_momentum_options block_momentum;
    tutti_elastic_options elastic;
    tutti_asgd_options asgd;
} tutti_sync_options;

#endif
