/* The edit distance. Threads share out the sequences. */
#include "backend/cpu/kernels/jobs.h"
#include "backend/mistakes.h"

static size_t table_size(const tt_instr *instr, size_t n_found, size_t n_wanted) {
    (void)instr;
    return (n_found + 1) * (n_wanted + 1);
}

size_t ISA(edit_distance_work)(const tt_instr *instr, const tt_frame *frame) {
    return total_of(instr, frame, table_size);
}

void ISA(edit_distance)(const tt_instr *instr, const tt_frame *frame, tt_team team) {
    tt_view out = tt_resolve(frame, instr->out);
    jobs sequences = share_jobs(total_of(instr, frame, table_size), team);
    for (size_t i = 0; i < frame->n_sequences; i++)
        if (takes_job(&sequences, figure_of(instr, frame, i, table_size)))
            *row_of(out, i) = (float)tt_count_mistakes(instr, frame, i, (void *)team.scratch);
}
