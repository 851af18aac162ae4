#include "base/error.h"

const char *tutti_last_error(void) {
    return tt_error_message();
}

const char *tutti_version(void) {
    return TUTTI_VERSION;
}
