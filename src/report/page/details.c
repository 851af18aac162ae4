/* What is looked up in one run: its workers, epochs, messages, network and config. */
#include <math.h>
#include <stdio.h>

#include "report/markup.h"
#include "report/page/sections.h"
#include "report/page/units.h"
#include "report/page/verdict.h"

enum { MOST_FULL_BARS = 12, MOST_EPOCHS = 200, MOST_MESSAGES = 100 };

/* A part has its figure on it where there is room. */
static void show_part(tt_text *html, const char *class, const char *name, double share,
                      double seconds) {
    if (share < 0.001) return;
    tt_text_format(html, "<span class=\"%s\" style=\"width:%.1f%%\" title=\"%s: %s, %s\">%s</span>",
                   class, 100 * share, name, tt_as_share(share).text, tt_as_duration(seconds).text,
                   share >= 0.12 ? tt_as_share(share).text : "");
}

static void show_bar(tt_text *html, size_t worker, tutti_worker_time time) {
    tutti_worker_time share = tt_time_shares(time);
    tt_text_format(html, "<li><span>worker %zu</span><div>", worker);
    show_part(html, "compute", "compute", share.compute_s, time.compute_s);
    show_part(html, "data", "data wait", share.data_wait_s, time.data_wait_s);
    show_part(html, "exchange", "exchange", share.sync_wait_s, time.sync_wait_s);
    tt_text_format(html, "</div></li>\n");
}

void tt_show_times(tt_text *html, const tt_run *run) {
    if (!run->times.count) return;
    tt_text_format(html,
                   "<section><div class=\"heading\"><h2>Where the time goes</h2>"
                   "<ul class=\"legend\"><li><i class=\"swatch compute\"></i>compute</li>"
                   "<li><i class=\"swatch data\"></i>data wait</li>"
                   "<li><i class=\"swatch exchange\"></i>exchange</li></ul></div>\n"
                   "<ol class=\"card bars%s\">\n",
                   run->times.count > MOST_FULL_BARS ? " many" : "");
    for (size_t i = 0; i < run->times.count; i++)
        show_bar(html, i, run->times.items[i]);
    tt_text_format(html, "</ol></section>\n");
}

static void open_fold(tt_text *html, const char *title, const char *note, bool is_open) {
    tt_text_format(html, "<details class=\"card\"%s><summary><b>%s</b> <span>%s</span></summary>\n",
                   is_open ? " open" : "", title, note);
}

/* Returns the first of the items to show. */
static size_t open_list(tt_text *html, const char *title, size_t count, size_t most, bool is_open) {
    char note[64];
    snprintf(note, sizeof note, "%s%s", count > most ? "the last " : "",
             tt_as_count((double)tt_min(count, most)).text);
    open_fold(html, title, note, is_open);
    return count - tt_min(count, most);
}

void tt_show_epochs(tt_text *html, const tt_run *run) {
    const tt_series *epochs = &run->series[TT_EPOCH], *validation = &run->series[TT_VALIDATION];
    if (!epochs->count) return;
    size_t first = open_list(html, "Epochs", epochs->count, MOST_EPOCHS, false), next = 0;
    tt_text_format(html, "<div class=\"scroll\"><table class=\"epochs\"><thead><tr><th>Epoch</th>"
                         "<th>Loss</th><th>Error</th><th>Valid. loss</th><th>Valid. error</th>"
                         "<th>Rate</th><th>Samples/s</th><th>Time</th></tr></thead><tbody>\n");
    for (const tt_point *e = epochs->items + first; e < epochs->items + epochs->count; e++) {
        while (next < validation->count && validation->items[next].step < e->step)
            next++;
        bool is_validated = next < validation->count && validation->items[next].step == e->step;
        tt_point v = is_validated ? validation->items[next] : (tt_point){.loss = NAN, NAN};
        tt_text_format(html,
                       "<tr><th>%s</th><td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td>"
                       "<td>%s</td><td>%s</td></tr>\n",
                       tt_as_count(e->epoch).text, tt_as_number(e->loss).text,
                       tt_as_error(e->metric).text, tt_as_number(v.loss).text,
                       tt_as_error(v.metric).text, tt_as_amount(e->rate).text,
                       tt_as_amount(e->samples / e->seconds).text, tt_as_duration(e->seconds).text);
    }
    tt_text_format(html, "</tbody></table></div></details>\n");
}

void tt_show_messages(tt_text *html, const tt_run *run) {
    size_t count = run->messages.count;
    bool has_warning = false;
    if (!count) return;
    for (size_t i = 0; i < count; i++)
        has_warning |= run->messages.items[i].is_warning;
    size_t first = open_list(html, "Messages", count, MOST_MESSAGES, has_warning);
    tt_text_format(html, "<ol class=\"messages\">\n");
    for (size_t i = first; i < count; i++) {
        const tt_message *message = &run->messages.items[i];
        tt_text_format(html, "<li><span>%s</span><p>%s", tt_as_date(message->time).text,
                       message->is_warning ? "<b class=\"amiss\">Warning</b> " : "");
        tt_append_escaped(html, message->text);
        tt_text_format(html, "</p></li>\n");
    }
    tt_text_format(html, "</ol></details>\n");
}

/* Its lines all end with a newline. */
static bool has_line(const char *text, const char *line, size_t length) {
    for (; *text; text = strchr(text, '\n') + 1)
        if (strncmp(text, line, length + 1) == 0) return true;
    return false;
}

static void show_config(tt_text *html, const char *config, const char *other) {
    tt_text line = {0};
    tt_text_format(html, "<pre>");
    for (; *config; config += line.length + 1) {
        tt_text_clear(&line);
        tt_text_append(&line, config, strcspn(config, "\n"));
        if (line.out_of_memory) break;
        bool differs = other && line.length && !has_line(other, config, line.length);
        const char *tag = differs ? "mark" : *config == '#' ? "i" : NULL;
        if (tag) tt_text_format(html, "<%s>", tag);
        tt_append_escaped(html, tt_text_string(&line));
        if (tag) tt_text_format(html, "</%s>", tag);
        tt_text_format(html, "\n");
    }
    tt_text_format(html, "</pre>");
    html->out_of_memory |= line.out_of_memory;
    tt_text_free(&line);
}

void tt_show_setup(tt_text *html, const tt_run *run, const tt_run *first) {
    const char *other = first && first != run ? first->config : NULL;
    if (run->picture) {
        open_fold(html, "Network", "", !first);
        tt_text_format(html, "<div class=\"scroll picture\">%s</div></details>\n", run->picture);
    }
    if (run->config) {
        open_fold(html, "Config", other ? "marked where the first run's differs" : "", !first);
        show_config(html, run->config, other);
        tt_text_format(html, "</details>\n");
    }
}
