/* Writes the demo's corpus: `make_corpus FOLDER`.
 *
 * It is shaped like speech. A phone is three formants that glide through three states; each speaker
 * has a vocal tract and a loudness of their own; a frame is the noisy log spectrum of the formants,
 * which follow their targets with a lag. The features are HTK files, and the labels MLFs. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"

enum { BANDS = 24, FORMANTS = 3, PHONES = 12, STATES_PER_PHONE = 3, PHONES_PER_UTTERANCE = 16 };
enum { HTK_PERIOD = 100000 /* 10 ms */, HTK_FBANK = 7 };
enum { KEY_TARGETS = 1, KEY_UTTERANCES };

typedef struct speaker {
    uint64_t key, draws;
    double tract, loudness;
    double formants[FORMANTS]; /* where they are now, in bands */
} speaker;

/* One of train, dev and test: all its frames in one archive, and the two lists. */
typedef struct part {
    const char *name;
    tt_output archive, scp, mlf;
    uint32_t n_frames;
} part;

static double uniform(speaker *voice) {
    return tt_random_unit(voice->key, voice->draws++);
}

static double normal(speaker *voice) {
    return tt_random_normal(voice->key, voice->draws++);
}

static double target_of(int phone, int state, int formant) {
    uint64_t key = tt_random(KEY_TARGETS, (uint64_t)phone * FORMANTS + (uint64_t)formant);
    double centre = 1.5 + 7 * (formant + tt_random_unit(key, 0));
    double glide = 3 * (tt_random_unit(key, 1) - 0.5);
    return centre + glide * (state - 1);
}

static void put_big_endian(tt_output *output, uint32_t value) {
    unsigned char bytes[] = {value >> 24, value >> 16, value >> 8, value};
    tt_output_write(output, bytes, sizeof bytes);
}

static void put_header(part *set) {
    put_big_endian(&set->archive, set->n_frames);
    put_big_endian(&set->archive, HTK_PERIOD);
    put_big_endian(&set->archive, (uint32_t)(BANDS * sizeof(float)) << 16 | HTK_FBANK);
}

static void speak_frame(part *set, speaker *voice, int phone, int state) {
    for (int f = 0; f < FORMANTS; f++)
        voice->formants[f] +=
            0.6 * (voice->tract * target_of(phone, state, f) - voice->formants[f]);
    for (int band = 0; band < BANDS; band++) {
        double energy = 0.02;
        for (int f = 0; f < FORMANTS; f++)
            energy += exp(-pow(band - voice->formants[f], 2) / 3) / (f + 1);
        float value = (float)(voice->loudness + log(energy) + 0.6 * normal(voice));
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        put_big_endian(&set->archive, bits);
    }
    set->n_frames++;
}

static void speak_phone(part *set, speaker *voice, uint32_t first_frame) {
    int phone = (int)(PHONES * uniform(voice));
    for (int state = 0; state < STATES_PER_PHONE; state++) {
        long begin = set->n_frames - first_frame, length = 2 + (long)(5 * uniform(voice));
        for (long i = 0; i < length; i++)
            speak_frame(set, voice, phone, state);
        fprintf(set->mlf.stream, "%ld %ld p%d_s%d\n", begin * HTK_PERIOD,
                (begin + length) * HTK_PERIOD, phone, state);
    }
}

static void speak_utterance(part *set, int number) {
    speaker voice = {.key = tt_random(KEY_UTTERANCES, (uint64_t)number), .formants = {5, 12, 19}};
    voice.tract = 0.97 + 0.06 * uniform(&voice);
    voice.loudness = 10 + 0.5 * normal(&voice);
    uint32_t first_frame = set->n_frames;
    fprintf(set->mlf.stream, "\"utt%04d.lab\"\n", number);
    for (int i = 0; i < PHONES_PER_UTTERANCE; i++)
        speak_phone(set, &voice, first_frame);
    fprintf(set->mlf.stream, ".\n");
    fprintf(set->scp.stream, "utt%04d.fbk=.../%s.fbk[%u,%u]\n", number, set->name, first_frame,
            set->n_frames - 1);
}

static tutti_status open_in(tt_output *output, const char *folder, const char *name,
                            const char *extension) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s.%s", folder, name, extension) >= (int)sizeof path)
        return TT_FAIL(TUTTI_ERR_USAGE, "the folder's path is too long");
    return tt_output_open(output, path);
}

static tutti_status write_part(const char *folder, const char *name, int first, int end) {
    part set = {.name = name};
    tutti_status status = open_in(&set.archive, folder, name, "fbk");
    if (status == TUTTI_OK) status = open_in(&set.scp, folder, name, "scp");
    if (status == TUTTI_OK) status = open_in(&set.mlf, folder, name, "mlf");
    if (status == TUTTI_OK) {
        put_header(&set);
        fprintf(set.mlf.stream, "#!MLF!#\n");
        for (int number = first; number < end; number++)
            speak_utterance(&set, number);
        fseek(set.archive.stream, 0, SEEK_SET); /* now that the frames are counted */
        put_header(&set);
    }
    status = tt_output_finish(&set.archive, status);
    return tt_output_finish(&set.mlf, tt_output_finish(&set.scp, status));
}

static tutti_status write_corpus(const char *folder) {
    TT_TRY(write_part(folder, "train", 0, 400));
    TT_TRY(write_part(folder, "dev", 400, 440));
    TT_TRY(write_part(folder, "test", 440, 500));
    tt_output list;
    TT_TRY(open_in(&list, folder, "state", "list"));
    for (int i = 0; i < PHONES * STATES_PER_PHONE; i++)
        fprintf(list.stream, "p%d_s%d\n", i / STATES_PER_PHONE, i % STATES_PER_PHONE);
    return tt_output_finish(&list, TUTTI_OK);
}

int main(int argc, char **argv) {
    if (argc != 2 || !*argv[1] || *argv[1] == '-') {
        fprintf(stderr, "usage: make_corpus FOLDER\n");
        return 2;
    }
    if (write_corpus(argv[1]) == TUTTI_OK) return 0;
    fprintf(stderr, "make_corpus: %s\n", tt_error_message());
    return 1;
}
