/* A config translated into plain options for the public API. Translating touches no model and no
 * corpus. Failures and warnings go to the document, which also owns the plan's memory. */
#ifndef TUTTI_CNTK_PLAN_PLAN_H
#define TUTTI_CNTK_PLAN_PLAN_H

#include "cntk/language/document.h"
#include "cntk/script/script.h"
#include "tutti/config.h"
#include "tutti/trainer.h"
#include "tutti/transfer.h"

enum { TT_CNTK_MINIBATCH_SIZE = 256 }; /* of training, by default */

typedef struct tt_cntk_criterion {
    const char *op, *name;
} tt_cntk_criterion;

typedef enum tt_cntk_network_type { TT_NET_SIMPLE, TT_NET_LSTM, TT_NET_RNN } tt_cntk_network_type;

typedef struct tt_cntk_layer {
    size_t size;
    const char *activation; /* NULL for none; in an LSTM, that of the gates */
    bool is_recurrent;
} tt_cntk_layer;

typedef struct tt_cntk_gate {
    double bias;
    bool is_open; /* it is always 1 */
} tt_cntk_gate;

/* A network of SimpleNetworkBuilder. */
typedef struct tt_cntk_simple {
    tt_cntk_network_type type;
    const tt_cntk_layer *layers; /* the input, the hidden layers and the output */
    size_t n_layers;
    const tt_cntk_criterion *loss, *metric;
    bool uniform_init, normalize, need_prior, dropout;
    double init_scale;

    double initial_state;
    size_t n_embedded; /* unless 0, the first hidden layer embeds each of so many inputs */
    tt_cntk_gate input_gate, forget_gate, output_gate;
} tt_cntk_simple;

/* What a builder describes. */
typedef struct tt_cntk_network {
    const char *origin;
    tt_cntk_simple simple;      /* with no layers, unless it is SimpleNetworkBuilder */
    tt_scripted_network script; /* of BrainScript or NDL */
} tt_cntk_network;

typedef enum tt_cntk_reader_type {
    TT_READER_LEGACY_HTK,
    TT_READER_HTK,
    TT_READER_TEXT,
    TT_READER_COMPOSITE
} tt_cntk_reader_type;

typedef struct tt_cntk_reader {
    tutti_reader_options options;
    const char *origin; /* NULL where there is no such reader */
    tt_cntk_reader_type type;
    tt_block *block;
    const char *mode_origin; /* of frameMode, or of the block that leaves it to the default */
} tt_cntk_reader;

/* The files of one node in an HTK or Kaldi writer. */
typedef struct tt_cntk_output {
    const char *node;
    tutti_path script, wspecifier;
    bool is_kaldis;
    size_t dim;
    const char *dim_origin;
} tt_cntk_output;

typedef struct tt_cntk_start {
    tutti_path file; /* with a NULL path for none */
    tutti_load_options options;
    tt_setting_list loaded, replaced, frozen; /* the patterns, with their origins */
} tt_cntk_start;

typedef struct tt_cntk_training {
    tt_cntk_network network;
    tutti_learner_options learner;
    tutti_trainer_options trainer;
    tutti_fit_options fit;
    const char *origin;  /* of the settings that the trainer may refuse */
    tutti_path original; /* the model that adapt starts from, in place of the network */
    tt_cntk_start start;
    const tt_setting *reference_node;
    const tt_setting *loss, *metric; /* node names, or NULL */
    tt_cntk_reader validation;
    tutti_path tensorboard;
    uint64_t tensorboard_every;
    double timeout_s; /* the job's, from this command on; 0 leaves it as it is */
} tt_cntk_training;

typedef struct tt_cntk_evaluation {
    tutti_evaluate_options options;
    uint64_t first, step, last; /* cv: the epochs whose models it compares */
    unsigned pause_s;
} tt_cntk_evaluation;

typedef struct tt_cntk_writing {
    tutti_write_options options;
    tutti_path text_path; /* with a NULL path for a writer block */
    tutti_text_format format;
    tt_cntk_output *outputs;
    size_t n_outputs;
    const char *writer_origin;
} tt_cntk_writing;

typedef struct tt_cntk_dump {
    const tt_setting *name, *regex; /* the second wins; with neither, all nodes */
    tutti_path file;
    bool values, metadata;
} tt_cntk_dump;

typedef struct tt_cntk_plot {
    tutti_path dot, picture;
    tutti_path render; /* a shell command that makes the picture in our place; or a NULL path */
} tt_cntk_plot;

typedef enum tt_cntk_action {
    TT_ACTION_TRAIN,
    TT_ACTION_TEST,
    TT_ACTION_CV,
    TT_ACTION_WRITE,
    TT_ACTION_DUMP,
    TT_ACTION_PLOT,
    TT_ACTION_EDIT,
    TT_ACTION_ADAPT /* is planned as a training that has an original */
} tt_cntk_action;

typedef struct tt_cntk_command {
    const char *name;
    tt_cntk_action action;
    tutti_path model_path;
    tutti_device_options device;
    const char *device_origin;
    tutti_model_options model;  /* the plan's, on the device that tt_cntk_choose_devices finds */
    tt_cntk_reader reader;      /* dumpNodes, plot and edit have none */
    tt_setting_list node_names; /* to evaluate or write; with none, the model's own */
    union {
        tt_cntk_training train;
        tt_cntk_evaluation test; /* and cv */
        tt_cntk_writing write;
        tt_cntk_dump dump;
        tt_cntk_plot plot;
        tt_cntk_network edit;
    };
} tt_cntk_command;

typedef struct tt_cntk_plan {
    tt_cntk_command *commands;
    size_t n_commands;
    tutti_model_options model;
    tutti_log_settings log;
    tutti_path done_file;
    int workers;
    const tt_setting *reproducible; /* NULL unless it is true */
    bool parallel;                  /* the top level's parallelTrain */
} tt_cntk_plan;

void tt_cntk_plan_log(tt_document *document, tutti_log_settings *log);
void tt_cntk_plan_all(tt_document *document, const tutti_job_info *job, tt_cntk_plan *plan);

/* Collective. */
TT_MUST_USE tutti_status tt_cntk_choose_devices(tt_cntk_plan *plan, tutti_job *job);

/* The parts of a plan. Each takes its command's block. */
void tt_cntk_plan_device(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command);
void tt_cntk_plan_network(tt_block *block, tt_cntk_network *network);
void tt_cntk_plan_sgd(tt_block *block, const tt_cntk_plan *plan, tt_cntk_training *train);
void tt_cntk_plan_writing(tt_block *block, tt_cntk_writing *write);
void tt_cntk_plan_dump(tt_block *block, tt_cntk_command *command);
void tt_cntk_plan_plot(tt_block *block, tt_cntk_command *command);
/* Follows the SGD block. */
void tt_cntk_plan_start(tt_block *block, tt_cntk_training *train);
/* Follows the SGD block and the reader. */
void tt_cntk_plan_packing(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command);
/* Takes the builder's block, and completes the network and its layers. */
void tt_cntk_plan_recurrence(tt_block *builder, tt_cntk_simple *network, tt_cntk_layer *layers);
/* These take the SGD block. */
tutti_adjust_options *tt_cntk_plan_adjustment(tt_block *sgd);
void tt_cntk_plan_learner(tt_block *sgd, bool needs_rate, tutti_learner_options *learner);
void tt_cntk_plan_parallel(tt_block *sgd, const tt_cntk_plan *plan, tt_cntk_training *train);
/* Takes the ParallelTrain block, which may be NULL. */
void tt_cntk_plan_gradient_exchange(tt_block *parallel, const tt_cntk_plan *plan,
                                    tutti_gradient_options *options);
/* The same, for the method that `sync` already names. */
void tt_cntk_plan_model_exchange(tt_block *parallel, int workers, tutti_sync_options *sync);
/* A reader that is not for training never shuffles. */
tt_cntk_reader tt_cntk_plan_reader(tt_setting *setting, bool for_training, uint64_t seed);
/* Warns of a table that is normalised otherwise than its model's training data. */
void tt_cntk_compare_cmvn(tt_document *document, const tt_cntk_plan *plan);

/* The tt_key_scope of each action named; that of train for one that tutti does not have. */
unsigned tt_cntk_action_scopes(tt_setting *setting);

#endif
