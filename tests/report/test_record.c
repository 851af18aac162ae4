#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "report/page/run.h"
#include "report/record/tfrecord.h"
#include "support/support.h"
#include "tutti/report.h"

enum { WORKERS = 64, MINIBATCH = 100 };

static tutti_record *open_record(const char *name, int rank) {
    tutti_record *record = NULL;
    tutti_record_options options = {scratch_path(name)};
    assert_ok(tutti_record_open(&(tutti_job_info){rank, WORKERS}, &options, &record));
    return record;
}

/* Steps of one epoch. The loss of step n is n, so a point's loss tells which steps it covers. */
static void train(tutti_record *record, uint64_t first, uint64_t last, double seconds_a_step) {
    static const tutti_worker_time times[WORKERS] = {{1234.567891, 12.345678, 123.456789}};
    for (uint64_t step = first; step <= last; step++) {
        tutti_score loss = {"loss", (double)(step + 1) / 2, true,
                            .weight = (double)step * MINIBATCH};
        tutti_record_listen(&(tutti_event){TUTTI_EVENT_TICK, .epoch = 1, .step = step,
                                           .samples_seen = step * MINIBATCH, .last_minibatch = step,
                                           .samples = step * MINIBATCH, .scores = &loss,
                                           .n_scores = 1, .seconds = (double)step * seconds_a_step,
                                           .worker_times = times, .n_worker_times = WORKERS},
                            record);
    }
}

static const tt_run *read_back(tt_runs *runs, const char *name) {
    assert_ok(tt_runs_find(runs, scratch_path(name)));
    assert_ok(tt_run_read(runs->list.items, &runs->arena));
    return runs->list.items;
}

static void a_million_steps_make_a_small_record(void **state) {
    (void)state;
    tutti_record *record = open_record("long", 0);
    train(record, 1, 1000000, 0.001);
    assert_ok(tutti_record_close(record, TUTTI_OK));
    tt_runs runs = {0};
    const tt_series *points = &read_back(&runs, "long")->series[TT_PROGRESS];
    assert_in_range(points->count, 1800, 2200);
    assert_true(tt_series_last(points).step > 995000);
    for (size_t i = 1; i < points->count; i++) {
        double before = points->items[i - 1].step, step = points->items[i].step;
        assert_close(points->items[i].samples, (step - before) * MINIBATCH, 0);
        assert_close(points->items[i].loss, (before + 1 + step) / 2, 1e-6);
    }
    tt_runs_free(&runs);

    struct stat page;
    assert_ok(tutti_report_write(&(const char *){scratch_path("long")}, 1, scratch_path("page")));
    assert_int_equal(stat(scratch_path("page"), &page), 0);
    assert_in_range(page.st_size, 10000, 40000);
}

static void slow_steps_get_a_point_every_five_minutes(void **state) {
    (void)state;
    tutti_record *record = open_record("slow", 0);
    train(record, 1, 2000, 100);
    assert_ok(tutti_record_close(record, TUTTI_OK));
    tt_runs runs = {0};
    assert_close(tt_series_last(&read_back(&runs, "slow")->series[TT_PROGRESS]).seconds, 300, 0);
    tt_runs_free(&runs);
}

/* All 7 errors are the first step's, and 7 / n * n is not always 7. */
static void steps_without_errors_have_exactly_none(void **state) {
    (void)state;
    tutti_record *record = open_record("flawless", 0);
    for (uint64_t step = 1; step <= 100; step++) {
        tutti_score errors = {"errors", 7 / (double)step, .weight = (double)step};
        tutti_record_listen(&(tutti_event){TUTTI_EVENT_TICK, .step = step, .last_minibatch = step,
                                           .samples = step, .scores = &errors, .n_scores = 1,
                                           .worker_times = &(tutti_worker_time){1},
                                           .n_worker_times = 1},
                            record);
    }
    assert_ok(tutti_record_close(record, TUTTI_OK));
    tt_runs runs = {0};
    const tt_series *points = &read_back(&runs, "flawless")->series[TT_PROGRESS];
    assert_int_equal(points->count, 100);
    for (size_t i = 1; i < points->count; i++)
        assert_true(points->items[i].metric == 0);
    tt_runs_free(&runs);
}

static void a_run_is_live_until_it_is_closed(void **state) {
    (void)state;
    tutti_record *record = open_record("live", 0);
    train(record, 1, 30, 1);
    train(record, 11, 15, 1); /* going back replaces the file, which must stay locked */
    tt_runs live = {0}, ended = {0};
    const tt_run *run = read_back(&live, "live");
    assert_int_equal(run->state, TT_RUN_LIVE);
    assert_close(tt_series_last(&run->series[TT_PROGRESS]).step, 15, 0);
    assert_fails(tutti_record_close(record, tutti_fail(TUTTI_ERR_DATA, "no lexicon")),
                 TUTTI_ERR_DATA, "no lexicon");
    run = read_back(&ended, "live");
    assert_int_equal(run->state, TT_RUN_FAILED);
    assert_string_equal(run->last_words, "no lexicon");
    tt_runs_free(&live);
    tt_runs_free(&ended);
}

static double last_step_of(const char *name) {
    tt_runs runs = {0};
    double step = tt_series_last(&read_back(&runs, name)->series[TT_PROGRESS]).step;
    tt_runs_free(&runs);
    return step;
}

static void an_older_run_stays_until_a_fresh_one_saves(void **state) {
    (void)state;
    const tutti_event saved = {TUTTI_EVENT_CHECKPOINT, .path = "somewhere"};
    const struct {
        uint64_t steps;
        bool saves;
        double step_afterwards;
    } tries[] = {{30, true, 30}, {5, false, 30}, {7, true, 7}};
    for (size_t i = 0; i < TT_COUNT(tries); i++) {
        tutti_record *record = open_record("again", 0);
        train(record, 1, tries[i].steps, 1);
        assert_close(last_step_of("again"), (double)tries[i].steps, 0);
        if (tries[i].saves) tutti_record_listen(&saved, record);
        assert_int_equal(tutti_record_close(record, TUTTI_ERR_DATA), TUTTI_ERR_DATA);
        assert_close(last_step_of("again"), tries[i].step_afterwards, 0);
    }
}

static void only_worker_0_writes_and_says_what_it_could_not(void **state) {
    (void)state;
    scratch_text("file", "");
    for (int rank = 0; rank < 2; rank++) {
        tutti_record *record = open_record("file/model", rank);
        train(record, 1, 3, 1);
        assert_int_equal(tutti_record_close(record, TUTTI_OK), rank ? TUTTI_OK : TUTTI_ERR_USAGE);
    }
}

static void a_frame_with_any_byte_changed_is_refused(void **state) {
    (void)state;
    char frame[32];
    tt_buffer read = {0};
    FILE *stream = fmemopen(frame, sizeof frame, "w+");
    setbuf(stream, NULL);
    tt_tfrecord_write(stream, "123456789", 9);
    long size = ftell(stream);
    for (long changed = 0; changed <= size; changed++) {
        frame[changed] ^= 1;
        rewind(stream);
        assert_int_equal(tt_tfrecord_read(stream, &read), changed == size);
        frame[changed] ^= 1;
    }
    assert_memory_equal(read.items, "123456789", 9);
    free(read.items);
    fclose(stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_steps_make_a_small_record),
        cmocka_unit_test(slow_steps_get_a_point_every_five_minutes),
        cmocka_unit_test(steps_without_errors_have_exactly_none),
        cmocka_unit_test(a_run_is_live_until_it_is_closed),
        cmocka_unit_test(an_older_run_stays_until_a_fresh_one_saves),
        cmocka_unit_test(only_worker_0_writes_and_says_what_it_could_not),
        cmocka_unit_test(a_frame_with_any_byte_changed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
