#include "sync/sync.h"

#include <stdlib.h>

extern const tt_sync_method tt_sync_gradients;

static const tt_sync_method *const methods[] = {
    [TUTTI_SYNC_GRADIENTS] = &tt_sync_gradients,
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
