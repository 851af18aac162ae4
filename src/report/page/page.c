#include "report/page/page.h"

#include <errno.h>
#include <locale.h>
#include <strings.h>

#include "base/clock.h"
#include "base/file.h"
#include "report/markup.h"
#include "report/page/chart.h"
#include "report/page/sections.h"

#define DOCTYPE "<!DOCTYPE html>"

extern const char tt_report_css[];

static void show_title(tt_text *html, const tt_runs *runs) {
    if (runs->list.count == 1)
        tt_append_escaped(html, runs->list.items[0].name);
    else
        tt_text_format(html, "%zu runs", runs->list.count);
}

/* The policy makes the browser hold the page to its word: no script, and nothing fetched. */
static void show_head(tt_text *html, const tt_runs *runs) {
    tt_text_format(html, DOCTYPE
                   "\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; img-src data:\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n<title>");
    show_title(html, runs);
    tt_text_format(html, " · tutti report</title>\n<style>\n%s</style>\n</head>\n", tt_report_css);
}

static void show_details(tt_text *html, const tt_run *run, const tt_run *first) {
    tt_show_times(html, run);
    tt_text_format(html, "<section>\n");
    tt_show_messages(html, run);
    tt_show_epochs(html, run);
    tt_show_setup(html, run, first);
    tt_text_format(html, "</section>\n");
}

static tutti_status show_one(tt_text *html, tt_runs *runs) {
    const tt_run *run = &runs->list.items[0];
    tt_show_state(html, run);
    tt_text_format(html, "</div>\n");
    tt_show_facts(html, run);
    tt_text_format(html, "</header>\n");
    tt_show_figures(html, run);
    tt_show_verdicts(html, run);
    TT_TRY(tt_show_curves(html, runs));
    show_details(html, run, NULL);
    return TUTTI_OK;
}

static tutti_status show_several(tt_text *html, tt_runs *runs) {
    tt_text_format(html, "</div></header>\n");
    tt_show_comparison(html, runs);
    TT_TRY(tt_show_curves(html, runs));
    for (size_t i = 0; i < runs->list.count; i++) {
        const tt_run *run = &runs->list.items[i];
        tt_text_format(html,
                       "<article id=\"run%zu\"><header><div class=\"title\">"
                       "<h2><i class=\"swatch c%zu\"></i>",
                       i, i % TT_N_COLOURS);
        tt_append_escaped(html, run->name);
        tt_text_format(html, "</h2>");
        tt_show_state(html, run);
        tt_text_format(html, "</div>\n");
        tt_show_facts(html, run);
        tt_text_format(html, "</header>\n");
        tt_show_verdicts(html, run);
        show_details(html, run, runs->list.items);
        tt_text_format(html, "</article>\n");
    }
    return TUTTI_OK;
}

static tutti_status compose(tt_text *html, tt_runs *runs, const char *const *paths,
                            size_t n_paths) {
    for (size_t i = 0; i < n_paths; i++)
        TT_TRY(tt_runs_find(runs, paths[i]));
    TT_TRY(tt_runs_name(runs));
    for (size_t i = 0; i < runs->list.count; i++)
        TT_TRY(tt_run_read(&runs->list.items[i], &runs->arena));
    show_head(html, runs);
    tt_text_format(html, "<body>\n<main>\n<header><p class=\"brand\">tutti report</p>\n"
                         "<div class=\"title\"><h1>");
    show_title(html, runs);
    tt_text_format(html, "</h1>");
    TT_TRY(runs->list.count == 1 ? show_one(html, runs) : show_several(html, runs));
    tt_text_format(html, "<footer>Made by tutti %s, %s</footer>\n</main>\n</body>\n</html>\n",
                   TUTTI_VERSION, tt_as_date(tt_wall_time()).text);
    return tt_text_status(html);
}

static tutti_status print(const tt_text *html) {
    bool is_written = fputs(tt_text_string(html), stdout) != EOF && fflush(stdout) == 0;
    return is_written ? TUTTI_OK : tt_cannot_write("standard output", errno);
}

/* `tutti report -o a/model b/model` must not cost a model. */
static bool holds_other_things(const char *path) {
    const char *dot = strrchr(path, '.');
    if (tt_is_stream(path) || (dot && strncasecmp(dot, ".htm", strlen(".htm")) == 0)) return false;
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char start[sizeof DOCTYPE] = "";
    bool is_other = fgets(start, sizeof start, file) && strcmp(start, DOCTYPE) != 0;
    fclose(file);
    return is_other;
}

static tutti_status save(const tt_text *html, const char *path) {
    if (holds_other_things(path))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s exists and is no page; choose another name", path);
    tt_output output;
    TT_TRY(tt_output_open(&output, path));
    tt_output_write(&output, html->bytes, html->length);
    return tt_output_finish(&output, TUTTI_OK);
}

/* The caller's locale might write a comma into a coordinate. */
tutti_status tt_page_write(const char *const *paths, size_t n_paths, const char *path) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return TT_NO_MEMORY();
    locale_t callers = uselocale(plain);
    tt_runs runs = {0};
    tt_text html = {0};
    tutti_status status = compose(&html, &runs, paths, n_paths);
    if (status == TUTTI_OK) status = path ? save(&html, path) : print(&html);
    tt_text_free(&html);
    tt_runs_free(&runs);
    uselocale(callers);
    freelocale(plain);
    return status;
}
