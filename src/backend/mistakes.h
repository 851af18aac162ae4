/* TT_EDIT_DISTANCE in the host's memory. It only compares classes, so one version serves both float
 * and double. */
#ifndef TUTTI_BACKEND_MISTAKES_H
#define TUTTI_BACKEND_MISTAKES_H

#include "backend/instruction.h"

/* How many values `scratch` must hold. */
size_t tt_mistakes_scratch(const tt_instr *instr, const tt_frame *frame);
size_t tt_count_mistakes(const tt_instr *instr, const tt_frame *frame, size_t sequence,
                         uint32_t *scratch);

#endif
