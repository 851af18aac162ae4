/* What tells this build of the library from every other. */
#ifndef TUTTI_BASE_BUILD_ID_H
#define TUTTI_BASE_BUILD_ID_H

#include <stdint.h>

/* From the linker's build id, or from the version alone where the linker wrote none. */
uint64_t tt_build_id(void);

#endif
