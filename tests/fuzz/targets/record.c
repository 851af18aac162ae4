/* A run's record: made into a page, and then resumed. */
#include "fuzz.h"
#include "tutti/report.h"

tutti_status fuzz_run(void) {
    TT_TRY(tutti_report_write(&(const char *){"."}, 1, "page"));
    tutti_record *record = NULL;
    TT_TRY(tutti_record_open(&(tutti_job_info){0}, &(tutti_record_options){"a"}, &record));
    tutti_record_listen(&(tutti_event){TUTTI_EVENT_EPOCH_START, .step = 25}, record);
    return tutti_record_close(record, TUTTI_OK);
}
