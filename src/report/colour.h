/* Whether a terminal may get colour and bold text. */
#ifndef TUTTI_REPORT_COLOUR_H
#define TUTTI_REPORT_COLOUR_H

#include <stdbool.h>

/* Not with NO_COLOR (no-color.org), nor on a dumb one. */
bool tt_colour_is_welcome(void);

#endif
