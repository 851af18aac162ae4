#include <stdlib.h>

#include "base/array.h"
#include "support/support.h"
#include "tutti/report.h"

static const tutti_job_info job = {
    .workers = 3, .n_hosts = 2, .hosts = (const char *const[]){"ada", "bob"}};
static const tutti_event start = {
    .kind = TUTTI_EVENT_START, .kernels = "avx2", .threads = 4, .parameters = 99};
static const tutti_event warning = {.kind = TUTTI_EVENT_WARNING, .message = "100%s odd"};
static const tutti_score scores[] = {{"Error", 0.1382, .weight = 250},
                                     {"CE", 0.33839492, true, true, 250}};

static char screen[4096];

/* Shows the events and closes with `status`, which is returned as the console leaves it. */
static tutti_status show(tutti_console_options options, const tutti_event *events, size_t n,
                         tutti_status status) {
    options.screen = fmemopen(screen, sizeof screen, "w");
    tutti_console *console;
    assert_ok(tutti_console_open(&job, &options, &console));
    for (size_t i = 0; i < n; i++)
        tutti_console_listen(&events[i], console);
    tt_error_set("a.cntk:3: wrong");
    status = tutti_console_close(console, status);
    fclose(options.screen);
    return status;
}

static tutti_event figures(tutti_event_kind kind) {
    return (tutti_event){.kind = kind,
                         .epoch = 2,
                         .n_epochs = 3,
                         .samples_seen = 5000000000,
                         .samples_done = 250,
                         .samples_due = 10000,
                         .first_minibatch = 1,
                         .last_minibatch = 10,
                         .samples = 250,
                         .scores = scores,
                         .n_scores = 2,
                         .seconds = 0.5,
                         .learning_rate = 0.008,
                         .momentum = 0.9,
                         .minibatch_size = 25};
}

static void lines_are_cntks(void **state) {
    (void)state;
    const tutti_event events[] = {figures(TUTTI_EVENT_EPOCH_START), figures(TUTTI_EVENT_PROGRESS),
                                  figures(TUTTI_EVENT_EPOCH), figures(TUTTI_EVENT_VALIDATION),
                                  figures(TUTTI_EVENT_EVAL)};
    assert_ok(show((tutti_console_options){.trace_level = 1}, events, TT_COUNT(events), TUTTI_OK));
    assert_string_equal(
        screen,
        "Starting Epoch 2: learning rate per sample = 0.008000  effective momentum = 0.900000  "
        "momentum as time constant = 237.3 samples\n"
        " Epoch[ 2 of 3]-Minibatch[   1-  10, 2.50%]: Error = 0.13820000 * 250; CE = 0.33839492 * "
        "250; time = 0.5000s; samplesPerSecond = 500.0\n"
        "Finished Epoch[ 2 of 3]: [Training] Error = 0.13820000 * 250; CE = 0.33839492 * 250; "
        "totalSamplesSeen = 5000000000; learningRatePerSample = 0.0080000004; epochTime=0.5s\n"
        "Finished Epoch[ 2 of 3]: [Validate] Error = 0.13820000 * 250; CE = 0.33839492 * 250\n"
        "Final Results: Minibatch[1-10]: Error = 0.13820000 * 250; CE = 0.33839492 * 250; "
        "perplexity = 1.40269435\n"
        "COMPLETED.\n");
    assert_ok(show((tutti_console_options){.progress_tracing = true}, events, 3, TUTTI_OK));
    assert_null(strstr(screen, "Minibatch"));
    assert_contains(screen, "\nPROGRESS: 66.67%\nEVALERR: 13.82%\n");
}

static void a_tiny_rate_is_not_shown_as_zero(void **state) {
    (void)state;
    tutti_event opening = figures(TUTTI_EVENT_EPOCH_START);
    opening.learning_rate = 2.03e-8;
    assert_ok(show((tutti_console_options){0}, &opening, 1, TUTTI_OK));
    assert_contains(screen, "learning rate per sample = 2.03e-08  effective");
}

static void counts_and_tiny_means_have_their_own_forms(void **state) {
    (void)state;
    tutti_event event = figures(TUTTI_EVENT_VALIDATION);
    event.scores = (const tutti_score[]){{"nats", 1.5e-7, true, .weight = 250},
                                         {"errs", 0.1382, .weight = 33},
                                         {"ctc_loss", 2, .weight = 7.5}};
    event.n_scores = 3;
    assert_ok(show((tutti_console_options){0}, &event, 1, TUTTI_OK));
    assert_contains(screen, "nats = 1.50000000e-07 * 250; errs = 13.820% * 33; "
                            "ctc_loss = 2.00000000 * 7.50\n");
}

static void the_job_comes_first_and_once(void **state) {
    (void)state;
    const tutti_event events[] = {warning, start, start};
    assert_ok(show((tutti_console_options){0}, events, 3, TUTTI_OK));
    assert_string_equal(strchr(screen, ':'),
                        ": 3 workers on ada, bob; 4 threads each; avx2 kernels; 99 parameters\n"
                        "WARNING: 100%s odd\nCOMPLETED.\n");
    assert_int_equal(show((tutti_console_options){0}, events, 1, TUTTI_ERR_DATA), TUTTI_ERR_DATA);
    assert_string_equal(screen, "WARNING: 100%s odd\nEXCEPTION occurred: a.cntk:3: wrong\n");
}

static void the_bar_makes_way_for_lines(void **state) {
    (void)state;
    const tutti_event events[] = {start, figures(TUTTI_EVENT_TICK), warning};
    assert_ok(show((tutti_console_options){.columns = 60}, events, 3, TUTTI_OK));
    assert_contains(screen, "  2%\033[?7h\r\033[KWARNING");
    assert_ok(show((tutti_console_options){0}, events, 3, TUTTI_OK));
    assert_null(strpbrk(screen, "\r\033"));
}

static void a_file_takes_the_log_and_both_take_the_error(void **state) {
    (void)state;
    tutti_console_options options = {.path = scratch_path("new/log"), .timestamps = true};
    assert_ok(show(options, &warning, 1, TUTTI_OK));
    options.append = true;
    assert_fails(show(options, NULL, 0, TUTTI_ERR_USAGE), TUTTI_ERR_USAGE, "a.cntk:3: wrong");
    assert_string_equal(strchr(screen, '\n'), "\nEXCEPTION occurred: a.cntk:3: wrong\n");

    const char *expected[] = {"WARNING: 100%s odd\n", "__COMPLETED__\n",
                              "EXCEPTION occurred: a.cntk:3: wrong\n"};
    FILE *log = fopen(options.path, "r");
    for (size_t i = 0; i < TT_COUNT(expected); i++) {
        char line[100] = "";
        assert_non_null(fgets(line, sizeof line, log));
        assert_string_equal(line + strlen("MM/DD/YYYY HH:MM:SS: "), expected[i]);
    }
    fclose(log);
}

static void a_log_that_cannot_be_written_is_a_failure(void **state) {
    (void)state;
    assert_fails(show((tutti_console_options){.path = "/dev/full"}, &start, 1, TUTTI_OK),
                 TUTTI_ERR_SYSTEM, "cannot write the log /dev/full: No space left");
    tutti_console *console;
    tutti_console_options folder = {.path = scratch_path("."), .origin = "a.cntk:2"};
    assert_fails(tutti_console_open(&job, &folder, &console), TUTTI_ERR_USAGE,
                 "a.cntk:2: cannot write the log");
}

int main(void) {
    setenv("NO_COLOR", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_cntks),
        cmocka_unit_test(a_tiny_rate_is_not_shown_as_zero),
        cmocka_unit_test(counts_and_tiny_means_have_their_own_forms),
        cmocka_unit_test(the_job_comes_first_and_once),
        cmocka_unit_test(the_bar_makes_way_for_lines),
        cmocka_unit_test(a_file_takes_the_log_and_both_take_the_error),
        cmocka_unit_test(a_log_that_cannot_be_written_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
