/* An audio stream takes whatever it leaves unset from the front end that its network is trained
 * with: that of a saved model, or that of the training which will make the model. */
#include <strings.h>

#include "cntk/run/task.h"
#include "data/audio/settings.h"

struct tt_known_front_end {
    const struct tt_known_front_end *next;
    tutti_stream_options stream;
};

static tutti_status remember(tt_task *task, tutti_stream_options stream) {
    tt_arena *arena = &task->document->arena;
    stream.name = tt_arena_string(arena, stream.name);
    stream.front_end = tt_arena_string(arena, stream.front_end);
    struct tt_known_front_end known = {task->front_ends, stream};
    task->front_ends = tt_arena_copy(arena, &known, 1, sizeof known);
    return stream.name && stream.front_end && task->front_ends ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_task_learn_front_ends(tt_task *task, const tutti_model *model) {
    const tutti_graph *graph = tutti_model_graph(model);
    for (size_t i = 0; i < tutti_graph_size(graph); i++) {
        tutti_stream_options stream;
        if (tutti_model_front_end(model, tutti_graph_describe(graph, (tutti_node)i).name, &stream))
            TT_TRY(remember(task, stream));
    }
    return TUTTI_OK;
}

static const char *as_text(tt_task *task, const tt_audio_settings *settings,
                           void (*format)(const tt_audio_settings *, tt_text *)) {
    tt_text text = {0};
    format(settings, &text);
    return tt_text_keep(&text, &task->document->arena);
}

static tutti_status inherit(tt_task *task, const tutti_stream_options *trained,
                            tutti_stream_options *stream) {
    tt_audio_settings settings, of_model;
    TT_TRY(tt_audio_parse(stream->front_end, &settings));
    TT_TRY(tt_audio_parse(trained->front_end, &of_model));
    TT_TRY(tt_audio_inherit(&settings, &of_model));
    stream->front_end = as_text(task, &settings, tt_audio_format_given);
    if (!stream->cmvn.kind) stream->cmvn.kind = trained->cmvn.kind;
    if (!stream->dim && !stream->context_left && !stream->context_right) {
        stream->dim = trained->dim;
        stream->context_left = trained->context_left;
        stream->context_right = trained->context_right;
    }
    return stream->front_end ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status complete_stream(tt_task *task, tutti_stream_options *stream) {
    for (const struct tt_known_front_end *known = task->front_ends; known; known = known->next)
        if (strcasecmp(known->stream.name, stream->name) == 0)
            return inherit(task, &known->stream, stream);
    if (task->command->action != TT_ACTION_TRAIN) return TUTTI_OK;
    tt_audio_settings settings;
    TT_TRY(tt_audio_parse(stream->front_end, &settings));
    TT_TRY(tt_audio_complete(&settings));
    tutti_stream_options trained = *stream;
    trained.front_end = as_text(task, &settings, tt_audio_format_features);
    TT_TRY(trained.front_end ? remember(task, trained) : TT_NO_MEMORY());
    return inherit(task, &trained, stream);
}

tutti_status tt_task_reader_options(tt_task *task, const tt_cntk_reader *plan,
                                    tutti_reader_options *options) {
    *options = plan->options;
    tutti_stream_options *streams = tt_arena_copy(&task->document->arena, options->streams,
                                                  options->n_streams, sizeof *streams);
    if (!streams) return TT_NO_MEMORY();
    options->streams = streams;
    for (tutti_stream_options *stream = streams; stream < streams + options->n_streams; stream++)
        if (stream->format == TUTTI_STREAM_AUDIO)
            TT_TRY(tt_error_at(stream->files->origin, complete_stream(task, stream)));
    return TUTTI_OK;
}
