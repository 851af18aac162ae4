/* Batch norm's running moments. Where the workers exchange models, each keeps its own through an
 * epoch, and they end it with their mean. */
#ifndef TUTTI_TRAIN_RUNNING_H
#define TUTTI_TRAIN_RUNNING_H

#include "comm/comm.h"
#include "store/model.h"

static inline tt_range tt_running_tensors(const tutti_model *model) {
    const tt_layout *layout = &model->layout;
    return (tt_range){layout->n_parameters + layout->n_measured, layout->tensors.count};
}

/* Whether any is not frozen. */
bool tt_running_moves(const tutti_model *model, const bool *frozen);
/* Adds them to a worker's own state. */
TT_MUST_USE tutti_status tt_running_keep(const tutti_model *model, tt_state *own);
/* Collective. */
TT_MUST_USE tutti_status tt_running_average(tutti_model *model, const bool *frozen, tt_comm *comm);

#endif
