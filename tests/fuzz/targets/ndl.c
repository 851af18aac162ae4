#include "fuzz.h"

tutti_status fuzz_run(void) {
    return fuzz_network("NDLNetworkBuilder = [ networkDescription = a.ndl ]");
}
