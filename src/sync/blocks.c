#include "sync/blocks.h"

#include <math.h>

#include "base/schedule.h"

/* Where nobody knows the epoch's size, a default block has at most so many steps. */
enum { STEPS_WITHOUT_EPOCH = 16 };

tutti_status tt_blocks_open(tt_block_sync *blocks, const tt_block_policy *policy,
                            const tutti_sync_options *options, tt_states *states) {
    const tt_sync_scope *scope = &blocks->base.scope;
    blocks->policy = policy;
    blocks->sizes = options->block_size;
    blocks->unit = options->block_unit;
    blocks->workers = tt_comm_info(scope->comm)->workers;
    if ((unsigned)blocks->unit > TUTTI_BLOCK_STEPS)
        return TT_FAIL(TUTTI_ERR_USAGE, "%d is no unit of a block's size", (int)blocks->unit);
    TT_TRY(tt_schedule_adopt(&blocks->sizes, &blocks->arena, "the block size", 1, INFINITY));
    /* Under the method's name, so that no other method takes up this one's state. */
    blocks->fill_name = tt_arena_format(&blocks->arena, "%s/%s", scope->name, policy->method);
    if (!blocks->fill_name) return TT_NO_MEMORY();
    return tt_state_add(&states->own, NULL,
                        TT_HOST_ARRAY(blocks->fill_name, &blocks->fill, TT_DOUBLE));
}

void tt_blocks_close(tt_block_sync *blocks) {
    tt_arena_free(&blocks->arena);
}

void tt_blocks_configure(tt_sync *sync, uint64_t epoch, uint64_t minibatch_size) {
    tt_block_sync *blocks = (tt_block_sync *)sync;
    blocks->epoch = epoch;
    blocks->minibatch_size = minibatch_size;
}

static double epoch_size(const tt_block_sync *blocks) {
    const uint64_t *size = blocks->base.scope.epoch_size;
    return size ? (double)*size : 0;
}

/* A block is full when it reaches either. */
typedef struct block_limit {
    double samples, steps;
} block_limit;

static block_limit default_limit(const tt_block_sync *blocks) {
    double longest = blocks->policy->samples_per_worker * blocks->workers;
    if (epoch_size(blocks) == 0) return (block_limit){longest, STEPS_WITHOUT_EPOCH};
    return (block_limit){fmin(longest, ceil(epoch_size(blocks) / blocks->policy->blocks_per_epoch)),
                         INFINITY};
}

/* As in CNTK, a total is rounded down to whole samples for each worker. */
static block_limit present_limit(const tt_block_sync *blocks) {
    if (blocks->sizes.count == 0) return default_limit(blocks);
    double size = tt_schedule_at(blocks->sizes, blocks->epoch, 0);
    if (blocks->unit == TUTTI_BLOCK_STEPS) return (block_limit){INFINITY, size};
    if (blocks->unit == TUTTI_BLOCK_SAMPLES) size = fmax(1, floor(size / blocks->workers));
    return (block_limit){size * blocks->workers, INFINITY};
}

static void tell_user(tt_block_sync *blocks, block_limit limit) {
    tt_notifier notifier = blocks->base.scope.notifier;
    double epoch = epoch_size(blocks), minibatch = (double)blocks->minibatch_size;
    if (epoch == 0) return;
    double steps = ceil(fmin(limit.steps, limit.samples / minibatch));
    double exchanges = ceil(ceil(epoch / minibatch) / steps);
    bool is_too_long = isfinite(limit.steps) ? steps > ceil(epoch / minibatch)
                                             : blocks->sizes.count && limit.samples > epoch;
    if (is_too_long && !blocks->has_warned)
        tt_warn(notifier,
                "a block of %.0f samples over all workers is longer than the epoch of %.0f, so %s "
                "exchanges models only at an epoch's end; shorten the block, or leave its size out",
                isfinite(limit.steps) ? steps * minibatch : limit.samples, epoch,
                blocks->policy->method);
    else if (!blocks->has_noted)
        tt_note(notifier, "Exchanges per epoch under %s: %.0f, in blocks of %.0f minibatch%s%s",
                blocks->policy->method, exchanges, steps, steps == 1 ? "" : "es",
                blocks->sizes.count ? "" : " (the default)");
    if (!blocks->has_noted && blocks->policy->averages && blocks->workers > 1)
        tt_note(notifier,
                "With SGD, %s needs up to %.0f times one worker's learning rate to get as "
                "far in an epoch; see docs/methods.md",
                blocks->policy->method, blocks->workers);
    blocks->has_warned |= is_too_long;
    blocks->has_noted = true;
}

bool tt_blocks_add(tt_block_sync *blocks, tt_step_counts counts) {
    block_limit limit = present_limit(blocks);
    tell_user(blocks, limit);
    if (blocks->base.method->is_asynchronous)
        counts.global.samples = counts.local.samples * blocks->workers;
    tt_block_fill *fill = &blocks->fill;
    fill->local += counts.local.samples;
    fill->global += counts.global.samples;
    fill->steps += counts.global.samples > 0;
    return fill->global >= limit.samples || fill->steps >= limit.steps;
}

tutti_status tt_blocks_inherit(tt_block_sync *blocks, const tt_heritage *heritage, bool *goes_on) {
    tt_block_fill fill = {.steps = -1};
    TT_TRY(tt_heritage_mean(heritage, NULL, &TT_HOST_ARRAY(blocks->fill_name, &fill, TT_DOUBLE),
                            NULL));
    *goes_on = heritage->is_mid_epoch && !heritage->is_regrouped && fill.steps >= 0;
    blocks->fill = *goes_on ? fill : (tt_block_fill){0};
    return TUTTI_OK;
}

tt_block_fill tt_blocks_restart(tt_block_sync *blocks) {
    tt_block_fill fill = blocks->fill;
    blocks->fill = (tt_block_fill){0};
    return fill;
}
