#include "check/shipping.h"

#include "export/export.h"

typedef struct attempt {
    const char *flags;
    tutti_onnx_options options;
    unsigned after; /* a bit for each earlier attempt whose refusal this one would only repeat */
} attempt;

static const attempt attempts[] = {
    {""},
    {" --streaming", {.streaming = true}, 1},
    {" --waveform", {.waveform = true}, 1},
    {" --waveform --streaming", {.waveform = true, .streaming = true}, 1 | 2 | 4},
};

static bool takes_audio(const tutti_model *model) {
    for (size_t i = 0; i < model->front_ends.all.count; i++)
        if (model->front_ends.all.items[i].settings) return true;
    return false;
}

tutti_status tt_foresee_export(tt_findings *findings, const char *command,
                               const tutti_model *model) {
    unsigned refused = 0;
    for (size_t i = 0; i < TT_COUNT(attempts); i++) {
        const attempt *a = &attempts[i];
        if ((refused & a->after) || (a->options.waveform && !takes_audio(model))) continue;
        tutti_status status = tt_check_onnx(model->graph, &model->front_ends, &a->options);
        if (status == TUTTI_OK) continue;
        if (status != TUTTI_ERR_USAGE) return status;
        refused |= 1U << i;
        tt_note(tt_findings_warnings(findings), "%s: `tutti export%s` will refuse the model: %s",
                command, a->flags, tt_error_message());
    }
    return TUTTI_OK;
}
