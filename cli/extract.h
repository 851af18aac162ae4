/* `tutti features`: audio to a Kaldi archive. */
#ifndef TUTTI_CLI_EXTRACT_H
#define TUTTI_CLI_EXTRACT_H

#include "tutti/status.h"

/* Takes the words after the command's name, which end with NULL. Its options are its own. */
tutti_status compute_features(char **words);

#endif
