#include "cntk/script/network/sketch.h"

enum { CALLS_SHOWN = 6 };

const char *tt_script_place_origin(tt_script_place place) {
    return place.origin || !place.caller ? place.origin : place.caller->origin;
}

static void write_calls(tt_script_place place, tt_text *text) {
    size_t n_calls = 0;
    for (const tt_caller *call = place.caller; call; call = call->outer, n_calls++) {
        if (n_calls >= CALLS_SHOWN) continue;
        tt_text_format(text, "%sin %.60s", n_calls ? "; " : " (", call->function);
        if (n_calls || place.origin) tt_text_format(text, ", called at %s", call->origin);
    }
    if (n_calls > CALLS_SHOWN) tt_text_format(text, "; and %zu more calls", n_calls - CALLS_SHOWN);
    if (n_calls) tt_text_format(text, ")");
}

tutti_status tt_script_error_at(tt_script_place place, tutti_status status) {
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_text calls = {0};
    write_calls(place, &calls);
    tt_error_set("%s%s", tt_error_message(), tt_text_string(&calls));
    tt_text_free(&calls);
    return tt_error_at(tt_script_place_origin(place), status);
}

size_t tt_dims_product(tt_dims dims, size_t first) {
    size_t product = 1;
    for (size_t i = first; i < dims.rank; i++)
        product = tt_min(product * dims.sizes[i], UINT32_MAX);
    return product;
}

tutti_setting tt_dims_setting(tt_dims dims) {
    tutti_setting shape = {"shape", dims.rank};
    for (size_t i = 0; i < dims.rank; i++)
        shape.values[i] = (double)dims.sizes[dims.rank - 1 - i];
    return shape;
}
