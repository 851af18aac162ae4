/* TensorBoard's framing: a length, its checksum, the bytes, and theirs. */
#ifndef TUTTI_REPORT_RECORD_TFRECORD_H
#define TUTTI_REPORT_RECORD_TFRECORD_H

#include <stdio.h>

#include "base/array.h"

/* Failures are left in the stream's error flag. */
void tt_tfrecord_write(FILE *stream, const void *bytes, size_t size);
/* False at the end, and at a record that is cut short or damaged. */
bool tt_tfrecord_read(FILE *stream, tt_buffer *record);

#endif
