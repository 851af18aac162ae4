#include "report/record/tfrecord.h"

#include <endian.h>

enum { LONGEST_RECORD = 1 << 20 };

/* CRC-32C, rotated and offset as the format asks. zlib has only the other polynomial, and records
 * are too few for a table to pay. */
static uint32_t checksum(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78U : 0);
    }
    crc = ~crc;
    return htole32((crc >> 15 | crc << 17) + 0xA282EAD8U);
}

static void write_checked(FILE *stream, const void *bytes, size_t size) {
    uint32_t sum = checksum(bytes, size);
    if (fwrite(bytes, 1, size, stream) == size) fwrite(&sum, sizeof sum, 1, stream);
}

void tt_tfrecord_write(FILE *stream, const void *bytes, size_t size) {
    uint64_t length = htole64(size);
    write_checked(stream, &length, sizeof length);
    write_checked(stream, bytes, size);
}

static bool read_checked(FILE *stream, void *bytes, size_t size) {
    uint32_t sum = 0;
    return fread(bytes, 1, size, stream) == size && fread(&sum, sizeof sum, 1, stream) == 1 &&
           sum == checksum(bytes, size);
}

bool tt_tfrecord_read(FILE *stream, tt_buffer *record) {
    uint64_t length = 0;
    if (!read_checked(stream, &length, sizeof length)) return false;
    length = le64toh(length);
    if (length > LONGEST_RECORD || TT_RESERVE(record, length + 1) != TUTTI_OK) return false;
    record->count = length;
    return read_checked(stream, record->items, length);
}
