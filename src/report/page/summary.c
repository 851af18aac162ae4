/* What is read first: how a run stands, and what to make of it. */
#include <math.h>

#include "report/markup.h"
#include "report/page/chart.h"
#include "report/page/sections.h"
#include "report/page/verdict.h"

static const char *const tones[] = {[TT_CALM] = "calm", [TT_AMISS] = "amiss", [TT_GRAVE] = "grave"};

void tt_show_state(tt_text *html, const tt_run *run) {
    static const struct {
        const char *word, *tone;
    } states[] = {
        [TT_RUN_KILLED] = {"killed", "amiss"},     [TT_RUN_LIVE] = {"running", "live"},
        [TT_RUN_DONE] = {"finished", "calm"},      [TT_RUN_STOPPED] = {"stopped", "amiss"},
        [TT_RUN_DIVERGED] = {"diverged", "grave"}, [TT_RUN_FAILED] = {"failed", "grave"},
    };
    tt_text_format(html, "<span class=\"state %s\">%s</span>", states[run->state].tone,
                   states[run->state].word);
}

static void show_count(tt_text *html, const char *before, double count, const char *noun) {
    tt_text_format(html, "%s%s %s%s", before, tt_as_count(count).text, noun, count == 1 ? "" : "s");
}

void tt_show_facts(tt_text *html, const tt_run *run) {
    tt_text_format(html, "<p class=\"path\">");
    tt_append_escaped(html, run->model_path);
    tt_text_format(html, "</p>\n<ul class=\"facts\">");
    if (run->kernels) {
        show_count(html, "<li>", run->workers, "worker");
        if (run->hosts > 1) show_count(html, " on ", run->hosts, "host");
        show_count(html, " × ", run->threads, "thread");
        tt_text_format(html, "</li><li>");
        tt_append_escaped(html, run->kernels);
        tt_text_format(html, " kernels</li><li>%s parameters</li>",
                       tt_as_amount(run->parameters).text);
    }
    tt_text_format(html, "<li>last event %s</li></ul>\n", tt_as_date(run->updated).text);
}

static void show_tile(tt_text *html, const char *name, tt_label value, const char *note,
                      tt_label in_note) {
    tt_text_format(html, "<div><dt>%s</dt><dd><b>%s</b><span>%s%s</span></dd></div>\n", name,
                   value.text, note, in_note.text);
}

static void show_validation(tt_text *html, const char *name, const tt_series *series,
                            bool is_metric) {
    tt_point last = tt_series_last(series), best = tt_series_best(series, is_metric);
    tt_unit *unit = is_metric ? tt_as_error : tt_as_number;
    if (isnan(best.step)) return;
    tt_text_format(html, "<div><dt>%s</dt><dd><b>%s</b><span>", name,
                   unit(is_metric ? last.metric : last.loss).text);
    if (best.step == last.step)
        tt_text_format(html, "in epoch %s, the best", tt_as_count(best.epoch).text);
    else
        tt_text_format(html, "best: %s in epoch %s", unit(is_metric ? best.metric : best.loss).text,
                       tt_as_count(best.epoch).text);
    tt_text_format(html, "</span></dd></div>\n");
}

static void show_epochs_done(tt_text *html, const tt_run *run) {
    tt_text_format(html, "%s",
                   tt_as_count(fmax(0, tt_series_last(&run->series[TT_EPOCH]).epoch)).text);
    if (run->planned_epochs > 0)
        tt_text_format(html, "<small> of %s</small>", tt_as_count(run->planned_epochs).text);
}

void tt_show_figures(tt_text *html, const tt_run *run) {
    tt_point training = tt_run_training(run), total = tt_run_total(run);
    if (isnan(total.step)) return;
    const tt_series *validation = &run->series[TT_VALIDATION];
    tt_label epoch = tt_as_count(training.epoch);
    tt_text_format(html, "<dl class=\"card tiles\">\n");
    show_validation(html, "Validation error", validation, true);
    show_validation(html, "Validation loss", validation, false);
    if (!validation->count && !isnan(training.metric))
        show_tile(html, "Training error", tt_as_error(training.metric), "in epoch ", epoch);
    show_tile(html, "Training loss", tt_as_number(training.loss), "in epoch ", epoch);
    show_tile(html, "Speed", tt_as_amount(total.samples / total.seconds), "samples a second",
              (tt_label){0});
    tt_text_format(html, "<div><dt>Epochs</dt><dd><b>");
    show_epochs_done(html, run);
    show_count(html, "</b><span>", total.step, "step");
    tt_text_format(html, " in %s</span></dd></div></dl>\n", tt_as_duration(total.seconds).text);
}

static void show_verdict(tt_text *html, tt_verdict verdict) {
    if (!verdict.title) return;
    tt_text_format(html, "<div class=\"verdict %s\"><p><b>%s.</b> %s</p>", tones[verdict.tone],
                   verdict.title, verdict.finding);
    if (verdict.advice) tt_text_format(html, "<p class=\"advice\">%s</p>", verdict.advice);
    tt_text_format(html, "</div>\n");
}

void tt_show_verdicts(tt_text *html, const tt_run *run) {
    show_verdict(html, tt_judge_learning(run));
    if (run->last_words && *run->last_words) {
        tt_text_format(html, "<div class=\"verdict %s\"><p class=\"said\">",
                       tones[run->state == TT_RUN_STOPPED ? TT_AMISS : TT_GRAVE]);
        tt_append_escaped(html, run->last_words);
        tt_text_format(html, "</p></div>\n");
    }
    show_verdict(html, tt_judge_speed(run));
}

static void show_row(tt_text *html, const tt_run *run, size_t index) {
    const tt_series *validation = &run->series[TT_VALIDATION];
    tt_point total = tt_run_total(run);
    tt_text_format(html, "<tr><th><a href=\"#run%zu\"><i class=\"swatch c%zu\"></i>", index,
                   index % TT_N_COLOURS);
    tt_append_escaped(html, run->name);
    tt_text_format(html, "</a></th><td>%s</td><td>%s</td><td>%s</td><td>",
                   tt_as_error(tt_series_best(validation, true).metric).text,
                   tt_as_number(tt_series_best(validation, false).loss).text,
                   tt_as_number(tt_run_training(run).loss).text);
    show_epochs_done(html, run);
    tt_text_format(html,
                   "</td><td>%s</td><td>%s</td><td>%s</td><td class=\"words\">%s</td>"
                   "<td class=\"words\">",
                   tt_as_count(run->workers).text, tt_as_amount(total.samples / total.seconds).text,
                   tt_as_duration(total.seconds).text, tt_judge_speed(run).word);
    tt_show_state(html, run);
    tt_verdict learning = tt_judge_learning(run);
    if (learning.title && run->state != TT_RUN_DIVERGED)
        tt_text_format(html, " <span class=\"state %s\">%s</span>", tones[learning.tone],
                       learning.word);
    tt_text_format(html, "</td></tr>\n");
}

void tt_show_comparison(tt_text *html, const tt_runs *runs) {
    tt_text_format(html, "<div class=\"card scroll\"><table class=\"runs\"><thead><tr><th>Run</th>"
                         "<th>Best valid. error</th><th>Best valid. loss</th><th>Training loss</th>"
                         "<th>Epochs</th><th>Workers</th><th>Samples/s</th><th>Time</th>"
                         "<th class=\"words\">Limited by</th><th class=\"words\">State</th></tr>"
                         "</thead><tbody>\n");
    for (size_t i = 0; i < runs->list.count; i++)
        show_row(html, &runs->list.items[i], i);
    tt_text_format(html, "</tbody></table></div>\n");
}
