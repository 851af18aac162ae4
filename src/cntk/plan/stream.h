/* The blocks inside a reader, one for each input of the network. */
#ifndef TUTTI_CNTK_PLAN_STREAM_H
#define TUTTI_CNTK_PLAN_STREAM_H

#include "cntk/language/document.h"
#include "tutti/reader.h"

tutti_stream_options tt_cntk_feature_stream(tt_block *block);
tutti_stream_options tt_cntk_label_stream(tt_block *block);
tutti_stream_options tt_cntk_text_stream(tt_block *block, const tt_setting *file);

#endif
