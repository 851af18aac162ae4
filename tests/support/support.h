/* What the C tests share: cmocka, assertions on a status, and scratch files. */
#ifndef TUTTI_TESTS_SUPPORT_H
#define TUTTI_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != TUTTI_OK) fail_msg("%s: %s", #call, tt_error_message());                     \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) fail_msg("\"%s\" is not in \"%s\"", part, text);                  \
    } while (0)

/* The call fails with this status, and its message holds `part`. */
#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(tt_error_message(), part);                                                 \
    } while (0)

#define assert_close(found, expected, tolerance)                                                   \
    do {                                                                                           \
        double found_ = (found), expected_ = (expected);                                           \
        if (!(fabs(found_ - expected_) <= (tolerance)))                                            \
            fail_msg("%s is %.10g, not %.10g", #found, found_, expected_);                         \
    } while (0)

/* These return paths that stay valid until the process ends, when the scratch folder is removed. */
const char *scratch_path(const char *name);
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);
/* A file of the repository. */
const char *source_path(const char *name);
/* A file under ../shared. Skips the test, with a message, where it is absent. */
const char *shared_path(const char *name);

#endif
