/* Shares out jobs of unequal cost, such as sequences, without any talk between the threads: each
 * goes through all the jobs in the same order, and takes those whose middle lies in its own part of
 * the total. */
#ifndef TUTTI_BACKEND_CPU_JOBS_H
#define TUTTI_BACKEND_CPU_JOBS_H

#include "backend/cpu/kernels/set.h"

typedef struct jobs {
    tt_range mine;
    size_t passed;
} jobs;

INLINE jobs share_jobs(size_t total_cost, tt_team team) {
    return (jobs){tt_share(total_cost, team.index, team.size)};
}

/* A cost is at least 1. */
INLINE bool takes_job(jobs *j, size_t cost) {
    size_t middle = j->passed + cost / 2;
    j->passed += cost;
    return j->mine.begin <= middle && middle < j->mine.end;
}

/* A figure of one sequence, from its lengths along the axes of a and b. */
typedef size_t sequence_figure(const tt_instr *instr, size_t a_length, size_t b_length);

INLINE size_t figure_of(const tt_instr *instr, const tt_frame *frame, size_t sequence,
                        sequence_figure *figure) {
    return figure(instr, length_of(tt_sequence_rows(frame, instr->a.axis, sequence)),
                  length_of(tt_sequence_rows(frame, instr->b.axis, sequence)));
}

INLINE size_t total_of(const tt_instr *instr, const tt_frame *frame, sequence_figure *figure) {
    size_t total = 0;
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++)
        total += figure_of(instr, frame, sequence, figure);
    return total;
}

INLINE size_t largest_of(const tt_instr *instr, const tt_frame *frame, sequence_figure *figure) {
    size_t largest = 0;
    for (size_t sequence = 0; sequence < frame->n_sequences; sequence++)
        largest = tt_max(largest, figure_of(instr, frame, sequence, figure));
    return largest;
}

/* The rows of one sequence. */
INLINE tt_view sequence_of(const tt_frame *frame, tt_operand operand, size_t sequence) {
    tt_view view = tt_resolve(frame, operand);
    if (!view.data) return view;
    tt_range rows = tt_sequence_rows(frame, operand.axis, sequence);
    return (tt_view){row_of(view, rows.begin), length_of(rows), view.cols, view.stride};
}

#endif
