/* How training puts sequences into minibatches, which the reader and the SGD block say together. */
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/keys.h"
#include "cntk/plan/plan.h"

typedef struct packing {
    const tt_cntk_reader *reader;
    tt_cntk_training *train;
    tt_document *document;
    int workers;
    tt_setting *sequences, *length; /* nbruttsineachrecurrentiter and truncationLength */
} packing;

static double value_at(tutti_schedule schedule, size_t epoch, double fallback) {
    return schedule.count ? schedule.values[tt_min(epoch, schedule.count - 1)] : fallback;
}

static double size_at(const packing *p, size_t epoch) {
    return value_at(p->train->trainer.minibatch_size, epoch, TT_CNTK_MINIBATCH_SIZE);
}

static void warn_if_set(tt_setting *setting, const char *reason) {
    if (tt_setting_count(tt_setting_at(tt_setting_array(setting), 0), 0, 1) > 1)
        tt_document_tell(setting->document, TUTTI_EVENT_WARNING, setting->origin,
                         "%s has no effect %s", setting->key, reason);
}

/* Only HTKMLFReader counts whole utterances, and there minibatchSize still scales the rates. */
static void count_utterances(const packing *p, const char *origin) {
    static const double one = 1;
    tutti_schedule counts = tt_setting_counts(p->sequences);
    if (counts.count == 0) counts = (tutti_schedule){&one, 1};
    p->train->trainer.minibatch_sequences = counts;
    bool starves = counts.values[0] < p->workers;
    tt_document_tell(
        p->document, starves ? TUTTI_EVENT_WARNING : TUTTI_EVENT_NOTE, origin,
        "a minibatch is %.0f whole utterance%s (nbruttsineachrecurrentiter)%s; "
        "minibatchSize only scales the rates and momentum that are given per minibatch",
        counts.values[0], counts.values[0] == 1 ? "" : "s",
        starves ? ", too few to keep all workers busy" : "");
    if (p->train->fit.adjust && p->train->fit.adjust->search_minibatch)
        tt_document_fail(p->document, TUTTI_ERR_USAGE, origin,
                         "autoAdjustMinibatch cannot change a minibatch that is counted in "
                         "utterances; set readerType = HTKDeserializers, which counts frames");
}

/* In older configs minibatchSize is the truncation length, and the sequences multiply it. */
static void truncate_by_minibatch_size(const packing *p) {
    tutti_trainer_options *trainer = &p->train->trainer;
    tutti_schedule counts = tt_setting_counts(p->sequences);
    size_t n = tt_max(1, tt_max(counts.count, trainer->minibatch_size.count));
    double *lengths = TT_DOCUMENT_NEW(p->document, double, n);
    double *sizes = TT_DOCUMENT_NEW(p->document, double, n);
    if (!lengths || !sizes) return;
    for (size_t epoch = 0; epoch < n; epoch++) {
        lengths[epoch] = size_at(p, epoch);
        sizes[epoch] = lengths[epoch] * value_at(counts, epoch, 1);
    }
    trainer->truncation = (tutti_schedule){lengths, n};
    trainer->minibatch_size = (tutti_schedule){sizes, n};
}

static void report_slots(const packing *p, const char *origin, const char *remedy) {
    const tutti_trainer_options *trainer = &p->train->trainer;
    size_t n = tt_max(trainer->truncation.count, trainer->minibatch_size.count);
    for (size_t epoch = 0; epoch < tt_min(n, p->train->fit.epochs); epoch++) {
        size_t length = (size_t)value_at(trainer->truncation, epoch, 1);
        size_t n_slots = tt_max(1, (size_t)size_at(p, epoch) / length);
        const char *text =
            tt_document_format(p->document, "a minibatch is %zu parallel sequence%s of %zu frames",
                               n_slots, n_slots == 1 ? "" : "s", length);
        if (n_slots < (size_t)p->workers && (epoch + 1 == n || epoch >= trainer->warm_epochs))
            tt_document_fail(p->document, TUTTI_ERR_USAGE, origin,
                             "%s, which %d workers cannot share; raise %s", text, p->workers,
                             remedy);
        if (epoch == 0)
            tt_document_tell(p->document, TUTTI_EVENT_NOTE, origin, "%s, %zu in all", text,
                             n_slots * length);
    }
}

static void plan_truncation(const packing *p, const tt_setting *truncated) {
    tt_cntk_reader_type type = p->reader->type;
    if (type == TT_READER_LEGACY_HTK)
        warn_if_set(p->length, "in HTKMLFReader, which takes minibatchSize for it");
    if (type == TT_READER_LEGACY_HTK || (type == TT_READER_HTK && !p->length)) {
        truncate_by_minibatch_size(p);
        report_slots(p, truncated->origin, "nbruttsineachrecurrentiter");
        return;
    }
    if (!p->length) tt_setting_reject(truncated, "this reader also needs a truncationLength");
    warn_if_set(p->sequences, "beside truncationLength, which divides minibatchSize");
    p->train->trainer.truncation = tt_setting_counts(p->length);
    if (!tt_document_failed(p->document)) report_slots(p, truncated->origin, "minibatchSize");
}

/* The setting, if it is true. */
static const tt_setting *find_truncated(tt_block *sgd, const tt_cntk_reader *reader) {
    const tt_setting *in_sgd = tt_block_get(sgd, "truncated");
    const tt_setting *in_reader = tt_block_get(reader->block, "truncated");
    bool is_on = tt_setting_bool(in_reader, false);
    if (is_on != tt_setting_bool(in_sgd, false))
        tt_setting_reject(is_on ? in_reader : in_sgd,
                          "%s does not see it; put it at the top level or in the command's block",
                          is_on ? "SGD" : "the reader");
    if (is_on && reader->options.frame_mode)
        tt_setting_reject(in_reader, "needs frameMode = false, since single frames have no order");
    return is_on ? in_reader : NULL;
}

void tt_cntk_plan_packing(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    const tt_cntk_reader *reader = &command->reader;
    packing p = {reader,
                 &command->train,
                 block->document,
                 plan->workers,
                 tt_block_get(reader->block, "nbruttsineachrecurrentiter"),
                 tt_block_get(reader->block, "truncationLength")};
    const tt_setting *truncated =
        find_truncated(tt_block_open(tt_block_get(block, "SGD"), TT_IN_SGD), reader);
    if (tt_document_failed(p.document)) return;
    if (truncated) {
        plan_truncation(&p, truncated);
        return;
    }
    warn_if_set(p.length, "without truncated = true");
    if (reader->options.frame_mode)
        warn_if_set(p.sequences, "in frame mode");
    else if (reader->type != TT_READER_LEGACY_HTK)
        warn_if_set(p.sequences, "in this reader, whose minibatchSize counts frames");
    else
        count_utterances(&p, p.sequences ? p.sequences->origin : reader->mode_origin);
}
