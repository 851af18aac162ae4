#include "tutti/report.h"

#include "api/check.h"
#include "report/console.h"
#include "report/json_log.h"
#include "report/page/page.h"
#include "report/progress.h"
#include "report/record/record.h"

tutti_status tutti_console_open(const tutti_job_info *job, const tutti_console_options *options,
                                tutti_console **console) {
    TT_REQUIRE(job && console);
    return tt_console_open(job, options ? options : &(tutti_console_options){0}, console);
}

void tutti_console_listen(const tutti_event *event, void *console) {
    if (event && console) tt_console_show(console, event);
}

tutti_status tutti_console_close(tutti_console *console, tutti_status status) {
    return tt_console_close(console, status);
}

bool tutti_progress_line(const tutti_event *event, const char *tag, char *line, size_t size) {
    if (!event || !line || size == 0) return false;
    tt_text text = {0};
    tt_word_progress(&text, event, tag);
    snprintf(line, size, "%s", tt_text_string(&text));
    bool has_line = text.length > 0;
    tt_text_free(&text);
    return has_line;
}

void tutti_progress_listen(const tutti_event *event, void *stream) {
    char line[256];
    if (!tutti_progress_line(event, NULL, line, sizeof line)) return;
    fprintf(stream ? stream : stdout, "%s\n", line);
    fflush(stream ? stream : stdout);
}

tutti_status tutti_json_log_open(const tutti_job_info *job, FILE *stream, tutti_json_log **log) {
    TT_REQUIRE(job && stream && log);
    return tt_json_log_open(job, stream, log);
}

void tutti_json_log_listen(const tutti_event *event, void *log) {
    if (event && log) tt_json_log_write(log, event);
}

tutti_status tutti_json_log_close(tutti_json_log *log, tutti_status status) {
    return log ? tt_json_log_close(log, status) : status;
}

tutti_status tutti_record_open(const tutti_job_info *job, const tutti_record_options *options,
                               tutti_record **record) {
    TT_REQUIRE(job && options && record);
    return tt_record_open(job, options, record);
}

void tutti_record_listen(const tutti_event *event, void *record) {
    if (event && record) tt_record_hear(record, event);
}

tutti_status tutti_record_close(tutti_record *record, tutti_status status) {
    return record ? tt_record_close(record, status) : status;
}

tutti_status tutti_report_write(const char *const *runs, size_t n_runs, const char *path) {
    TT_REQUIRE(runs && n_runs);
    for (size_t i = 0; i < n_runs; i++)
        TT_REQUIRE(runs[i]);
    return tt_page_write(runs, n_runs, path);
}
