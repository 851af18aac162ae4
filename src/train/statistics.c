#include "train/statistics.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "graph/op.h"
#include "store/variable.h"
#include "train/evaluate.h"

enum { MINIBATCH = 1024, SLICES = 64, MINIBATCHES_PER_VOTE = 64 };

/* Of one column of the batches. */
typedef struct moments {
    double *sums; /* for each bin: of the values, of their squares, and of the rows. Or NULL. */
    const tt_column_info *column;
} moments;

typedef struct measuring {
    tutti_model *model;
    tt_columns columns;
    moments *moments; /* one for each column */
    size_t n_bins;    /* one, or one for each slice, which only one worker ever adds to */
    tt_meter meter;
    tt_arena arena;
} measuring;

static void add_values(double *sums, size_t dim, const float *values, tt_range rows) {
    for (const float *row = values + rows.begin * dim; row < values + rows.end * dim; row += dim) {
#pragma omp simd
        for (size_t i = 0; i < dim; i++) {
            sums[i] += row[i];
            sums[dim + i] += (double)row[i] * row[i];
        }
    }
}

static void add_sparse(double *sums, const tt_column_info *column, const void *values,
                       tt_range rows) {
    for (size_t row = rows.begin; row < rows.end; row++) {
        for (size_t k = 0; k < tt_column_entries(column); k++) {
            tt_column_entry entry = tt_column_at(column, values, row, k);
            sums[entry.index] += entry.value;
            sums[column->dim + entry.index] += (double)entry.value * entry.value;
        }
    }
}

static size_t bin_size(const moments *m) {
    return 2 * m->column->dim + 1;
}

/* `slice` counts from this worker's first. */
static void add_rows(const moments *m, const tt_batch *batch, size_t column, size_t slice,
                     tt_range rows) {
    double *sums =
        m->sums + (batch->slices.count ? batch->slices.mine.begin + slice : 0) * bin_size(m);
    if (m->column->holds_classes || m->column->n_nonzeros)
        add_sparse(sums, m->column, batch->columns[column], rows);
    else
        add_values(sums, m->column->dim, batch->columns[column], rows);
    sums[2 * m->column->dim] += (double)(rows.end - rows.begin);
}

static void add_column(const moments *m, const tt_batch *batch, size_t column) {
    for (size_t i = 0; i < batch->n_sequences; i++)
        add_rows(m, batch, column, batch->sequences[i].slice,
                 (tt_range){batch->starts[column][i], batch->starts[column][i + 1]});
    for (size_t i = 0; !batch->starts && batch->n_rows > 0 && i < tt_slices_own(batch->slices); i++)
        add_rows(m, batch, column, i, tt_slice_rows(batch->slices, i, batch->n_rows));
}

/* Leaves the sums over all workers and bins in the first bin. */
static tutti_status add_up(const moments *m, size_t n_bins, tt_comm *comm) {
    size_t size = bin_size(m);
    TT_TRY(tt_comm_sum(comm, TT_FOR_STATISTICS, m->sums, n_bins * size));
    for (size_t i = size; i < n_bins * size; i++)
        m->sums[i % size] += m->sums[i];
    return TUTTI_OK;
}

static tutti_status find_moments(measuring *s, const tt_tensor *statistic, moments **found) {
    const tutti_graph *graph = s->model->graph;
    const tt_node *input = tt_graph_node(graph, tt_graph_node(graph, statistic->node)->inputs[0]);
    size_t column = 0;
    TT_TRY(tt_find_column(s->columns, input, &column));
    moments *m = *found = &s->moments[column];
    m->column = &s->columns.items[column];
    if (!m->sums) m->sums = TT_ARENA_NEW(&s->arena, double, s->n_bins *bin_size(m));
    return m->sums ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status add_pass(measuring *s, tutti_reader *reader) {
    tt_meter_start(&s->meter);
    for (;;) {
        const tt_batch *batch = NULL;
        TT_TRY(tt_meter_next(&s->meter, reader, &batch));
        if (!batch) return TUTTI_OK;
        if (s->meter.whole.minibatches % MINIBATCHES_PER_VOTE == 0)
            TT_TRY(tt_job_vote(s->meter.job));
        TT_TRY(tt_job_give_way(s->meter.job, "while measuring the data"));
        for (size_t i = 0; i < s->columns.count; i++)
            if (s->moments[i].sums) add_column(&s->moments[i], batch, i);
        tt_meter_add(&s->meter, &(tt_totals){(double)batch->n_global_rows}, 0);
    }
}

static void report_unseen_classes(tutti_job *job, const moments *m) {
    size_t unseen = 0;
    for (size_t i = 0; i < m->column->dim; i++)
        unseen += m->sums[i] == 0;
    if (unseen)
        tt_note(tt_job_notifier(job),
                "%zu of the %zu classes of '%s' never occur in the training data", unseen,
                m->column->dim, m->column->name);
}

static tutti_status store_statistic(measuring *s, size_t tensor) {
    const tt_tensor *statistic = &s->model->layout.tensors.items[tensor];
    const tt_op *op = tt_graph_node(s->model->graph, statistic->node)->op;
    moments *m = NULL;
    TT_TRY(find_moments(s, statistic, &m));
    double *values = TT_ARENA_NEW(&s->arena, double, m->column->dim);
    if (!values) return TT_NO_MEMORY();
    double n = fmax(1, m->sums[2 * m->column->dim]);
    for (size_t i = 0; i < m->column->dim; i++) {
        double mean = m->sums[i] / n;
        values[i] = op->from_moments(mean, m->sums[m->column->dim + i] / n - mean * mean);
    }
    tt_array_set(&s->model->tensors.arrays.items[tensor], values, TT_DOUBLE);
    return TUTTI_OK;
}

/* Less than a pass must be a fair sample, so it is taken in the shuffled order. So is the pass of a
 * sampler, which changes the classes' priors. */
static tutti_status read_sums(measuring *s, tutti_job *job, tutti_reader *reader,
                              uint64_t n_samples) {
    bool whole = n_samples == tt_reader_samples(reader) && !tt_reader_is_sampled(reader);
    tt_read_plan plan = {whole ? TT_STORAGE_ORDER : TT_TRAINING_ORDER, .n_samples = n_samples,
                         .is_plain = true, .minibatch_size = tt_min(MINIBATCH, n_samples),
                         .n_slices = s->n_bins > 1 ? s->n_bins : 0};
    TT_TRY(tt_job_read_share(job, reader, plan, &s->meter.common.samples_due));
    TT_TRY(add_pass(s, reader));
    for (size_t i = 0; i < s->columns.count; i++)
        if (s->moments[i].sums) TT_TRY(add_up(&s->moments[i], s->n_bins, job->comm));
    return TUTTI_OK;
}

static size_t bin_bytes(const moments *m) {
    return m->sums ? bin_size(m) * sizeof(double) : 0;
}

static bool recall_sums(const measuring *s, const tutti_reader *reader, uint64_t key) {
    bool has_all = true;
    for (size_t i = 0; i < s->columns.count && has_all; i++)
        has_all =
            !s->moments[i].sums || tt_reader_recall(reader, tt_random(key, i), s->moments[i].sums,
                                                    bin_bytes(&s->moments[i]));
    for (size_t i = 0; i < s->columns.count && !has_all; i++)
        if (s->moments[i].sums) memset(s->moments[i].sums, 0, bin_bytes(&s->moments[i]));
    return has_all;
}

/* Worker 0's cache serves all. With one bin, the rounding depends on the number of workers, so that
 * is part of the key: the cache changes no bit of a run. */
static tutti_status obtain_sums(measuring *s, tutti_job *job, tutti_reader *reader,
                                uint64_t n_samples) {
    uint64_t key =
        tt_random(n_samples, s->n_bins > 1 ? 0 : (uint64_t)tt_comm_info(job->comm)->workers);
    bool is_cached = tt_job_leads(job) && recall_sums(s, reader, key);
    TT_TRY(tt_comm_broadcast(job->comm, TT_FOR_STATISTICS, &is_cached, sizeof is_cached));
    if (!is_cached) TT_TRY(read_sums(s, job, reader, n_samples));
    for (size_t i = 0; i < s->columns.count; i++) {
        const moments *m = &s->moments[i];
        if (m->sums && is_cached)
            TT_TRY(tt_comm_broadcast(job->comm, TT_FOR_STATISTICS, m->sums, bin_bytes(m)));
        else if (m->sums && tt_job_leads(job))
            tt_reader_remember(reader, tt_random(key, i), m->sums, bin_bytes(m));
    }
    return TUTTI_OK;
}

/* Those that were loaded or set stay while the others are measured. If none is missing, all are. */
static bool is_wanted(const tutti_model *model, size_t tensor) {
    return model->history.has_statistics ||
           !tt_model_has_value(model, model->layout.tensors.items[tensor].node);
}

static tutti_status prepare(measuring *s) {
    const tt_layout *layout = &s->model->layout;
    s->moments = TT_ARENA_NEW(&s->arena, moments, s->columns.count);
    if (!s->moments) return TT_NO_MEMORY();
    for (size_t i = layout->n_parameters; i < layout->n_parameters + layout->n_measured; i++)
        if (is_wanted(s->model, i))
            TT_TRY(find_moments(s, &layout->tensors.items[i], &(moments *){NULL}));
    return TUTTI_OK;
}

static tutti_status conclude(measuring *s, tutti_job *job) {
    const tt_layout *layout = &s->model->layout;
    for (size_t i = 0; i < s->columns.count; i++)
        if (s->moments[i].sums && s->moments[i].column->holds_classes)
            report_unseen_classes(job, &s->moments[i]);
    for (size_t i = layout->n_parameters; i < layout->n_parameters + layout->n_measured; i++)
        if (is_wanted(s->model, i)) TT_TRY(store_statistic(s, i));
    s->model->history.has_statistics = true;
    return TUTTI_OK;
}

static tutti_status measure(measuring *s, tutti_job *job, tutti_reader *reader, uint64_t limit) {
    TT_TRY(prepare(s));
    if (s->model->layout.n_measured)
        TT_TRY(obtain_sums(s, job, reader, tt_within_one_pass(reader, limit)));
    return conclude(s, job);
}

tutti_status tt_measure_statistics(tutti_model *model, tutti_job *job, tutti_reader *reader,
                                   uint64_t max_samples, bool reproducible) {
    measuring s = {model, tt_columns_of(reader), .n_bins = reproducible ? SLICES : 1,
                   .meter = {job, model, .common.message = "measuring the data"}};
    tutti_status status = measure(&s, job, reader, max_samples);
    tt_arena_free(&s.arena);
    return status;
}

tutti_status tt_measure_batches(tutti_model *model, tutti_job *job, tt_columns columns,
                                tt_batch_supplier *next, void *user) {
    measuring s = {model, columns, .n_bins = 1};
    const tt_batch *batch = NULL;
    tutti_status status = prepare(&s);
    while (status == TUTTI_OK && (status = next(user, &batch)) == TUTTI_OK && batch)
        for (size_t i = 0; i < columns.count && batch->n_rows > 0; i++)
            if (s.moments[i].sums) add_column(&s.moments[i], batch, i);
    for (size_t i = 0; i < columns.count && status == TUTTI_OK; i++)
        if (s.moments[i].sums) status = add_up(&s.moments[i], 1, job->comm);
    if (status == TUTTI_OK) status = conclude(&s, job);
    tt_arena_free(&s.arena);
    return status;
}
