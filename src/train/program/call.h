/* The instruction TT_CALL: a custom op's callback, on copies of its operands on the host. */
#ifndef TUTTI_TRAIN_PROGRAM_CALL_H
#define TUTTI_TRAIN_PROGRAM_CALL_H

#include "train/program/runner.h"

TT_MUST_USE tutti_status tt_run_call(tt_runner *runner, const tt_instr *instr);

#endif
