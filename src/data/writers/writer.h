/* Utterances to files. Each kind of writer starts with this table of its functions. */
#ifndef TUTTI_DATA_WRITERS_WRITER_H
#define TUTTI_DATA_WRITERS_WRITER_H

#include "base/error.h"
#include "tutti/writer.h"

struct tt_inputs;

struct tutti_writer {
    tutti_status (*put)(tutti_writer *writer, const tutti_utterance *utterance);
    tutti_status (*close)(tutti_writer *writer, tutti_status status); /* and frees it */
    tutti_status (*check)(tutti_writer *writer, const tutti_writer_load *load,
                          struct tt_inputs *inputs);
};

TT_MUST_USE tutti_status tt_writer_check(tutti_writer *writer, const tutti_writer_load *load);

TT_MUST_USE tutti_status tt_text_writer_open(tutti_path file, const char *node_name,
                                             const tutti_text_format *format,
                                             tutti_writer **writer);
TT_MUST_USE tutti_status tt_htk_writer_open(tutti_path script, tutti_writer **writer);
TT_MUST_USE tutti_status tt_kaldi_writer_open(const tutti_kaldi_output *output,
                                              tutti_writer **writer);

/* An archive for each utterance, and the writing of one. */
TT_MUST_USE tutti_status tt_kaldi_files_writer_open(tutti_path list, tutti_writer **writer);
TT_MUST_USE tutti_status tt_kaldi_write_file(const char *path, const tutti_utterance *utterance);

#endif
