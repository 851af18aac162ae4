/* Targets run on the reference back end, so a fuzzing build leaves the tuned kernels out. */
#include "backend/cpu/kernels.h"

const tt_kernels tt_kernels_avx512, tt_kernels_avx2, tt_kernels_neon, tt_kernels_portable;
