/* How calls fail. The library returns a status; it never exits, and prints only through reporters.
 *
 * In every options struct, zero or NULL selects the default, so name only the fields you need.
 * Calls copy what they keep of their options. Every `destroy` and `close` accepts NULL. */
#ifndef TUTTI_STATUS_H
#define TUTTI_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API __attribute__((visibility("default")))
#endif
#define TUTTI_MUST_USE __attribute__((warn_unused_result))

typedef enum tutti_status {
    TUTTI_OK = 0,
    TUTTI_ERR_USAGE,       /* a bad argument, setting or config */
    TUTTI_ERR_UNSUPPORTED, /* a feature that tutti does not have */
    TUTTI_ERR_DATA,        /* an input file is missing, damaged or inconsistent */
    TUTTI_ERR_SYSTEM,      /* the system refused: a failed write, no thread */
    TUTTI_ERR_MEMORY,
    TUTTI_ERR_WORKERS,  /* a worker is lost, or the workers disagree */
    TUTTI_ERR_DIVERGED, /* the loss or an update is no longer finite */
    TUTTI_STOPPED       /* no failure: the call gave way to tutti_job_request_stop */
} tutti_status;

/* Why this thread's last call failed. Valid until its next call. */
TUTTI_API const char *tutti_last_error(void);

/* Makes `message` this thread's last error, and returns `status`. With it a failure of the caller's
 * own reaches the other workers: tutti_job_close(job, tutti_fail(TUTTI_ERR_DATA, "no lexicon")). */
TUTTI_API tutti_status tutti_fail(tutti_status status, const char *message);

/* The library's version, such as "0.1.0". */
TUTTI_API const char *tutti_version(void);

#endif
