/* Every method of exchange, with settings that suit a tiny run. */
#ifndef TUTTI_TESTS_METHODS_H
#define TUTTI_TESTS_METHODS_H

#include "tutti/sync.h"

#define ONE(value)                                                                                 \
    { (const double[]){value}, 1 }
#define BLOCKS_OF_4 .block_size = ONE(4), .block_unit = TUTTI_BLOCK_STEPS

static const tutti_sync_options methods[] = {
    {TUTTI_SYNC_GRADIENTS},
    {.gradients = {.bits = ONE(1)}},
    {.gradients = {.bits = ONE(4)}},
    {.gradients = {.bits = ONE(16)}},
    {.gradients = {TUTTI_COMPRESSION_THRESHOLD, .density = 0.2}},
    {.gradients = {TUTTI_COMPRESSION_THRESHOLD, .threshold = 0.5}},
    {.gradients = {TUTTI_COMPRESSION_POWER_SGD, .rank = 1}},
    {.gradients = {.buffered = true}},
    {.gradients = {.buffered = true, .bits = ONE(1)}},
    {TUTTI_SYNC_MODEL_AVERAGING, BLOCKS_OF_4},
    {TUTTI_SYNC_BLOCK_MOMENTUM, BLOCKS_OF_4},
    {TUTTI_SYNC_BLOCK_MOMENTUM, BLOCKS_OF_4, .block_momentum = {TUTTI_BLOCK_CLASSICAL}},
    {TUTTI_SYNC_BLOCK_MOMENTUM, BLOCKS_OF_4,
     .block_momentum = {TUTTI_BLOCK_TWO_MODELS, .keep_learner_state = true}},
    {TUTTI_SYNC_ELASTIC, BLOCKS_OF_4},
    /* The asynchronous ones. */
    {TUTTI_SYNC_ASYNC_ELASTIC, BLOCKS_OF_4},
    {TUTTI_SYNC_ASGD, BLOCKS_OF_4},
    {TUTTI_SYNC_ASGD, BLOCKS_OF_4, .asgd.pipeline = true},
};

#endif
