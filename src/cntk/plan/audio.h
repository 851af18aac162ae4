/* The keys of audio streams and of augmentation. */
#ifndef TUTTI_CNTK_PLAN_AUDIO_H
#define TUTTI_CNTK_PLAN_AUDIO_H

#include "cntk/language/document.h"
#include "tutti/reader.h"

tutti_stream_options tt_cntk_audio_stream(tt_block *block, tutti_path list);
/* A reader that is not for training takes these keys too, and they do nothing there. */
tutti_mask_options tt_cntk_plan_masks(tt_block *stream, bool for_training);
void tt_cntk_plan_speeds(tt_block *reader, bool for_training, tutti_reader_options *options);

#endif
