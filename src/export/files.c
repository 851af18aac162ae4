/* The model's file, and its reference as ONNX lays out a set of test data. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "export/exporter.h"

typedef struct sink {
    ProtobufCBuffer buffer;
    tt_output output;
} sink;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    tt_output_write(&((sink *)buffer)->output, bytes, size);
}

static tutti_status write_message(const char *path, const ProtobufCMessage *message) {
    sink to = {{append}};
    TT_TRY(tt_output_open(&to.output, path));
    protobuf_c_message_pack_to_buffer(message, &to.buffer);
    return tt_output_finish(&to.output, TUTTI_OK);
}

/* An earlier export may have left more of them. */
static tutti_status write_tensors(tt_onnx *o, const char *folder, const char *kind,
                                  const Onnx__Tensor *tensors, size_t count) {
    for (size_t i = 0;; i++) {
        const char *path = tt_onnx_format(o, "%s/%s_%zu.pb", folder, kind, i);
        TT_TRY(o->status);
        if (i < count)
            TT_TRY(write_message(path, &tensors[i].base));
        else if (unlink(path) != 0)
            return TUTTI_OK;
    }
}

tutti_status tt_write_onnx(tt_exporter *x, const char *path, const Onnx__Model *message,
                           const Onnx__Tensor *reference) {
    const char *extension = strrchr(path, '.');
    size_t stem = extension && strcasecmp(extension, ".onnx") == 0 ? (size_t)(extension - path)
                                                                   : strlen(path);
    const char *folder = tt_onnx_format(x->o, "%.*s.reference", (int)stem, path);
    TT_TRY(tt_check_writable(path));
    TT_TRY(tt_check_writable(tt_onnx_format(x->o, "%s/output_0.pb", folder)));
    TT_TRY(write_message(path, &message->base));
    TT_TRY(write_tensors(x->o, folder, "input", reference, x->inputs.count));
    return write_tensors(x->o, folder, "output", reference + x->inputs.count,
                         x->outputs.count - x->next_states.count);
}
