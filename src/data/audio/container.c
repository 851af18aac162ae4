#include "data/audio/container.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHUNKS = 256, SPHERE_HEADER_BYTES = 1024 };

typedef struct header {
    tt_peek *peek;
    void *file;
    bool is_big_endian;
} header;

static bool has_tag(const header *h, uint64_t offset, const char *tag) {
    char found[4];
    h->peek(h->file, offset, found, sizeof found);
    return memcmp(found, tag, sizeof found) == 0;
}

static uint64_t number_at(const header *h, uint64_t offset, size_t size) {
    unsigned char bytes[sizeof(uint64_t)];
    h->peek(h->file, offset, bytes, size);
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[h->is_big_endian ? i : size - 1 - i];
    return number;
}

/* Writers to a pipe put one of the largest signed or unsigned numbers for the length. */
static bool is_placeholder(uint64_t size) {
    return (size >= 0x7F000000 && size <= 0x7F00FFFF) ||
           (size >= 0x7FFF0000 && size <= 0x80000000) || size >= 0xFFFF0000;
}

/* WAV and AIFF are series of chunks: a tag, a size, and that many bytes padded to even. */
static tt_promise from_chunks(const header *h, const char *tag) {
    uint64_t at = 12;
    for (int i = 0; !has_tag(h, at, tag); i++) {
        if (i == MOST_CHUNKS) return (tt_promise){0};
        at += 8 + (number_at(h, at + 4, 4) + 1) / 2 * 2;
    }
    uint64_t size = number_at(h, at + 4, 4), whole = number_at(h, 4, 4);
    if (size == 0 && (whole <= at || is_placeholder(whole)))
        return (tt_promise){.blank_at = at + 4};
    return (tt_promise){is_placeholder(size) ? 0 : at + 8 + size};
}

static tt_promise from_sphere(const header *h) {
    static const char field[] = "\nsample_count -i ";
    char text[SPHERE_HEADER_BYTES + 1] = "";
    h->peek(h->file, 0, text, SPHERE_HEADER_BYTES);
    const char *count = strstr(text, field);
    return (tt_promise){.n_samples = count ? strtoull(count + strlen(field), NULL, 10) : 0,
                        .is_shortened = strstr(text, "embedded-shorten")};
}

tt_promise tt_read_promise(tt_peek *peek, void *file) {
    const header little = {peek, file, false}, big = {peek, file, true};
    if (has_tag(&little, 0, "RIFF")) return from_chunks(&little, "data");
    if (has_tag(&big, 0, "RIFX")) return from_chunks(&big, "data");
    if (has_tag(&big, 0, "FORM")) return from_chunks(&big, "SSND");
    if (has_tag(&little, 0, "NIST")) return from_sphere(&little);
    if (has_tag(&little, 0, "RF64")) return (tt_promise){number_at(&little, 20, 8)};
    if (has_tag(&little, 0, "riff")) return (tt_promise){number_at(&little, 16, 8)}; /* Wave64 */
    if (!has_tag(&big, 0, ".snd") || is_placeholder(number_at(&big, 8, 4))) return (tt_promise){0};
    return (tt_promise){number_at(&big, 4, 4) + number_at(&big, 8, 4)};
}
