/* Adaptation: a frozen model's output is mixed into the targets of every batch. */
#ifndef TUTTI_TRAIN_TEACHER_H
#define TUTTI_TRAIN_TEACHER_H

#include "train/program/runner.h"
#include "tutti/trainer.h"

typedef struct tt_teacher {
    tutti_model *model; /* NULL if there is no adaptation */
    tutti_node node;
    float weight;
    const tt_node *targets; /* the student's input */

    tt_runner runner;
    size_t column;
    tt_column_info labels; /* as the reader gives them */
    TT_ARRAY(float) mixed;
} tt_teacher;

TT_MUST_USE tutti_status tt_teacher_open(tt_teacher *teacher, const tutti_adaptation *options,
                                         const tutti_graph *student, tutti_node loss);
void tt_teacher_close(tt_teacher *teacher);

/* Binds the teacher to the reader's columns, and changes them into those that the student sees. */
TT_MUST_USE tutti_status tt_teacher_bind(tt_teacher *teacher, tt_column_info *columns, size_t count,
                                         bool truncated);
/* Replaces the targets among `columns`, which are the batch's own. */
TT_MUST_USE tutti_status tt_teacher_mix(tt_teacher *teacher, const tt_batch *batch,
                                        const void **columns);

#endif
