#include "backend/cpu/kernels.h"

#include <string.h>

#include "base/text.h"

extern const tt_kernels tt_kernels_avx512, tt_kernels_avx2, tt_kernels_neon, tt_kernels_portable;

const tt_kernels *tt_kernels_available(size_t index) {
    const tt_kernels *sets[3];
    size_t count = 0;
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (avx2 && __builtin_cpu_supports("avx512f")) sets[count++] = &tt_kernels_avx512;
    if (avx2) sets[count++] = &tt_kernels_avx2;
#elif defined(__aarch64__)
    sets[count++] = &tt_kernels_neon;
#endif
    sets[count++] = &tt_kernels_portable;
    return index < count ? sets[index] : NULL;
}

tutti_status tt_kernels_select(const char *name, const tt_kernels **kernels) {
    tt_text names = {0};
    for (size_t i = 0; (*kernels = tt_kernels_available(i)) != NULL; i++) {
        if (!name || strcmp(name, (*kernels)->name) == 0) break;
        tt_text_format(&names, "%s, ", (*kernels)->name);
    }
    tutti_status status = TUTTI_OK;
    if (!*kernels)
        status = TT_FAIL(TUTTI_ERR_USAGE, "this CPU has no kernels '%s'; choose %sor reference",
                         name, tt_text_string(&names));
    tt_text_free(&names);
    return status;
}
