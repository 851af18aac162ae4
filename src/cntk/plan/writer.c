/* Where a write command puts its output: a `writer` block, or `outputPath` with a `format`. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

static const tt_choice writer_types[] = {
    {"HTKMLFWriter", 0},
    {"HTKMLFReader", 0},
    {"Cntk.Reader.HTKMLF", 0},
    {"Kaldi2Writer", TT_NOT_YET},
    {"Kaldi2Reader", TT_NOT_YET},
    {"Cntk.Reader.Kaldi2", TT_NOT_YET},
    {NULL},
};

static const tt_choice output_types[] = {{"Real", 0}, {NULL}};

static const tt_choice text_kinds[] = {
    {"real", TUTTI_TEXT_REAL},
    {"category", TUTTI_TEXT_CATEGORY},
    {"sparse", TUTTI_TEXT_SPARSE},
    {NULL},
};

static tt_cntk_output plan_output(tt_setting *setting) {
    tt_block *block = tt_keys_enter(setting, TT_IN_OUTPUT);
    const tt_setting *dim = tt_block_require(block, "dim");
    tutti_path script = tt_setting_path(tt_block_get_own(block, "file"));
    if (!script.path) script = tt_setting_path(tt_block_require_own(block, "scpFile"));
    tt_setting_choice(tt_block_get(block, "type"), output_types, 0);
    return (tt_cntk_output){.node = setting->key,
                            .script = script,
                            .dim = (size_t)tt_setting_integer(dim, 1, INT32_MAX, 0),
                            .dim_origin = dim ? dim->origin : NULL};
}

static void plan_htk(tt_block *writer, tt_cntk_writing *write) {
    tt_setting_choice(tt_block_require(writer, "writerType"), writer_types, 0);
    size_t n_settings = 0;
    for (const tt_setting *setting = writer->first; setting; setting = setting->next)
        n_settings++;
    tt_cntk_output *outputs = TT_DOCUMENT_NEW(writer->document, tt_cntk_output, n_settings);
    for (tt_setting *setting = writer->first; outputs && setting; setting = setting->next)
        if (tt_syntax_is_block(setting->text)) outputs[write->n_outputs++] = plan_output(setting);
    write->outputs = outputs;
    write->writer_origin = tt_block_origin(writer);
}

static const char *text_of(tt_block *block, const char *key) {
    return tt_setting_text(tt_block_get(block, key), NULL);
}

static void plan_format(tt_block *block, tutti_text_format *format) {
    format->kind = tt_setting_choice(tt_block_get_own(block, "type"), text_kinds, TUTTI_TEXT_REAL);
    if (format->kind == TUTTI_TEXT_CATEGORY)
        format->label_names = tt_setting_path(tt_block_get(block, "labelMappingFile"));
    format->row_per_dimension = !tt_setting_bool(tt_block_get(block, "transpose"), true);
    const tt_setting *precision = tt_block_get(block, "precisionFormat");
    format->precision_format = tt_setting_text(precision, NULL);
    format->precision_origin = precision ? precision->origin : NULL;
    format->prologue = text_of(block, "prologue");
    format->epilogue = text_of(block, "epilogue");
    format->sequence_separator = text_of(block, "sequenceSeparator");
    format->sequence_prologue = text_of(block, "sequencePrologue");
    format->sequence_epilogue = text_of(block, "sequenceEpilogue");
    format->element_separator = text_of(block, "elementSeparator");
    format->sample_separator = text_of(block, "sampleSeparator");
}

void tt_cntk_plan_writing(tt_block *block, tt_cntk_writing *write) {
    tt_block *writer = tt_keys_enter(tt_block_get(block, "writer"), TT_IN_WRITER);
    if (writer) {
        plan_htk(writer, write);
        return;
    }
    write->text_path = tt_setting_path(tt_block_get(block, "outputPath"));
    if (!write->text_path.path)
        tt_block_fail_missing(block, "outputPath", "outputPath or a writer");
    plan_format(tt_keys_enter(tt_block_get(block, "format"), TT_IN_FORMAT), &write->format);
    write->format.write_keys = tt_setting_bool(tt_block_get(block, "writeSequenceKey"), false);
}
