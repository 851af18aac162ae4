#include "fuzz.h"

tutti_status fuzz_run(void) {
    return fuzz_network("BrainScriptNetworkBuilder = { include 'a.bs' }");
}
