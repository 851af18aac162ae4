/* The argument checks that the public functions share. */
#ifndef TUTTI_API_CHECK_H
#define TUTTI_API_CHECK_H

#include "base/error.h"

#define TT_REQUIRE(condition)                                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return TT_FAIL(TUTTI_ERR_USAGE, "%s: bad argument; it needs %s", __func__,             \
                           #condition);                                                            \
    } while (0)

#endif
