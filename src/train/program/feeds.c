#include "train/program/feeds.h"

#include <stdlib.h>
#include <strings.h>

#include "base/spelling.h"

static tutti_status check_column_size(const tt_column_info *column, const tt_node *input) {
    if (column->dim == input->shape.dim) return TUTTI_OK;
    return tt_error_at(column->dim_origin,
                       TT_FAIL(TUTTI_ERR_USAGE,
                               "stream '%s' has dimension %zu, but the network's input takes %zu",
                               column->name, column->dim, input->shape.dim));
}

tutti_status tt_find_column(tt_columns columns, const tt_node *input, size_t *column) {
    tt_suggestion suggestion = {.word = input->name};
    for (*column = 0; *column < columns.count; ++*column) {
        const tt_column_info *info = &columns.items[*column];
        if (strcasecmp(info->name, input->name) == 0) return check_column_size(info, input);
        tt_suggestion_offer(&suggestion, info->name);
    }
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "the network needs a stream named '%s', but the reader has none; the nearest "
                   "is '%s'",
                   input->name, suggestion.nearest ? suggestion.nearest : "");
}

const tt_feed *tt_feed_along(const tt_feeds *feeds, tt_axis axis) {
    for (size_t i = 0; i < feeds->all.count; i++)
        if (feeds->all.items[i].place.axis == axis) return &feeds->all.items[i];
    return NULL;
}

static tutti_status add_alignment(tt_feeds *feeds, const tt_program *program, const tt_instr *ctc) {
    tt_axis_rule outputs = program->axes[ctc->a.axis];
    const tt_feed *targets = feeds->all.items;
    while (!targets->place.space || targets->place.axis != ctc->b.axis ||
           targets->place.offset != ctc->b.offset)
        targets++;
    return TT_PUSH(&feeds->alignments,
                   (tt_alignment){targets->column, tt_feed_along(feeds, outputs.root)->column,
                                  outputs.stride, ctc->blank});
}

tutti_status tt_feeds_connect(tt_feeds *feeds, const tutti_graph *graph, const tt_program *program,
                              tt_columns columns) {
    *feeds = (tt_feeds){.need_sequences = tt_program_spans_time(program)};
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        tt_feed feed = {tt_graph_node(graph, node), .place = program->inputs.items[node]};
        if (feed.place.axis == TT_FIXED) continue;
        TT_TRY(tt_find_column(columns, feed.input, &feed.column));
        const tt_column_info *column = &columns.items[feed.column];
        size_t n_frames = column->context_left + 1 + column->context_right;
        feed.holds_classes = column->holds_classes;
        feed.frame_values = n_frames > 1 ? feed.place.cols / n_frames : 0;
        TT_TRY(TT_PUSH(&feeds->all, feed));
    }
    for (size_t i = 0; i < program->instrs.count; i++)
        if (program->instrs.items[i].opcode == TT_CTC)
            TT_TRY(add_alignment(feeds, program, &program->instrs.items[i]));
    return TUTTI_OK;
}

void tt_feeds_free(tt_feeds *feeds) {
    free(feeds->all.items);
    free(feeds->alignments.items);
}

/* Each token takes a frame, and a token that is repeated takes a blank before it too. */
static tutti_status check_targets(const tt_alignment *alignment, const char *name,
                                  const int32_t *tokens, size_t n_tokens, size_t n_frames) {
    size_t needed = n_tokens, available = tt_divide_up(n_frames, alignment->stride);
    for (size_t i = 0; i < n_tokens; i++) {
        if (tokens[i] == alignment->blank)
            return TT_FAIL(TUTTI_ERR_DATA,
                           "utterance '%s': its token %zu is class %d, which is CTC's blank", name,
                           i + 1, (int)tokens[i]);
        needed += i > 0 && tokens[i] == tokens[i - 1];
    }
    if (needed <= available) return TUTTI_OK;
    return TT_FAIL(
        TUTTI_ERR_DATA,
        "utterance '%s' is too short for CTC: its %zu tokens need %zu output frames, but "
        "its %zu frames give %zu; mend or remove it%s",
        name, n_tokens, needed, n_frames, available,
        alignment->stride > 1 ? ", or subsample less" : "");
}

static size_t length_in(const tt_batch *batch, size_t column, size_t sequence) {
    return batch->starts[column][sequence + 1] - batch->starts[column][sequence];
}

/* A feed, and the one that gives its axis the lengths. */
typedef struct pairing {
    const tt_feed *feed, *leader;
} pairing;

static pairing pair_at(const tt_feeds *feeds, size_t index) {
    const tt_feed *feed = &feeds->all.items[index];
    return (pairing){feed, tt_feed_along(feeds, feed->place.axis)};
}

static tutti_status check_length(pairing pair, const char *name, size_t length, size_t expected) {
    const tt_node *input = pair.feed->input;
    bool is_per_sequence = pair.feed->place.axis == TT_SEQUENCES;
    if (length == (is_per_sequence ? 1 : expected)) return TUTTI_OK;
    if (is_per_sequence)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "utterance '%s' has %zu samples of '%s', but that input takes one for each "
                       "sequence",
                       name, length, input->name);
    return TT_FAIL(TUTTI_ERR_DATA,
                   "utterance '%s' has %zu samples of '%s' and %zu of '%s', but the network needs "
                   "as many of each, since both inputs lie along its axis '%s'",
                   name, expected, pair.leader->input->name, length, input->name,
                   input->shape.along.name);
}

static tutti_status check_sequence(const tt_feeds *feeds, const tt_batch *batch, size_t sequence) {
    for (size_t i = 0; i < feeds->all.count; i++) {
        pairing pair = pair_at(feeds, i);
        TT_TRY(check_length(pair, batch->sequences[sequence].name,
                            length_in(batch, pair.feed->column, sequence),
                            length_in(batch, pair.leader->column, sequence)));
    }
    for (size_t i = 0; i < feeds->alignments.count; i++) {
        const tt_alignment *a = &feeds->alignments.items[i];
        const int32_t *tokens = batch->columns[a->targets];
        size_t n_tokens = length_in(batch, a->targets, sequence);
        TT_TRY(check_targets(a, batch->sequences[sequence].name,
                             n_tokens ? tokens + batch->starts[a->targets][sequence] : NULL,
                             n_tokens, length_in(batch, a->frames, sequence)));
    }
    return TUTTI_OK;
}

tutti_status tt_feeds_check(const tt_feeds *feeds, const tt_batch *batch) {
    if (feeds->need_sequences && !batch->starts && batch->n_rows > 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "the network looks across time, so it needs sequences");
    for (size_t i = 0; batch->starts && i < batch->n_sequences; i++)
        TT_TRY(check_sequence(feeds, batch, i));
    return TUTTI_OK;
}

static tutti_status screen_length(const tt_screened *sequence, void *user) {
    const pairing *pair = user;
    return check_length(*pair, sequence->name, sequence->lengths[pair->feed->column],
                        sequence->lengths[pair->leader->column]);
}

static bool may_differ(pairing pair, tt_columns columns) {
    if (pair.feed->place.axis == TT_SEQUENCES) return true;
    return pair.feed != pair.leader && (columns.items[pair.feed->column].has_own_length ||
                                        columns.items[pair.leader->column].has_own_length);
}

static tutti_status screen_targets(const tt_screened *sequence, void *alignment) {
    const tt_alignment *a = alignment;
    size_t n_frames = sequence->least_lengths[a->frames];
    tutti_status status = check_targets(a, sequence->name, sequence->classes,
                                        sequence->lengths[a->targets], n_frames);
    if (status == TUTTI_OK || n_frames == sequence->lengths[a->frames]) return status;
    return TT_FAIL(status, "%s (it has %u frames before speed perturbation)", tt_error_message(),
                   (unsigned)sequence->lengths[a->frames]);
}

tutti_status tt_feeds_screen(const tt_feeds *feeds, tutti_reader *reader) {
    for (size_t i = 0; i < feeds->all.count; i++) {
        pairing pair = pair_at(feeds, i);
        if (may_differ(pair, tt_columns_of(reader)))
            TT_TRY(tt_reader_screen(reader, pair.feed->column, screen_length, &pair));
    }
    for (size_t i = 0; i < feeds->alignments.count; i++)
        TT_TRY(tt_reader_screen(reader, feeds->alignments.items[i].targets, screen_targets,
                                &feeds->alignments.items[i]));
    return TUTTI_OK;
}
