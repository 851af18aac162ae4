/* What a header promises. libsndfile reads whatever is there and says nothing, so a file that was
 * cut short would pass for a shorter recording. */
#ifndef TUTTI_DATA_AUDIO_CONTAINER_H
#define TUTTI_DATA_AUDIO_CONTAINER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is 0 where the header does not say. */
typedef struct tt_promise {
    uint64_t n_bytes;   /* from the start of the file to the end of its samples */
    uint64_t n_samples; /* in each channel */
    uint64_t blank_at;  /* where a WAV's length is 0 because its writer could not seek back */
    bool is_shortened;  /* SPHERE, compressed with shorten */
} tt_promise;

/* Gives zeros for what lies beyond the file. */
typedef void tt_peek(void *file, uint64_t offset, void *bytes, size_t size);

tt_promise tt_read_promise(tt_peek *peek, void *file);

#endif
