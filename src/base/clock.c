#include "base/clock.h"

#include <time.h>

double tt_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double tt_wall_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long milliseconds = now.tv_nsec / 1000000;
    return (double)now.tv_sec + 1e-3 * (double)milliseconds;
}
