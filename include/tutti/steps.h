/* Training in a loop of the caller's own. docs/c-api.md has the whole story.
 *
 * Workers may take different numbers of local steps. One that reaches a call which *waits* goes on
 * with empty steps until all have reached one, and gets an error if they have reached different
 * ones. A batch that does not fit the network is refused before anything is sent or changed. */
#ifndef TUTTI_STEPS_H
#define TUTTI_STEPS_H

#include "tutti/array.h"
#include "tutti/trainer.h"

/* Over all workers, and the same on each. */
typedef struct tutti_figures {
    uint64_t samples;    /* rows; of each sequence, those of its longest input */
    double loss, metric; /* means, or 0 without samples; without a metric, that is NaN */
    uint64_t step;       /* updates since training began */
    /* The loss, the metric if there is one, and those reported. Valid until the next call. */
    const tutti_score *scores;
    size_t n_scores;
} tutti_figures;

typedef struct tutti_loop_options {
    uint32_t epochs;         /* that are planned, for events to show; 0 if unknown */
    uint64_t epoch_size;     /* in samples, for cosine decay and default blocks; 0 if unknown */
    uint64_t progress_every; /* minibatches between PROGRESS events; 0 for none */
    uint64_t progress_first; /* and one for each of the first so many since a summary */
} tutti_loop_options;

/* Optional, and the same on all workers. It holds from the next step on. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_plan(tutti_trainer *trainer,
                                                         const tutti_loop_options *options);

/* Trains on one minibatch. At an epoch's first step, all workers take worker 0's values.
 *
 * Workers that pass different whole batches get TUTTI_ERR_WORKERS; if all pass the same local one,
 * a warning says so. Under an asynchronous method the figures are those of an earlier step, or
 * zero. In any of these calls `figures` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_step(tutti_trainer *trainer,
                                                         const tutti_batch *batch,
                                                         tutti_figures *figures);

/* Waits. Measures the model's means, variances and priors on a batch of any size. A model that has
 * such nodes needs this before its first step, unless they have been set. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_measure(tutti_trainer *trainer,
                                                            const tutti_batch *batch);

/* Waits. Scores a batch of any size with the agreed model, and changes nothing. Emits no event. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_evaluate(tutti_trainer *trainer,
                                                             const tutti_batch *batch,
                                                             tutti_figures *figures);

/* Waits. Gives the figures since the last summary, and emits them as an EPOCH event, whose `epoch`
 * counts the summaries. It does not change the training. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_summarize(tutti_trainer *trainer,
                                                              tutti_figures *figures);
/* The same, but first leaves all workers with one model, and moves the schedules on. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_end_epoch(tutti_trainer *trainer,
                                                              tutti_figures *figures);

/* Not collective: worker 0 writes the *agreed* model, and on any other this writes nothing. Where
 * workers train models of their own, that is the model of their last exchange. If it then moves on
 * with no further step of worker 0, the call that waits for that writes the file again. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_save_model(tutti_trainer *trainer,
                                                               const char *path);

/* Both wait. A checkpoint holds all that the trainer has, so a run goes on from it as if it had not
 * stopped. tutti_model_describe tells how many steps and samples it had seen. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_save_checkpoint(tutti_trainer *trainer,
                                                                    const char *path);
TUTTI_API TUTTI_MUST_USE tutti_status tutti_trainer_restore(tutti_trainer *trainer,
                                                            const char *path);

/* Waits, ends an open epoch without an event, and destroys the trainer, whatever the result. Pass
 * the status that this worker has come to: a failure ends the job instead of waiting. Returns that
 * status, or its own failure. Closing the job does this for its trainers, but leaves their handles
 * to be destroyed. */
TUTTI_API tutti_status tutti_trainer_close(tutti_trainer *trainer, tutti_status status);

/* A pass hands a reader's minibatches to the caller's loop, in the order of training. */
typedef struct tutti_pass tutti_pass;

typedef struct tutti_pass_options {
    uint64_t minibatch_size; /* samples over all workers; 256 by default */
    uint64_t first_sample;   /* in the endless stream of the corpus's shuffled passes */
    uint64_t n_samples;      /* by default, as many as the corpus has */
    bool is_local;           /* each worker reads only its share, and gets local batches */
} tutti_pass_options;

/* The reader must outlive the pass, and serve nothing else meanwhile. `options` may be NULL. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_pass_open(tutti_job *job, tutti_reader *reader,
                                                      const tutti_pass_options *options,
                                                      tutti_pass **pass);
/* The batch has an array for each stream, and is valid until the next call. NULL after the last. */
TUTTI_API TUTTI_MUST_USE tutti_status tutti_pass_next(tutti_pass *pass, const tutti_batch **batch);
TUTTI_API void tutti_pass_close(tutti_pass *pass);

#endif
