#include "data/formats/htk.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { HEADER_BYTES = 12, GUID_BYTES = 16, CHECKSUM_BYTES = 2, CHECKSUM_MODULUS = 36897 };
enum { WAVEFORM = 0, IREFC = 5, USER = 9, DISCRETE = 10, CNTK_USER = 12, BASE_KIND = 0x3F };
enum { COMPRESSED = 0x400, CHECKSUMMED = 0x1000, QUANTISED = 0x4000 };
/* A compressed file starts with two rows of floats, which its header counts as four frames. */
enum { SCALE_FRAMES = 4 };
enum { TEN_MILLISECONDS = 100000 };

typedef struct header {
    uint32_t n_frames, period;
    uint16_t frame_bytes, kind;
    bool is_big_endian;
} header;

static uint32_t get32(const void *bytes, bool is_big_endian) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return is_big_endian ? be32toh(word) : le32toh(word);
}

static uint16_t get16(const void *bytes, bool is_big_endian) {
    uint16_t word;
    memcpy(&word, bytes, sizeof word);
    return is_big_endian ? be16toh(word) : le16toh(word);
}

static header decode_header(const unsigned char *bytes, bool big) {
    return (header){get32(bytes, big), get32(bytes + 4, big), get16(bytes + 8, big),
                    get16(bytes + 10, big), big};
}

static size_t header_bytes(const header *h) {
    return HEADER_BYTES + (h->kind == CNTK_USER ? GUID_BYTES : 0);
}

static uint64_t expected_size(const header *h) {
    return header_bytes(h) + (uint64_t)h->n_frames * h->frame_bytes +
           (h->kind & CHECKSUMMED ? CHECKSUM_BYTES : 0);
}

static bool is_plausible(const header *h) {
    return (h->kind & BASE_KIND) <= CNTK_USER && h->n_frames <= INT32_MAX && h->frame_bytes > 0 &&
           h->frame_bytes % 2 == 0;
}

/* Nothing marks the byte order. Take the one that explains the file's size; failing that, the one
 * with a known kind, then the shorter period, then the fewer frames. */
static header choose_byte_order(const unsigned char *bytes, uint64_t size) {
    header big = decode_header(bytes, true), little = decode_header(bytes, false);
    bool big_fits = expected_size(&big) == size, little_fits = expected_size(&little) == size;
    if (big_fits != little_fits) return big_fits ? big : little;
    if (is_plausible(&big) != is_plausible(&little)) return is_plausible(&big) ? big : little;
    if (big.period != little.period) return big.period < little.period ? big : little;
    return big.n_frames <= little.n_frames ? big : little;
}

static tutti_status open_file(const char *path, int *descriptor) {
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor >= 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", path, strerror(errno));
}

static tutti_status read_at(int descriptor, const char *path, uint64_t offset, void *bytes,
                            size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t n = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (n < 0 && errno == EINTR) continue;
        if (n < 0) return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", path, strerror(errno));
        if (n == 0)
            return TT_FAIL(TUTTI_ERR_DATA, "%s is truncated: it ends before byte %" PRIu64, path,
                           offset + size);
        done += (size_t)n;
    }
    return TUTTI_OK;
}

static tutti_status read_header(const char *path, header *h, uint64_t *size) {
    int descriptor = -1;
    TT_TRY(open_file(path, &descriptor));
    struct stat info;
    *size = fstat(descriptor, &info) == 0 ? (uint64_t)info.st_size : 0;
    unsigned char bytes[HEADER_BYTES];
    tutti_status status = read_at(descriptor, path, 0, bytes, sizeof bytes);
    close(descriptor);
    if (status == TUTTI_OK) *h = choose_byte_order(bytes, *size);
    return status;
}

bool tt_htk_recognise(const char *path) {
    header h;
    uint64_t size = 0;
    return read_header(path, &h, &size) == TUTTI_OK && is_plausible(&h) &&
           (expected_size(&h) == size || h.period == TEN_MILLISECONDS);
}

static tutti_status check_size(const char *path, const header *h, uint64_t size) {
    uint64_t expected = expected_size(h);
    if (size == expected) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s is %s: its HTK header announces %" PRIu32 " frames of %d bytes, which take "
                   "%" PRIu64 " bytes, but it has %" PRIu64,
                   path, size < expected ? "truncated" : "too long", h->n_frames, h->frame_bytes,
                   expected, size);
}

static tutti_status check_header(const char *path, const header *h, uint64_t size) {
    if (!is_plausible(h))
        return TT_FAIL(TUTTI_ERR_DATA, "%s is not an HTK feature file in either byte order", path);
    TT_TRY(check_size(path, h, size));
    int base = h->kind & BASE_KIND;
    if (base == WAVEFORM || base == IREFC || base == DISCRETE || h->kind & QUANTISED)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                       "%s is of HTK kind 0x%X, which holds integers (WAVEFORM, IREFC, DISCRETE or "
                       "_V); convert it to a kind such as FBANK, MFCC or USER",
                       path, h->kind);
    if (h->kind & COMPRESSED ? h->n_frames < SCALE_FRAMES : h->frame_bytes % sizeof(float) != 0)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s has a damaged HTK header: %" PRIu32 " frames of %d bytes", path,
                       h->n_frames, h->frame_bytes);
    return TUTTI_OK;
}

tutti_status tt_htk_describe(const char *path, tt_htk_file *file) {
    header h;
    uint64_t size = 0;
    TT_TRY(read_header(path, &h, &size));
    TT_TRY(check_header(path, &h, size));
    bool is_compressed = h.kind & COMPRESSED;
    *file = (tt_htk_file){.path = path,
                          .n_frames = h.n_frames - (is_compressed ? SCALE_FRAMES : 0),
                          .period = h.period,
                          .dim = h.frame_bytes / (is_compressed ? sizeof(int16_t) : sizeof(float)),
                          .kind = h.kind & ~(COMPRESSED | CHECKSUMMED),
                          .is_big_endian = h.is_big_endian,
                          .is_compressed = is_compressed,
                          .has_checksum = h.kind & CHECKSUMMED,
                          .header_bytes = (uint8_t)header_bytes(&h)};
    return TUTTI_OK;
}

/* Some frames as the file stores them. */
typedef struct stored {
    tt_cell *scales; /* if compressed: a row A and a row B */
    size_t scale_bytes;
    void *frames;
    size_t frame_bytes;
} stored;

static uint32_t add_to_checksum(uint32_t sum, const void *bytes, size_t size, bool is_big_endian) {
    for (size_t i = 0; i < size; i += 2)
        sum = (sum << 16 | get16((const char *)bytes + i, is_big_endian)) % CHECKSUM_MODULUS;
    return sum;
}

/* A mismatch only warns, because other toolkits set the flag without computing HTK's sum. */
static tutti_status verify_checksum(int descriptor, const tt_htk_file *file, const stored *data,
                                    tt_notifier notifier) {
    unsigned char bytes[CHECKSUM_BYTES];
    TT_TRY(read_at(descriptor, file->path,
                   file->header_bytes + data->scale_bytes + data->frame_bytes, bytes,
                   sizeof bytes));
    uint32_t sum = add_to_checksum(0, data->scales, data->scale_bytes, file->is_big_endian);
    sum = add_to_checksum(sum, data->frames, data->frame_bytes, file->is_big_endian);
    if (sum != get16(bytes, file->is_big_endian))
        tt_warn(notifier, "%s does not match its checksum, and may be damaged", file->path);
    return TUTTI_OK;
}

static tutti_status read_stored(const tt_htk_file *file, uint64_t first, size_t n_frames,
                                const stored *data, tt_notifier notifier) {
    int descriptor = -1;
    TT_TRY(open_file(file->path, &descriptor));
    uint64_t start = file->header_bytes + data->scale_bytes + data->frame_bytes / n_frames * first;
    tutti_status status =
        read_at(descriptor, file->path, file->header_bytes, data->scales, data->scale_bytes);
    if (status == TUTTI_OK)
        status = read_at(descriptor, file->path, start, data->frames, data->frame_bytes);
    if (status == TUTTI_OK && file->has_checksum && n_frames == file->n_frames)
        status = verify_checksum(descriptor, file, data, notifier);
    close(descriptor);
    return status;
}

/* In vectors of halves, since the baseline of x86-64 has no instruction that shuffles bytes. */
static void to_host_order(tt_cell *cells, size_t n, bool is_big_endian) {
    typedef uint32_t words __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint16_t halves __attribute__((vector_size(16)));
    if (is_big_endian == (BYTE_ORDER == BIG_ENDIAN)) return;
    size_t i = 0;
    for (; i + 4 <= n; i += 4) {
        words *four = (words *)&cells[i];
        halves swapped = (halves)(*four << 16 | *four >> 16);
        *four = (words)(swapped << 8 | swapped >> 8);
    }
    for (; i < n; i++)
        cells[i].index = get32(&cells[i], is_big_endian);
}

/* value = (stored + B) / A. It goes backwards, because it widens the values in place. */
static void decompress(const tt_htk_file *file, const stored *data, size_t n_frames) {
    size_t dim = file->dim;
    to_host_order(data->scales, 2 * dim, file->is_big_endian);
    const tt_cell *a = data->scales, *b = a + dim;
    tt_cell *cells = data->frames;
    for (size_t i = n_frames * dim; i > 0;)
        for (size_t j = dim; j-- > 0;) {
            i--;
            int16_t packed = (int16_t)get16((char *)cells + 2 * i, file->is_big_endian);
            cells[i].value = ((float)packed + b[j].value) / a[j].value;
        }
}

tutti_status tt_htk_read(const tt_htk_file *file, uint64_t first, size_t n_frames,
                         tt_frames *frames, tt_notifier notifier) {
    if (n_frames == 0) return TUTTI_OK;
    size_t n_values = n_frames * file->dim;
    TT_TRY(TT_RESERVE(&frames->cells, frames->cells.count + n_values));
    stored data = {.frames = frames->cells.items + frames->cells.count,
                   .frame_bytes =
                       n_values * (file->is_compressed ? sizeof(int16_t) : sizeof(float))};
    if (file->is_compressed) {
        data.scale_bytes = 2 * sizeof(float) * file->dim;
        data.scales = malloc(data.scale_bytes);
        if (!data.scales) return TT_NO_MEMORY();
    }
    tutti_status status = read_stored(file, first, n_frames, &data, notifier);
    if (status == TUTTI_OK) {
        if (data.scales)
            decompress(file, &data, n_frames);
        else
            to_host_order(data.frames, n_values, file->is_big_endian);
        frames->cells.count += n_values;
    }
    free(data.scales);
    return status;
}

tutti_status tt_htk_check_finite(const tt_htk_file *file, const char *key, uint64_t first,
                                 size_t n_frames, const tt_cell *cells) {
    if (tt_cells_are_finite(cells, n_frames * file->dim)) return TUTTI_OK;
    for (size_t i = 0; i < n_frames * file->dim; i++)
        if (!isfinite(cells[i].value))
            return TT_FAIL(TUTTI_ERR_DATA,
                           "%s: utterance '%s' holds %s in frame %zu (frame %" PRIu64
                           " of the file), value %zu, all counted from 0",
                           file->path, key, isnan(cells[i].value) ? "NaN" : "an infinity",
                           i / file->dim, first + i / file->dim, i % file->dim);
    return TUTTI_OK;
}

tutti_status tt_htk_check_size(const char *path, size_t n_frames, size_t dim) {
    if (dim <= UINT16_MAX / sizeof(float) && n_frames <= INT32_MAX) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                   "cannot write %s: its frames of %zu values do not fit an HTK file, which holds "
                   "under 2^31 frames of at most 16383; write text instead",
                   path, dim);
}

tutti_status tt_htk_write(const char *path, const float *values, size_t n_frames, size_t dim) {
    TT_TRY(tt_htk_check_size(path, n_frames, dim));
    tt_output output;
    TT_TRY(tt_output_open(&output, path));
    uint32_t words[1024] = {htobe32((uint32_t)n_frames), htobe32(TEN_MILLISECONDS),
                            htobe32((uint32_t)(dim * sizeof(float)) << 16 | USER)};
    tt_output_write(&output, words, HEADER_BYTES);
    for (size_t done = 0; done < n_frames * dim; done += TT_COUNT(words)) {
        size_t n = tt_min(TT_COUNT(words), n_frames * dim - done);
        for (size_t i = 0; i < n; i++)
            words[i] = get32(&values[done + i], true);
        tt_output_write(&output, words, n * sizeof(float));
    }
    return tt_output_finish(&output, TUTTI_OK);
}

tutti_status tt_htk_visit(const tt_htk_file *file, const char *key, uint64_t first, size_t n_frames,
                          const tt_visitor *visitor) {
    tt_frames frames = {0};
    tutti_status status = tt_htk_read(file, first, n_frames, &frames, visitor->notifier);
    const tt_cell *cells = frames.cells.items;
    if (status == TUTTI_OK) status = tt_htk_check_finite(file, key, first, n_frames, cells);
    tt_record record = {
        .key = key, .n_frames = n_frames, .dim = file->dim, .floats = (const float *)cells};
    if (status == TUTTI_OK) status = visitor->visit(&record, visitor->user);
    tt_frames_free(&frames);
    return status;
}

tutti_status tt_htk_walk(const char *path, const tt_visitor *visitor) {
    tt_htk_file file;
    TT_TRY(tt_htk_describe(path, &file));
    const char *name = tt_base_name(path);
    char *key = strndup(name, tt_key_length(name));
    if (!key) return TT_NO_MEMORY();
    tutti_status status = tt_htk_visit(&file, key, 0, file.n_frames, visitor);
    free(key);
    return status;
}
