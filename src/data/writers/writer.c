#include "data/writers/writer.h"

#include "data/reader.h"
#include "data/writers/inputs.h"

tutti_status tt_writer_check(tutti_writer *writer, const tutti_writer_load *load) {
    tt_inputs inputs = {0};
    tutti_status status = tt_inputs_add(&inputs, load->model_path);
    if (status == TUTTI_OK && load->reader)
        status = tt_inputs_add_corpus(&inputs, tt_reader_corpus(load->reader));
    if (status == TUTTI_OK) status = writer->check(writer, load, &inputs);
    tt_inputs_free(&inputs);
    return status;
}
