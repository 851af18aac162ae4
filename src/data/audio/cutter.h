/* From clips to whole samples, by the policies of the settings, and on to features. The reader and
 * `tutti features` both go through here. */
#ifndef TUTTI_DATA_AUDIO_CUTTER_H
#define TUTTI_DATA_AUDIO_CUTTER_H

#include "data/audio/clips.h"
#include "data/audio/front_end.h"
#include "data/audio/sound.h"
#include "data/io/spool.h"

/* What a clip takes of its file. */
typedef struct tt_span {
    uint64_t offset; /* of the audio, in bytes */
    uint64_t first, n_samples;
    int32_t channel;
    uint32_t n_frames; /* 0 if the clip is dropped */
} tt_span;

/* The last recording stays open, since the next clip is often in it too. Set the first fields. */
typedef struct tt_cutter {
    const tt_front_end *front_end;
    const char *list;
    tt_spooler spooler; /* without a folder, the output of a command is held in memory */
    tt_tolerance *tolerance;

    const char *location; /* as the clip has it, and a path that holds it; NULL if none is open */
    const char *path;
    uint64_t n_opened;
    tt_sound *sound;
    uint64_t offset, n_samples;
    FILE *memory;
    tt_arena arena;

    uint64_t n_clipped, n_outside, n_short;
} tt_cutter;

TT_MUST_USE tutti_status tt_cut(tt_cutter *cutter, const tt_clip *clip, tt_span *span);
/* Tells what was clipped, dropped and spooled, and closes the recording. */
void tt_cutter_finish(tt_cutter *cutter, tt_notifier notifier);

/* A span's samples. A zeroed one is ready to use. */
typedef struct tt_waveform {
    tt_samples samples, resampled;
    int rate;
} tt_waveform;

TT_MUST_USE tutti_status tt_waveform_read(tt_waveform *waveform, tt_sound *sound,
                                          const tt_span *span);
/* As tt_front_end_statics, for the waveform played so many times as fast. */
TT_MUST_USE tutti_status tt_waveform_statics(tt_waveform *waveform, const tt_front_end *front_end,
                                             double speed, float *rows, size_t n_frames);
void tt_waveform_free(tt_waveform *waveform);

#endif
