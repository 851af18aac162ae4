/* Where a write command puts its output: a `writer` block, or `outputPath` with a `format`. */
#include <string.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/language/syntax.h"
#include "cntk/plan/kaldi.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

enum { HTK_WRITER, KALDI_WRITER };

static const tt_choice writer_types[] = {
    {"HTKMLFWriter", HTK_WRITER},
    {"HTKMLFReader", HTK_WRITER},
    {"Cntk.Reader.HTKMLF", HTK_WRITER},
    {"Kaldi2Writer", KALDI_WRITER},
    {"Kaldi2Reader", KALDI_WRITER},
    {"Cntk.Reader.Kaldi2", KALDI_WRITER},
    {NULL},
};

static const tt_choice output_types[] = {{"Real", 0}, {NULL}};

static const tt_choice text_kinds[] = {
    {"real", TUTTI_TEXT_REAL},
    {"category", TUTTI_TEXT_CATEGORY},
    {"sparse", TUTTI_TEXT_SPARSE},
    {NULL},
};

static tt_cntk_output plan_output(tt_setting *setting, bool is_kaldis) {
    tt_block *block = tt_keys_enter(setting, TT_IN_OUTPUT);
    const tt_setting *dim = tt_block_require(block, "dim");
    tutti_path script = tt_setting_path(tt_block_get_own(block, "file"));
    tutti_path wspecifier = tt_setting_path(is_kaldis ? tt_block_get(block, "Kaldicmd") : NULL);
    if (!script.path) script = tt_setting_path(tt_block_get_own(block, "scpFile"));
    if (!script.path && !wspecifier.path && is_kaldis)
        tt_block_fail_missing(block, "Kaldicmd", "Kaldicmd or scpFile");
    else if (!script.path && !is_kaldis)
        tt_block_require_own(block, "scpFile");
    tt_setting_choice(tt_block_get(block, "type"), output_types, 0);
    return (tt_cntk_output){.node = setting->key,
                            .script = script,
                            .wspecifier = wspecifier,
                            .is_kaldis = is_kaldis,
                            .dim = (size_t)tt_setting_integer(dim, 1, INT32_MAX, 0),
                            .dim_origin = dim ? dim->origin : NULL};
}

static void check_distinct(tt_document *document, const tt_cntk_writing *write) {
    for (const tt_cntk_output *a = write->outputs; a < write->outputs + write->n_outputs; a++)
        for (const tt_cntk_output *b = write->outputs; a->wspecifier.path && b < a; b++)
            if (b->wspecifier.path && strcmp(tt_cntk_table_location(a->wspecifier.path),
                                             tt_cntk_table_location(b->wspecifier.path)) == 0)
                tt_document_fail(document, TUTTI_ERR_USAGE, a->wspecifier.origin,
                                 "%s and %s both go to %s; give each its own Kaldicmd", b->node,
                                 a->node, a->wspecifier.path);
}

static void plan_writer(tt_block *writer, tt_cntk_writing *write) {
    bool is_kaldis = tt_setting_choice(tt_block_require(writer, "writerType"), writer_types,
                                       HTK_WRITER) == KALDI_WRITER;
    const tt_setting *overflow = tt_block_get(writer, "overflowValue");
    if (overflow)
        tt_document_tell(writer->document, TUTTI_EVENT_WARNING, overflow->origin,
                         "overflowValue has no effect: no value is replaced, and classes that "
                         "training never saw get a very low score");
    size_t n_settings = 0;
    for (const tt_setting *setting = writer->first; setting; setting = setting->next)
        n_settings++;
    tt_cntk_output *outputs = TT_DOCUMENT_NEW(writer->document, tt_cntk_output, n_settings);
    for (tt_setting *setting = writer->first; outputs && setting; setting = setting->next)
        if (tt_syntax_is_block(setting->text))
            outputs[write->n_outputs++] = plan_output(setting, is_kaldis);
    write->outputs = outputs;
    if (outputs) check_distinct(writer->document, write);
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
        plan_writer(writer, write);
        return;
    }
    write->text_path = tt_setting_path(tt_block_get(block, "outputPath"));
    if (!write->text_path.path)
        tt_block_fail_missing(block, "outputPath", "outputPath or a writer");
    plan_format(tt_keys_enter(tt_block_get(block, "format"), TT_IN_FORMAT), &write->format);
    write->format.write_keys = tt_setting_bool(tt_block_get(block, "writeSequenceKey"), false);
}
