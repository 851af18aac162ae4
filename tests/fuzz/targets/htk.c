/* HTK feature files. */
#include "fuzz.h"

tutti_status fuzz_run(void) {
    return fuzz_inspect("a.fbank");
}
