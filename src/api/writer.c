#include "data/writers/writer.h"

#include "api/check.h"

tutti_status tutti_writer_open_text(tutti_path file, const char *node_name,
                                    const tutti_text_format *format, tutti_writer **writer) {
    static const tutti_text_format defaults;
    TT_REQUIRE(file.path && node_name && writer);
    TT_REQUIRE(!format || format->kind <= TUTTI_TEXT_SPARSE);
    return tt_text_writer_open(file, node_name, format ? format : &defaults, writer);
}

tutti_status tutti_writer_open_htk(tutti_path script, tutti_writer **writer) {
    TT_REQUIRE(script.path && writer);
    return tt_htk_writer_open(script, writer);
}

tutti_status tutti_writer_open_kaldi(const tutti_kaldi_output *output, tutti_writer **writer) {
    TT_REQUIRE(output && (output->wspecifier.path || output->list.path) && writer);
    return tt_kaldi_writer_open(output, writer);
}

tutti_status tutti_writer_check(tutti_writer *writer, const tutti_writer_load *load) {
    TT_REQUIRE(writer && load && load->dim > 0);
    return tt_writer_check(writer, load);
}

tutti_status tutti_writer_put(tutti_writer *writer, const tutti_utterance *utterance) {
    TT_REQUIRE(writer && utterance && utterance->key && utterance->dim > 0);
    TT_REQUIRE(utterance->values || utterance->n_frames == 0);
    return writer->put(writer, utterance);
}

tutti_status tutti_writer_close(tutti_writer *writer, tutti_status status) {
    return writer ? writer->close(writer, status) : status;
}
