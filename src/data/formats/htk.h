/* HTK feature files: a 12-byte header, then frames of floats or of compressed 16-bit integers. */
#ifndef TUTTI_DATA_FORMATS_HTK_H
#define TUTTI_DATA_FORMATS_HTK_H

#include "data/inspect.h"
#include "data/source.h"

typedef struct tt_htk_file {
    const char *path; /* borrowed */
    uint32_t n_frames, period;
    uint16_t dim, kind; /* the kind lacks the flags for compression and checksum */
    bool is_big_endian, is_compressed, has_checksum;
    uint8_t header_bytes;
} tt_htk_file;

/* Reads the header, and checks it against the size of the file. */
TT_MUST_USE tutti_status tt_htk_describe(const char *path, tt_htk_file *file);
/* Whether the file starts like an HTK file, whole or not. */
bool tt_htk_recognise(const char *path);

/* Appends `n_frames` frames, from frame `first` on. Reading a whole file verifies its checksum. */
TT_MUST_USE tutti_status tt_htk_read(const tt_htk_file *file, uint64_t first, size_t n_frames,
                                     tt_frames *frames, tt_notifier notifier);
/* Fails on a value that is not finite. The utterance starts at frame `first` of the file. */
TT_MUST_USE tutti_status tt_htk_check_finite(const tt_htk_file *file, const char *key,
                                             uint64_t first, size_t n_frames, const tt_cell *cells);

/* Fails if the header of `path` could not describe so much. */
TT_MUST_USE tutti_status tt_htk_check_size(const char *path, size_t n_frames, size_t dim);
/* Big-endian floats of kind USER, 10 ms apart. */
TT_MUST_USE tutti_status tt_htk_write(const char *path, const float *values, size_t n_frames,
                                      size_t dim);

/* Visits some frames of a file as one record. */
TT_MUST_USE tutti_status tt_htk_visit(const tt_htk_file *file, const char *key, uint64_t first,
                                      size_t n_frames, const tt_visitor *visitor);
TT_MUST_USE tutti_status tt_htk_walk(const char *path, const tt_visitor *visitor);

#endif
