#include "report/colour.h"

#include <stdlib.h>
#include <string.h>

bool tt_colour_is_welcome(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0;
}
