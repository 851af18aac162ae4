/* The kinds of value that an option can take. */
#ifndef TUTTI_CLI_LINE_VALUES_H
#define TUTTI_CLI_LINE_VALUES_H

#include <stdbool.h>

typedef struct value_type {
    const char *wanted; /* completes "--option needs ..." */
    bool (*read)(const char *text, void *value);
} value_type;

extern const value_type a_count;         /* an int from 1 to 4096 */
extern const value_type a_count_or_zero; /* an int from 0 to 4096 */
extern const value_type a_large_count;   /* a uint64_t */
extern const value_type a_number;        /* a finite double */
extern const value_type a_duration;      /* a double, in seconds */
extern const value_type a_link_rate;     /* a double, in bits a second */
extern const value_type a_latency;       /* a double, in seconds */
extern const value_type a_name;          /* a const char *, not empty */
extern const value_type a_path;          /* the same, and the shell completes it as a file */

#endif
