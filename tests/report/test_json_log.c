#include "support/support.h"
#include "tutti/report.h"

static const tutti_job_info job = {.workers = 3};

/* Read before the log is closed, since each line must be flushed. */
static const char *line_of(tutti_event event) {
    static char all[1024], flushed[sizeof all];
    memset(all, 0, sizeof all);
    FILE *stream = fmemopen(all, sizeof all, "w");
    tutti_json_log *log;
    assert_ok(tutti_json_log_open(&job, stream, &log));
    tutti_json_log_listen(&event, log);
    memcpy(flushed, all, sizeof all);
    assert_ok(tutti_json_log_close(log, TUTTI_OK));
    fclose(stream);
    return flushed;
}

static void scores_go_by_role(void **state) {
    (void)state;
    const tutti_score scores[] = {{"a", 0.25}, {"b", 1.5, true}, {"c", 7}, {"d", NAN, true}};
    tutti_event event = {.kind = TUTTI_EVENT_EVAL, .samples = 9, .scores = scores, .n_scores = 4};
    assert_string_equal(line_of(event),
                        "{\"event\": \"eval\", \"samples\": 9, \"loss\": 1.5, \"metric\": 0.25, "
                        "\"scores\": {\"a\": 0.25, \"b\": 1.5, \"c\": 7.0, \"d\": null}, "
                        "\"skipped_utterances\": 0, \"tolerated_errors\": 0}\n");
    event.scores = scores + 3;
    event.n_scores = 1;
    assert_contains(line_of(event), "\"loss\": null, \"metric\": null, \"skipped");
}

static void a_hash_has_sixteen_digits(void **state) {
    (void)state;
    assert_contains(line_of((tutti_event){.kind = TUTTI_EVENT_EPOCH, .params_hash = 0xAB}),
                    "\"params_hash\": \"00000000000000ab\"");
}

static void any_path_gives_valid_json(void **state) {
    (void)state;
    assert_string_equal(line_of((tutti_event){.kind = TUTTI_EVENT_DONE, .path = "é\"\n\xE9/\xC3"}),
                        "{\"event\": \"done\", \"model\": \"é\\\"\\n\uFFFD/\uFFFD\"}\n");
}

static void other_events_have_no_line(void **state) {
    (void)state;
    assert_string_equal(line_of((tutti_event){.kind = TUTTI_EVENT_TICK}), "");
    assert_string_equal(line_of((tutti_event){.kind = TUTTI_EVENT_PROGRESS, .epoch = 0}), "");
}

static void a_lost_line_is_a_failure(void **state) {
    (void)state;
    FILE *full = fopen("/dev/full", "w");
    tutti_json_log *log;
    assert_ok(tutti_json_log_open(&job, full, &log));
    tutti_json_log_listen(&(tutti_event){.kind = TUTTI_EVENT_START}, log);
    assert_fails(tutti_json_log_close(log, TUTTI_OK), TUTTI_ERR_SYSTEM, "No space left");
    fclose(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_go_by_role),         cmocka_unit_test(a_hash_has_sixteen_digits),
        cmocka_unit_test(any_path_gives_valid_json), cmocka_unit_test(other_events_have_no_line),
        cmocka_unit_test(a_lost_line_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
