/* Assembles a config's text from arguments, files and includes, noting where each line is from. */
#ifndef TUTTI_CNTK_LANGUAGE_SOURCE_H
#define TUTTI_CNTK_LANGUAGE_SOURCE_H

#include "cntk/language/document.h"

/* Fills a zeroed document and parses its top level. Free the document even after a failure. */
TT_MUST_USE tutti_status tt_document_load(tt_document *document, const char *const *arguments,
                                          size_t n_arguments);

/* Reads a further file, such as a network's, into a setting that belongs to no block. Its comments,
 * includes and variables are as in a config. */
tt_setting tt_document_read_more(tt_document *document, const char *path, const char *origin);
/* The file of that name beside the one of `origin`, if there is one; else `path`. */
const char *tt_document_beside(tt_document *document, const char *origin, const char *path);

#endif
