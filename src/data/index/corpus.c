#include "data/index/corpus.h"

#include <stdlib.h>
#include <string.h>

#include "data/audio/format.h"
#include "data/index/index.h"
#include "data/loading/augment.h"

/* A class is an int32_t, and the size of a row must not overflow. */
enum { LARGEST_DIM = INT32_MAX, LARGEST_EXACT_FLOAT = 1 << 24 };

static const char *misplaced_option(const tutti_stream_options *stream, const tt_format *format) {
    if (!format->holds_labels && stream->n_files > 1) return "several files";
    if (!format->holds_labels && stream->state_list.path) return "a list of states";
    if (stream->format != TUTTI_STREAM_MLF && stream->target_list.path) return "a list of targets";
    if (stream->format != TUTTI_STREAM_MLF_TOKENS && stream->token_level) return "a level of names";
    if (format->timing != TT_UNTIMED && stream->token_unit) return "a unit of tokens";
    if (format->timing != TT_UNTIMED && stream->end_token) return "an end token";
    if (stream->target_dim && !stream->target_list.path)
        return "a target dimension without targets";
    if (!format->shares_files && stream->alias) return "an alias";
    bool is_table = stream->format == TUTTI_STREAM_TABLE;
    bool is_audio = stream->format == TUTTI_STREAM_AUDIO;
    if (!is_table && stream->key_list.path) return "a list of keys";
    if (!is_table && !is_audio && stream->cmvn.kind) return "CMVN";
    if (!is_audio && stream->front_end) return "a front end";
    if (is_audio && stream->repeat_over_utterance) return "a frame that repeats over the utterance";
    if (!stream->cmvn.kind && (stream->cmvn.stats.path || stream->cmvn.speakers.path))
        return "statistics without a kind of CMVN";
    if (stream->format != TUTTI_STREAM_TABLE_LABELS && stream->label_delay) return "a delay";
    if ((is_table || is_audio) && stream->path_prefix) return "a path prefix";
    if (format->has_context) return NULL;
    if (stream->context_left || stream->context_right) return "a context window";
    if (stream->repeat_over_utterance) return "a frame that repeats over the utterance";
    return stream->path_prefix ? "a path prefix" : NULL;
}

static tutti_status check_stream(const tutti_reader_options *options, size_t index) {
    const tutti_stream_options *stream = &options->streams[index];
    const tt_format *format = tt_format_of(stream->format);
    if (!format) return TT_FAIL(TUTTI_ERR_USAGE, "stream '%s' has no known format", stream->name);
    const char *misplaced = misplaced_option(stream, format);
    if (misplaced)
        return TT_FAIL(TUTTI_ERR_USAGE, "stream '%s' cannot take %s", stream->name, misplaced);
    size_t dim =
        stream->dim || stream->format != TUTTI_STREAM_AUDIO ? stream->dim : TT_WIDEST_AUDIO_FRAME;
    if (dim == 0 || dim > LARGEST_DIM || stream->target_dim > LARGEST_DIM ||
        tt_max(stream->context_left, stream->context_right) > LARGEST_DIM / dim / 2)
        return TT_FAIL(TUTTI_ERR_USAGE, "the dimension of stream '%s' must be from 1 to %d",
                       stream->name, LARGEST_DIM);
    if (stream->is_counted && stream->repeat_over_utterance)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "stream '%s' repeats over the utterance, so it has no length "
                       "to count samples by",
                       stream->name);
    for (const tutti_stream_options *other = options->streams; other < stream; other++) {
        if (strcmp(other->name, stream->name) == 0)
            return TT_FAIL(TUTTI_ERR_USAGE, "two streams are named '%s'", stream->name);
        if (other->is_counted && stream->is_counted)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "samples are counted by one stream (definesMBSize), not by "
                           "both '%s' and '%s'",
                           other->name, stream->name);
    }
    return TUTTI_OK;
}

/* With a context, `dim` is the size of one frame. Without, it is the stacked size and implies it.
 */
static tutti_status find_context(tt_column *column, const tutti_stream_options *stream) {
    size_t frame = column->field->dim, n_frames = stream->dim / frame;
    column->left = stream->context_left;
    column->right = stream->context_right;
    if (stream->dim == frame || stream->dim == 0) return TUTTI_OK;
    if (column->left || column->right)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s' has dimension %zu, but the files of %s hold %zu values a "
                       "frame; with a context window, the dimension is that of one frame",
                       stream->name, stream->dim, stream->files[0].path, frame);
    if (stream->dim % frame != 0 || n_frames % 2 == 0)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "stream '%s' has dimension %zu, but the files of %s hold %zu values a "
                       "frame; the dimension must be an odd multiple of that, such as %zu",
                       stream->name, stream->dim, stream->files[0].path, frame,
                       (n_frames | 1) * frame);
    column->left = column->right = n_frames / 2;
    return TUTTI_OK;
}

/* A sparse row holds its indices as floats, and takes two for each value. */
static void choose_form(const tt_field *field, tt_column_info *info) {
    info->holds_classes = field->kind == TT_FIELD_CLASS ? !field->targets : field->is_one_hot;
    size_t n_nonzeros = tt_max(field->most_nonzeros, 1);
    if (field->kind == TT_FIELD_SPARSE && !field->is_one_hot && 2 * n_nonzeros < field->dim &&
        field->dim <= LARGEST_EXACT_FLOAT)
        info->n_nonzeros = n_nonzeros;
}

/* Once its source is indexed. */
static tutti_status describe_column(tt_corpus *corpus, size_t index,
                                    const tutti_stream_options *stream) {
    tt_column *column = &corpus->columns[index];
    if (column->member->source.format->has_context)
        TT_TRY(tt_error_at(stream->dim_origin, find_context(column, stream)));
    tt_column_info *info = &corpus->infos[index];
    info->name = tt_arena_string(&corpus->arena, stream->name);
    info->dim = column->field->dim * (column->left + 1 + column->right);
    choose_form(column->field, info);
    info->context_left = column->left;
    info->context_right = column->right;
    info->cmvn = stream->cmvn.kind;
    const tt_source *source = &column->member->source;
    info->front_end = tt_audio_front_end(source);
    info->policies = tt_audio_policies(source);
    info->holds_features = source->format->has_context;
    info->has_cmvn_stats = source->has_cmvn_stats;
    info->tokens = source->tokens;
    if (stream->dim_origin) info->dim_origin = tt_arena_string(&corpus->arena, stream->dim_origin);
    return info->name && (info->dim_origin || !stream->dim_origin) ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status describe_columns(tt_corpus *corpus, const tt_source_request *request) {
    for (size_t i = 0; i < request->n_streams; i++) {
        size_t index = (size_t)(request->streams[i] - request->options->streams);
        if (!corpus->infos[index].name) TT_TRY(describe_column(corpus, index, request->streams[i]));
    }
    return TUTTI_OK;
}

static bool share_a_source(const tutti_stream_options *a, const tutti_stream_options *b) {
    const tt_format *format = tt_format_of(a->format);
    return a == b || (format->shares_files && format == tt_format_of(b->format) &&
                      strcmp(a->files[0].path, b->files[0].path) == 0);
}

static tutti_status stamp_lists(tt_corpus *corpus, const tutti_stream_options *stream) {
    for (size_t i = 0; i < stream->n_files; i++)
        TT_TRY(tt_files_add(&corpus->lists, stream->files[i].path, NULL));
    if (stream->state_list.path)
        TT_TRY(tt_files_add(&corpus->lists, stream->state_list.path, NULL));
    return stream->target_list.path ? tt_files_add(&corpus->lists, stream->target_list.path, NULL)
                                    : TUTTI_OK;
}

/* Opens the source of one stream, for all the streams that it serves. */
static tutti_status add_member(tt_corpus *corpus, const tutti_reader_options *options, size_t index,
                               tt_source_request *request) {
    const tutti_stream_options **streams =
        TT_ARENA_NEW(&corpus->arena, const tutti_stream_options *, options->n_streams);
    if (!streams) return TT_NO_MEMORY();
    *request = (tt_source_request){options, streams, .tolerance = &corpus->tolerance,
                                   .cache_folder = corpus->cache_folder,
                                   .notifier = corpus->tolerance.notifier};
    for (size_t i = 0; i < options->n_streams; i++)
        if (share_a_source(&options->streams[index], &options->streams[i]))
            streams[request->n_streams++] = &options->streams[i];
    request->is_joined = request->n_streams < options->n_streams;
    tt_member *member = &corpus->members[corpus->n_members++];
    if (member != corpus->members) {
        request->leader = &corpus->members[0].source;
        member->first_field = member[-1].first_field + member[-1].source.n_fields;
    }
    member->repeats = options->streams[index].repeat_over_utterance;
    TT_TRY(stamp_lists(corpus, &options->streams[index]));
    if (corpus->cache_folder) tt_files_let_settle(&corpus->lists);
    TT_TRY(tt_source_open(&member->source, request));
    for (size_t i = 0; i < request->n_streams; i++) {
        tt_column *column = &corpus->columns[streams[i] - options->streams];
        *column = (tt_column){member, &member->source.fields[i], member->first_field + i};
        if (streams[i]->is_counted) corpus->counted = column;
    }
    return TUTTI_OK;
}

/* A wrong dimension shows before the next source is indexed, which may take long. */
static tutti_status build_index(tt_corpus *corpus, void *user) {
    const tt_source_request *requests = user;
    for (size_t i = 0; i < corpus->n_members; i++) {
        TT_TRY(tt_source_index(&corpus->members[i].source, &requests[i]));
        TT_TRY(describe_columns(corpus, &requests[i]));
    }
    if (corpus->tolerance.used > TT_MOST_NAMED)
        tt_warn(corpus->tolerance.notifier,
                "skipped %" PRIu64 " malformed samples or utterances in all",
                corpus->tolerance.used);
    TT_TRY(tt_corpus_join(corpus, requests->options));
    return tt_corpus_measure(corpus);
}

/* Labels lead only where there is nothing else, and a repeated frame has no length to lead with. */
static tutti_status find_leader(const tutti_reader_options *options, size_t *leader) {
    for (int labels_may = 0; labels_may <= 1; labels_may++)
        for (*leader = 0; *leader < options->n_streams; ++*leader) {
            const tutti_stream_options *stream = &options->streams[*leader];
            if (!stream->repeat_over_utterance &&
                (labels_may || !tt_format_of(stream->format)->holds_labels))
                return TUTTI_OK;
        }
    return tt_error_at(options->streams[0].files[0].origin,
                       TT_FAIL(TUTTI_ERR_USAGE,
                               "stream '%s' repeats over the utterance, so another must give the "
                               "utterance's length",
                               options->streams[0].name));
}

tutti_status tt_corpus_open(tt_corpus *corpus, const tutti_reader_options *options,
                            tt_notifier notifier, bool lists_all) {
    size_t n = options->n_streams, leader = 0;
    *corpus =
        (tt_corpus){.n_columns = n, .tolerance = {options->max_errors, 0, notifier, lists_all}};
    for (size_t i = 0; i < n; i++)
        TT_TRY(tt_error_at(options->streams[i].dim_origin, check_stream(options, i)));
    TT_TRY(find_leader(options, &leader));
    corpus->members = TT_ARENA_NEW(&corpus->arena, tt_member, n);
    corpus->columns = TT_ARENA_NEW(&corpus->arena, tt_column, n);
    corpus->infos = TT_ARENA_NEW(&corpus->arena, tt_column_info, n);
    tt_source_request *requests = TT_ARENA_NEW(&corpus->arena, tt_source_request, n);
    if (!corpus->members || !corpus->columns || !corpus->infos || !requests) return TT_NO_MEMORY();
    TT_TRY(tt_error_at(
        options->cache.origin,
        tt_cache_choose_folder(options->cache.path, &corpus->arena, &corpus->cache_folder)));

    TT_TRY(add_member(corpus, options, leader, requests));
    for (size_t i = 0; i < n; i++)
        if (!corpus->columns[i].field)
            TT_TRY(add_member(corpus, options, i, &requests[corpus->n_members]));
    TT_TRY(tt_index_obtain(corpus, options, build_index, requests));
    for (size_t i = 0; i < corpus->n_members; i++)
        TT_TRY(describe_columns(corpus, &requests[i]));
    TT_TRY(tt_augment_open(corpus, options));
    if (!options->frame_mode) return TUTTI_OK;
    return tt_corpus_check_equal_lengths(corpus, "set frameMode = false, since single frames need "
                                                 "streams of one length");
}

void tt_corpus_close(tt_corpus *corpus) {
    for (size_t i = 0; i < corpus->n_members; i++)
        tt_source_close(&corpus->members[i].source);
    tt_index_release(corpus);
    tt_arena_free(&corpus->arena);
}
