#include "data/audio/sound.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/audio/container.h"

enum { BUFFER_BYTES = 16 * 1024, BLOCK_SAMPLES = 4096 };

#define FULL_SCALE 32768.0F
/* Floats may exceed full scale, but the power of anything louder than this could overflow. */
#define LOUDEST (65536 * FULL_SCALE)

struct tt_sound {
    const char *name;
    SNDFILE *decoder;
    SF_INFO info;
    tt_promise promise;
    uint64_t next_sample;

    /* The decoder reads through this, since it takes a header a few bytes at a time. */
    int descriptor, read_error;
    int64_t origin, size, position; /* the last two count from the origin */
    int64_t buffer_start, buffer_end;
    char buffer[BUFFER_BYTES];
};

static int64_t fetch(tt_sound *s, int64_t position, char *bytes, int64_t size) {
    ssize_t n_read = TEMP_FAILURE_RETRY(pread(s->descriptor, bytes, size, s->origin + position));
    if (n_read < 0) s->read_error = errno;
    return n_read < 0 ? 0 : n_read;
}

/* Gives a part of what is asked for, and 0 at the end. */
static int64_t read_some(tt_sound *s, int64_t position, char *bytes, int64_t size) {
    if (position >= s->size) return 0;
    if (position < s->buffer_start || position >= s->buffer_end) {
        s->buffer_start = position;
        s->buffer_end = position + fetch(s, position, s->buffer, BUFFER_BYTES);
    }
    if (size > s->buffer_end - position) size = s->buffer_end - position;
    memcpy(bytes, s->buffer + (position - s->buffer_start), size);
    return size;
}

static int64_t read_at(tt_sound *s, int64_t position, char *bytes, int64_t size) {
    int64_t done = 0;
    for (int64_t n; done < size && (n = read_some(s, position + done, bytes + done, size - done));)
        done += n;
    return done;
}

static void peek(void *sound, uint64_t offset, void *bytes, size_t size) {
    read_at(sound, (int64_t)offset, memset(bytes, 0, size), (int64_t)size);
}

/* A blank length reads as the largest, which the decoder cuts down to what is there. */
static sf_count_t on_read(void *bytes, sf_count_t size, void *sound) {
    tt_sound *s = sound;
    int64_t n_read = read_at(s, s->position, bytes, size);
    int64_t blank = (int64_t)s->promise.blank_at - s->position;
    for (int64_t i = blank; s->promise.blank_at && i < blank + 4; i++)
        if (i >= 0 && i < n_read) ((unsigned char *)bytes)[i] = UINT8_MAX;
    s->position += n_read;
    return n_read;
}

static sf_count_t on_seek(sf_count_t offset, int whence, void *sound) {
    tt_sound *s = sound;
    int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? s->position : s->size, target = 0;
    if (__builtin_add_overflow(base, offset, &target) || target < 0) return -1;
    return s->position = target;
}

static sf_count_t on_tell(void *sound) {
    return ((tt_sound *)sound)->position;
}

static sf_count_t on_length(void *sound) {
    return ((tt_sound *)sound)->size;
}

static tutti_status check_reading(const tt_sound *s) {
    if (!s->read_error) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", s->name, strerror(s->read_error));
}

static tutti_status start_decoder(tt_sound *s) {
    SF_VIRTUAL_IO io = {on_length, on_seek, on_read, NULL, on_tell};
    if (s->decoder) sf_close(s->decoder);
    s->position = 0;
    s->next_sample = 0;
    s->info = (SF_INFO){0};
    s->decoder = sf_open_virtual(&io, SFM_READ, &s->info, s);
    if (s->decoder) return TUTTI_OK;
    TT_TRY(check_reading(s));
    if (s->promise.is_shortened)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                       "%s is SPHERE compressed with shorten; convert it with `sph2pipe -f wav`",
                       s->name);
    return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s as audio: %s", s->name,
                   s->size > 0 ? sf_strerror(NULL) : "it is empty");
}

static tutti_status open_file(tt_sound *s, const char *path, uint64_t offset) {
    struct stat info;
    s->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (s->descriptor < 0 || fstat(s->descriptor, &info) != 0)
        return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", s->name, strerror(errno));
    if (!S_ISREG(info.st_mode)) return TT_FAIL(TUTTI_ERR_DATA, "%s is not a file", s->name);
    s->origin = offset < (uint64_t)info.st_size ? (int64_t)offset : info.st_size;
    s->size = info.st_size - s->origin;
    s->promise = tt_read_promise(peek, s);
    return start_decoder(s);
}

tutti_status tt_sound_open(const char *path, uint64_t offset, const char *name, tt_sound **sound) {
    tt_sound *s = *sound = calloc(1, sizeof *s);
    if (!s) return TT_NO_MEMORY();
    s->name = name;
    tutti_status status = open_file(s, path, offset);
    if (status == TUTTI_OK) return TUTTI_OK;
    tt_sound_close(s);
    *sound = NULL;
    return status;
}

void tt_sound_close(tt_sound *s) {
    if (!s) return;
    if (s->decoder) sf_close(s->decoder);
    if (s->descriptor >= 0) close(s->descriptor);
    free(s);
}

int tt_sound_rate(const tt_sound *sound) {
    return sound->info.samplerate;
}

int tt_sound_channels(const tt_sound *sound) {
    return sound->info.channels;
}

/* Up to `most` samples of each channel, as far as they fit a block. */
static size_t decode(tt_sound *s, float block[BLOCK_SAMPLES], uint64_t most) {
    size_t count = tt_min(most, BLOCK_SAMPLES / s->info.channels);
    sf_count_t n_read = sf_readf_float(s->decoder, block, (sf_count_t)count);
    if (n_read <= 0) return 0;
    s->next_sample += n_read;
    return n_read;
}

static int container_of(const tt_sound *s) {
    return s->info.format & SF_FORMAT_TYPEMASK;
}

/* Stops at the end of the audio. Codecs that cannot seek, or not exactly, decode their way there.
 */
static tutti_status go_to(tt_sound *s, uint64_t sample) {
    if (sample == s->next_sample) return TUTTI_OK;
    bool seeks = s->info.seekable && container_of(s) != SF_FORMAT_MPEG && sample < SF_COUNT_MAX;
    if (seeks && sf_seek(s->decoder, (sf_count_t)sample, SEEK_SET) == (sf_count_t)sample) {
        s->next_sample = sample;
        return TUTTI_OK;
    }
    if (seeks || sample < s->next_sample) TT_TRY(start_decoder(s));
    float block[BLOCK_SAMPLES];
    while (s->next_sample < sample && decode(s, block, sample - s->next_sample))
        continue;
    return TUTTI_OK;
}

/* The length of an MP3 is an estimate, and a FLAC that was written to a pipe has none. */
static uint64_t stated_length(const tt_sound *s) {
    bool is_known = s->info.frames < SF_COUNT_MAX && container_of(s) != SF_FORMAT_MPEG;
    return is_known ? (uint64_t)s->info.frames : UINT64_MAX;
}

/* The header is believed only if its last sample can be decoded. */
static tutti_status count_samples(tt_sound *s, uint64_t *n_samples) {
    float block[BLOCK_SAMPLES];
    uint64_t stated = stated_length(s);
    *n_samples = 0;
    if (stated == 0) return TUTTI_OK;
    TT_TRY(go_to(s, stated - 1));
    if (s->next_sample == stated - 1 && !decode(s, block, 1)) {
        TT_TRY(start_decoder(s));
        TT_TRY(go_to(s, UINT64_MAX));
    }
    *n_samples = s->next_sample;
    return check_reading(s);
}

tutti_status tt_sound_measure(tt_sound *s, bool allow_truncated, uint64_t *n_samples) {
    TT_TRY(count_samples(s, n_samples));
    uint64_t stated = stated_length(s) == UINT64_MAX ? 0 : stated_length(s);
    uint64_t promised = s->promise.n_samples ? s->promise.n_samples : stated;
    if (promised && *n_samples > promised) *n_samples = promised; /* another file follows */
    bool lacks_bytes = s->promise.n_bytes > (uint64_t)s->size;
    if (allow_truncated || (!lacks_bytes && *n_samples >= promised)) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s is truncated: it has %" PRIu64 " %s, but its header promises %" PRIu64
                   "; copy it again, or set allow-truncated to use what is there",
                   s->name, lacks_bytes ? (uint64_t)s->size : *n_samples,
                   lacks_bytes ? "bytes" : "samples", lacks_bytes ? s->promise.n_bytes : promised);
}

/* Returns whether all are within range. */
static bool rescale(const float *from, size_t stride, size_t count, float *to) {
    int n_bad = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i * stride] * FULL_SCALE;
        n_bad += !(fabsf(to[i]) <= LOUDEST);
    }
    return n_bad == 0;
}

tutti_status tt_sound_read(tt_sound *s, uint64_t first, size_t count, int channel,
                           tt_samples *samples) {
    size_t n_channels = s->info.channels, width = channel == TT_ALL_CHANNELS ? n_channels : 1;
    TT_TRY(TT_RESERVE(samples, count * width + 1));
    TT_TRY(go_to(s, first));
    float block[BLOCK_SAMPLES];
    for (samples->count = 0; samples->count < count * width;) {
        bool is_there = s->next_sample >= first && channel < s->info.channels;
        size_t n = is_there ? decode(s, block, first + count - s->next_sample) * width : 0;
        TT_TRY(check_reading(s));
        if (n == 0)
            return TT_FAIL(TUTTI_ERR_DATA,
                           "%s is damaged, or has changed: it ends at sample %" PRIu64, s->name,
                           s->next_sample);
        if (!rescale(block + (width == 1 && channel > 0 ? channel : 0), n_channels / width, n,
                     samples->items + samples->count))
            return TT_FAIL(TUTTI_ERR_DATA,
                           "%s is damaged: before sample %" PRIu64
                           " it holds one that is not a number, or far beyond full scale",
                           s->name, s->next_sample);
        samples->count += n;
    }
    return TUTTI_OK;
}
