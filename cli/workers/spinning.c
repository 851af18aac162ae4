/* By default an OpenMP thread spins for milliseconds at each barrier. Where other programs share
 * the cores, it then keeps the thread that it waits for from running, and a step takes many times
 * longer. GCC's runtime reads the limit only while it is loaded, before main. */
#include "workers/spinning.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* About 0.2 ms: longer than threads mostly wait for each other on idle cores. */
static const char spins[] = "10000";

void limit_spinning(char **argv) {
    if (getenv("GOMP_SPINCOUNT") || getenv("OMP_WAIT_POLICY")) return;
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0) return;
    if (setenv("GOMP_SPINCOUNT", spins, 0) == 0) execv(self, argv);
}
