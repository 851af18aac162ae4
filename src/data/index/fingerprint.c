#include "data/index/fingerprint.h"

#include <limits.h>
#include <unistd.h>

#include "data/hash.h"
#include "data/tables/format.h"

static uint64_t add_stream(uint64_t hash, const tutti_stream_options *stream) {
    const uint64_t numbers[] = {stream->format,        stream->n_files,
                                stream->dim,           stream->context_left,
                                stream->context_right, stream->repeat_over_utterance,
                                stream->target_dim,    stream->token_level,
                                stream->is_counted,    stream->token_unit};
    const char *const texts[] = {
        stream->name,  stream->path_prefix, stream->state_list.path, stream->target_list.path,
        stream->alias, stream->front_end,   stream->end_token};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = tt_hash_text(hash, texts[i]);
    for (size_t i = 0; i < stream->n_files; i++)
        hash = tt_hash_text(hash, stream->files[i].path);
    return tt_table_fingerprint(tt_hash_bytes(hash, numbers, sizeof numbers), stream);
}

uint64_t tt_fingerprint(const tutti_reader_options *options) {
    char folder[PATH_MAX];
    uint64_t hash = tt_hash_text(0, getcwd(folder, sizeof folder));
    for (size_t i = 0; i < options->n_streams; i++)
        hash = add_stream(hash, &options->streams[i]);
    const uint64_t numbers[] = {options->frame_mode, options->skip_sequence_ids,
                                options->allow_commands, options->max_errors,
                                options->max_sequence_size};
    return tt_hash_bytes(hash, numbers, sizeof numbers);
}

uint64_t tt_order_fingerprint(const tutti_reader_options *options) {
    const tutti_sampling *sampling = &options->sampling;
    const uint64_t numbers[] = {options->shuffle,        options->seed,
                                options->window_samples, options->window_chunks,
                                options->chunk_bytes,    options->drop_last_partial,
                                sampling->kind};
    size_t n_weights = sampling->weights ? sampling->n_weights : 0;
    uint64_t hash = tt_hash_bytes(tt_hash_text(0, sampling->stream), sampling->weights,
                                  n_weights * sizeof(double));
    return tt_hash_bytes(hash, numbers, sizeof numbers);
}
