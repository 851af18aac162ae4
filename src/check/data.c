#include "check/data.h"

#include <math.h>

#include "data/formats/text.h"
#include "data/index/survey.h"
#include "data/reader.h"

static const double PERIODS_IN_AN_HOUR = 36e9, USUAL_PERIOD = 1e5; /* in units of 100 ns */

/* What stopped the whole reader need not hide the faults of its other streams. */
static tutti_status check_streams_apart(tt_findings *findings, const tutti_reader_options *whole) {
    for (size_t i = 0; i < whole->n_streams; i++) {
        tutti_stream_options stream = whole->streams[i];
        if (tt_format_of(stream.format)->shares_files) continue;
        stream.repeat_over_utterance = stream.is_counted = false;
        tutti_reader_options options = {&stream, 1, .cache = whole->cache,
                                        .allow_commands = whole->allow_commands};
        tutti_reader *reader = NULL;
        tutti_status status = tt_reader_survey(&options, tt_findings_problems(findings), &reader);
        tt_reader_close(reader);
        TT_TRY(tt_findings_absorb(findings, status));
    }
    return TUTTI_OK;
}

tutti_status tt_check_data(tt_findings *findings, const tutti_reader_options *options,
                           tutti_reader **reader) {
    tutti_status status = tt_reader_survey(options, tt_findings_problems(findings), reader);
    TT_TRY(tt_findings_absorb(findings, status));
    return status == TUTTI_ERR_DATA ? check_streams_apart(findings, options) : TUTTI_OK;
}

tutti_status tt_check_held_out(tt_findings *findings, const tutti_reader *training,
                               const tutti_reader *validation) {
    if (!training || !validation) return TUTTI_OK;
    return tt_survey_overlap(tt_reader_corpus(training), tt_reader_surveyed(training),
                             tt_reader_corpus(validation), tt_reader_surveyed(validation),
                             tt_findings_problems(findings));
}

/* Kaldi's and NumPy's files do not say how long a frame is. */
static double count_hours(const tt_corpus *corpus) {
    const tt_member *leader = corpus->members;
    if (!leader->source.format->has_context) return NAN;
    double frames = 0, period = leader->source.frame_period;
    for (size_t i = 0; i < corpus->n_utterances; i++)
        frames += leader->places.items[i].n_frames;
    return frames * (period > 0 ? period : USUAL_PERIOD) / PERIODS_IN_AN_HOUR;
}

void tt_report_data(const tt_findings *findings, const tutti_reader *reader,
                    tt_data_report report) {
    if (!reader) return;
    const tt_corpus *corpus = tt_reader_corpus(reader);
    report.list = corpus->members->source.lists->path;
    report.utterances = corpus->n_utterances;
    report.samples = corpus->n_samples;
    report.hours = count_hours(corpus);
    findings->request->data(&report, findings->request->user);
}

typedef struct namer {
    tt_arena *arena;
    const uint64_t *counts;
    size_t n_classes, next_class;
    const char **next_name;
} namer;

static tutti_status name_if_unseen(tt_line *line, void *user) {
    namer *n = user;
    if (n->next_class == n->n_classes || n->counts[n->next_class++] > 0) return TUTTI_OK;
    *n->next_name = tt_arena_string(n->arena, tt_next_word(&line->text));
    return *n->next_name++ ? TUTTI_OK : TT_NO_MEMORY();
}

static tutti_status find_unseen(tt_class_report *report, const uint64_t *counts, tutti_path list,
                                tt_arena *arena) {
    size_t *unseen = TT_ARENA_NEW(arena, size_t, report->n_classes);
    const char **names = TT_ARENA_NEW(arena, const char *, report->n_classes);
    if (!unseen || !names) return TT_NO_MEMORY();
    for (size_t i = 0; i < report->n_classes; i++) {
        names[i] = ""; /* for a class beyond the list */
        if (counts[i] == 0) unseen[report->n_unseen++] = i;
    }
    report->unseen = unseen;
    if (!list.path) return TUTTI_OK;
    report->names = names;
    return tt_each_line(list, name_if_unseen, &(namer){arena, counts, report->n_classes, 0, names});
}

tutti_status tt_report_classes(const tt_findings *findings, const char *command,
                               const tutti_reader_options *options, const tutti_reader *reader) {
    tutti_status status = TUTTI_OK;
    for (size_t i = 0; reader && i < options->n_streams && status == TUTTI_OK; i++) {
        const uint64_t *counts = tt_reader_surveyed(reader)->class_counts[i];
        if (!counts) continue;
        const tt_column_info *column = &tt_reader_corpus(reader)->infos[i];
        tt_class_report report = {command, column->name, column->dim};
        tt_arena arena = {0};
        status = find_unseen(&report, counts, options->streams[i].state_list, &arena);
        if (status == TUTTI_OK) findings->request->classes(&report, findings->request->user);
        tt_arena_free(&arena);
    }
    return status;
}
