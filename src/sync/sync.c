#include "sync/sync.h"

#include <stdlib.h>

extern const tt_sync_method tt_sync_gradients;
extern const tt_sync_method tt_sync_averaging, tt_sync_block_momentum, tt_sync_elastic,
    tt_sync_async_elastic, tt_sync_asgd;

static const tt_sync_method *const methods[] = {
    [TUTTI_SYNC_GRADIENTS] = &tt_sync_gradients,
    [TUTTI_SYNC_MODEL_AVERAGING] = &tt_sync_averaging,
    [TUTTI_SYNC_BLOCK_MOMENTUM] = &tt_sync_block_momentum,
    [TUTTI_SYNC_ELASTIC] = &tt_sync_elastic,
    [TUTTI_SYNC_ASYNC_ELASTIC] = &tt_sync_async_elastic,
    [TUTTI_SYNC_ASGD] = &tt_sync_asgd,
};

tutti_status tt_sync_open(const tutti_sync_options *options, tt_sync_scope scope, tt_states *states,
                          tt_sync **sync) {
    *sync = NULL;
    if ((size_t)options->method >= TT_COUNT(methods))
        return TT_FAIL(TUTTI_ERR_USAGE, "%d is no method of exchange", (int)options->method);
    *sync = calloc(1, methods[options->method]->size);
    if (!*sync) return TT_NO_MEMORY();
    **sync = (tt_sync){methods[options->method], scope};
    return TT_SYNC_CALL(open, *sync, options, states);
}

void tt_sync_close(tt_sync *sync) {
    if (sync && sync->method->close) sync->method->close(sync);
    free(sync);
}
