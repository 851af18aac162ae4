/* The blocks inside a reader, one for each input of the network. */
#ifndef TUTTI_CNTK_PLAN_STREAM_H
#define TUTTI_CNTK_PLAN_STREAM_H

#include "cntk/language/setting.h"
#include "tutti/reader.h"

tutti_stream_options tt_cntk_feature_stream(tt_block *block);
tutti_stream_options tt_cntk_label_stream(tt_block *block);
tutti_stream_options tt_cntk_text_stream(tt_block *block, const tt_setting *file);

/* The keys that all formats of features share, and those of labels. The first type is the default.
 */
tutti_stream_options tt_cntk_frames_of(tt_block *block, tutti_stream_format format,
                                       tutti_path file);
tutti_stream_options tt_cntk_classes_of(tt_block *block, const tt_choice *types);
/* The keys of a stream of tokens, once its format is settled. */
void tt_cntk_plan_tokens(tt_block *block, tutti_stream_options *stream);
void tt_cntk_set_files(tt_document *document, tutti_stream_options *stream, const tutti_path *files,
                       size_t n_files);
/* A relative path is sought from the working directory, then from the list's own folder. */
const char *tt_cntk_listed_path(tt_document *document, const char *list, const char *path);

#endif
