#include "base/error.h"

const char *tutti_last_error(void) {
    return tt_error_message();
}

tutti_status tutti_fail(tutti_status status, const char *message) {
    return TT_FAIL(status, "%s", message ? message : "the caller has failed");
}

const char *tutti_version(void) {
    return TUTTI_VERSION;
}
