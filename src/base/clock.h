#ifndef TUTTI_BASE_CLOCK_H
#define TUTTI_BASE_CLOCK_H

/* Seconds on a clock that never goes back. */
double tt_now(void);
/* Seconds since 1970, to the millisecond. */
double tt_wall_time(void);

#endif
