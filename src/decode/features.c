#include "decode/features.h"

#include <string.h>

#include "base/file.h"
#include "data/audio/clips.h"
#include "data/cmvn.h"
#include "data/formats/htk.h"
#include "data/kinds.h"
#include "data/loading/pack.h"
#include "data/tables/format.h"

/* A higher rate has all that the model is trained on, so it is always accepted. */
static tutti_status settle_front_end(tt_feature_recipe *r, tt_arena *arena) {
    const char *given = r->options->front_end, *policies = r->trained.policies;
    const char *accepted = tt_arena_format(arena, "%s\n--allow-downsample=true\n%s",
                                           policies ? policies : "", given ? given : "");
    if (!accepted) return TT_NO_MEMORY();
    tt_audio_settings settings, of_model;
    TT_TRY(tt_audio_parse(accepted, &settings));
    TT_TRY(tt_audio_parse(r->trained.settings, &of_model));
    TT_TRY(tt_audio_inherit(&settings, &of_model));
    tt_text text = {0};
    tt_audio_format_given(&settings, &text);
    r->front_end = tt_text_keep(&text, arena);
    r->has_deltas = settings.delta_order > 0;
    return r->front_end ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_feature_recipe_for(tt_feature_recipe *r, const tutti_model *model,
                                   const tt_node *input, const tutti_decode_options *options,
                                   tt_arena *arena) {
    const tt_input_front_end *trained = tt_front_ends_find(&model->front_ends, input->name);
    *r = (tt_feature_recipe){input, trained ? *trained : (tt_input_front_end){0},
                             .options = options};
    if ((options->cmvn_stats || options->speakers) && !r->trained.cmvn)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "the model is trained without CMVN, so it has no use for %s",
                       options->cmvn_stats ? options->cmvn_stats : options->speakers);
    if (r->trained.settings) return settle_front_end(r, arena);
    if (!options->front_end) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "the model is not trained on audio, so it takes no options "
                                    "for audio");
}

static tutti_status check_format(const char *path, tutti_stream_format format,
                                 const tt_feature_recipe *r) {
    if (format != TUTTI_STREAM_TABLE && !tt_has_audio_extension(path) &&
        !tt_file_exists(tt_without_scp(path)))
        return TT_FAIL(TUTTI_ERR_DATA, "there is no file or folder %s", path);
    if (tt_htk_recognise(path))
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s is a file of HTK features; name a script (scp) that "
                       "lists it",
                       path);
    if (format == TUTTI_STREAM_AUDIO && !r->front_end)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s is taken for audio, but the model is trained on features that it did "
                       "not compute; give it a Kaldi table or an HTK script of such features",
                       path);
    if (format != TUTTI_STREAM_AUDIO && r->trained.cmvn && r->has_deltas)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "%s holds features, but the model applies CMVN before it computes their "
                       "deltas; give it the audio",
                       path);
    if (format == TUTTI_STREAM_HTK && r->options->cmvn_stats)
        return TT_FAIL(TUTTI_ERR_USAGE, "%s lists HTK features, which take no statistics", path);
    return TUTTI_OK;
}

static tutti_cmvn choose_cmvn(tt_feature_source *f, const char *path, const tt_feature_recipe *r) {
    tutti_cmvn cmvn = {r->trained.cmvn, {r->options->cmvn_stats}, {r->options->speakers}};
    if (cmvn.stats.path || !r->trained.has_cmvn_stats) return cmvn;
    cmvn.stats.path = tt_kaldi_file(path, "cmvn.scp", &f->arena);
    if (cmvn.stats.path && !cmvn.speakers.path)
        cmvn.speakers.path = tt_kaldi_file(path, "utt2spk", &f->arena);
    f->lacks_stats = !cmvn.stats.path;
    return cmvn;
}

/* A table may be stacked already. Without a record, an even context follows from the sizes. */
static tutti_status fit_context(tt_column *column, const char *path, const tt_feature_recipe *r) {
    size_t frame = column->field->dim, wanted = r->input->shape.dim;
    if (frame == wanted || frame == 0) return TUTTI_OK;
    column->left = r->trained.input ? r->trained.context_left : wanted / frame / 2;
    column->right = r->trained.input ? r->trained.context_right : column->left;
    size_t n_stacked = column->left + 1 + column->right;
    if (n_stacked * frame == wanted) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "%s has %zu values a frame, but the model is trained with %zu",
                   path, frame, r->trained.input ? wanted / n_stacked : wanted);
}

static tutti_status index_stream(tt_feature_source *f, const tutti_stream_options *stream,
                                 bool allow_commands, tt_notifier notifier) {
    tt_tolerance tolerance = {.notifier = notifier, .lists_all = true};
    tt_source_request request = {&(tutti_reader_options){.allow_commands = allow_commands}, &stream,
                                 1, .tolerance = &tolerance, .notifier = notifier};
    TT_TRY(tt_cache_choose_folder(NULL, &f->arena, &request.cache_folder));
    TT_TRY(tt_source_open(&f->source, &request));
    TT_TRY(tt_source_index(&f->source, &request));
    f->n_faults = tolerance.n_listed;
    f->column.field = f->source.fields;
    return TUTTI_OK;
}

tutti_status tt_feature_source_open(tt_feature_source *f, const char *path,
                                    const tt_feature_recipe *r, tt_notifier notifier) {
    *f = (tt_feature_source){0};
    tutti_path file = {path};
    tutti_stream_options stream = {r->input->name,
                                   tt_format_of_features(path, r->front_end, &f->arena), &file, 1,
                                   r->input->shape.dim};
    TT_TRY(check_format(path, stream.format, r));
    tutti_cmvn cmvn = choose_cmvn(f, path, r);
    if (stream.format == TUTTI_STREAM_HTK)
        f->cmvn = cmvn.kind;
    else
        stream.cmvn = cmvn;
    if (stream.format == TUTTI_STREAM_AUDIO) stream.front_end = r->front_end;
    /* A directory's table would take its statistics even where training took none. */
    if (stream.format == TUTTI_STREAM_TABLE && tt_is_folder(path))
        file.path = tt_arena_format(&f->arena, "scp:%s/feats.scp", path);
    if (!file.path) return TT_NO_MEMORY();
    TT_TRY(index_stream(f, &stream, r->options->allow_commands, notifier));
    return fit_context(&f->column, path, r);
}

void tt_feature_source_close(tt_feature_source *f) {
    tt_source_close(&f->source);
    tt_arena_free(&f->arena);
}

static tutti_status make_rows(const tt_feature_source *f, tt_frames *frames, size_t n_frames,
                              tt_feature_rows *rows) {
    const tt_column *column = &f->column;
    size_t dim = column->field->dim, count = n_frames * dim * (column->left + 1 + column->right);
    TT_TRY(tt_cmvn_apply(f->cmvn, &f->source, TT_OWN_STATS, &frames->cells.items->value, n_frames,
                         dim));
    TT_TRY(TT_RESERVE(rows, count));
    rows->count = count;
    tt_stack_utterance(column, frames, n_frames, rows->items);
    return TUTTI_OK;
}

tutti_status tt_feature_source_read(const tt_feature_source *f, const tt_entry *entry,
                                    tt_feature_rows *rows, tt_notifier notifier) {
    tt_frames frames = {0};
    tutti_status status = f->source.format->read(&f->source, entry, 1, &frames, notifier);
    if (status == TUTTI_OK) status = make_rows(f, &frames, entry->n_frames, rows);
    tt_frames_free(&frames);
    return status;
}
