/* The part of a check that concerns one reader's data. */
#ifndef TUTTI_CHECK_DATA_H
#define TUTTI_CHECK_DATA_H

#include "check/findings.h"
#include "tutti/reader.h"

/* Reads all the data, and lists its problems. `*reader` has what is sound of it, or is NULL if a
 * problem concerns the whole. */
TT_MUST_USE tutti_status tt_check_data(tt_findings *findings, const tutti_reader_options *options,
                                       tutti_reader **reader);

/* Lists the utterances that both have. Either reader may be NULL, here and below. */
TT_MUST_USE tutti_status tt_check_held_out(tt_findings *findings, const tutti_reader *training,
                                           const tutti_reader *validation);

/* Completes a report that says whose data it is, and hands it on. */
void tt_report_data(const tt_findings *findings, const tutti_reader *reader, tt_data_report report);
TT_MUST_USE tutti_status tt_report_classes(const tt_findings *findings, const char *command,
                                           const tutti_reader_options *options,
                                           const tutti_reader *reader);

#endif
