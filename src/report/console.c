#include "report/console.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "report/bar.h"
#include "report/colour.h"
#include "report/wording.h"

#define ERASE_LINE "\r\033[K"
#define WITHOUT_WRAPPING(text) "\033[?7l" text "\033[?7h" /* in case the window has shrunk */

static const char YELLOW[] = "\033[33m", RED[] = "\033[31m", PLAIN[] = "\033[m";

struct tutti_console {
    const tutti_job_info *job;
    tutti_console_options options;
    FILE *file;
    char *path;
    int file_error;  /* the first, as an errno value */
    bool is_holding; /* lines back, since the job's own must be the first */
    tt_text line, unwritten;
    tt_bar bar;
    bool has_bar, shows_bar;
};

static bool is_terminal(FILE *screen) {
    const char *kind = getenv("TERM");
    return isatty(fileno(screen)) && !(kind && strcmp(kind, "dumb") == 0);
}

static int screen_width(const tutti_console *console) {
    struct winsize size;
    if (console->options.columns > 0) return console->options.columns;
    bool is_known = ioctl(fileno(console->options.screen), TIOCGWINSZ, &size) == 0 && size.ws_col;
    return is_known ? size.ws_col : 80;
}

static void draw_bar(tutti_console *console, const tutti_event *tick) {
    double now = tt_now();
    if (!console->has_bar || !tt_bar_follow(&console->bar, tick, now)) return;
    char text[TT_BAR_SIZE];
    tt_bar_word(&console->bar, tick, now, screen_width(console), text);
    fprintf(console->options.screen, ERASE_LINE WITHOUT_WRAPPING("%s"), text);
    fflush(console->options.screen);
    console->shows_bar = true;
}

static void erase_bar(tutti_console *console) {
    if (!console->shows_bar) return;
    fputs(ERASE_LINE, console->options.screen);
    fflush(console->options.screen);
    console->shows_bar = false;
}

static void stamp(tt_text *text) {
    char clock[32];
    struct tm local;
    time_t now = time(NULL);
    if (!localtime_r(&now, &local)) return;
    tt_text_append(text, clock, strftime(clock, sizeof clock, "%m/%d/%Y %H:%M:%S: ", &local));
}

/* Moves the line being worded, unless it is empty, to `lines`. */
static void end_line_in(const char *colour, tutti_console *console, tt_text *lines) {
    if (!console->line.length) return;
    if (console->options.timestamps) stamp(lines);
    if (colour && console->has_bar && !console->file && tt_colour_is_welcome())
        tt_text_format(lines, "%s%s%s\n", colour, tt_text_string(&console->line), PLAIN);
    else
        tt_text_format(lines, "%s\n", tt_text_string(&console->line));
    tt_text_clear(&console->line);
}

static void end_line(tutti_console *console, tt_text *lines) {
    end_line_in(NULL, console, lines);
}

static void write_out(tutti_console *console, tt_text *lines) {
    if (!lines->length) return;
    FILE *log = console->file ? console->file : console->options.screen;
    if (!console->file) erase_bar(console);
    bool failed = fputs(tt_text_string(lines), log) == EOF || fflush(log) != 0;
    if (failed && console->file && !console->file_error) console->file_error = errno;
    tt_text_clear(lines);
}

static void introduce(tutti_console *console, const tutti_event *start) {
    tt_text first = {0};
    tt_word_job(&console->line, console->job, start);
    end_line(console, &first);
    write_out(console, &first);
    tt_text_free(&first);
}

/* The two figures that cluster dashboards read. */
static void trace_progress(tutti_console *console, const tutti_event *epoch) {
    const tutti_score *metric = tt_first_score(epoch, false);
    if (epoch->n_epochs)
        tt_text_format(&console->line, "PROGRESS: %.2f%%", 100.0 * epoch->epoch / epoch->n_epochs);
    end_line(console, &console->unwritten);
    if (metric) tt_text_format(&console->line, "EVALERR: %.2f%%", 100 * metric->mean);
    end_line(console, &console->unwritten);
}

void tt_console_show(tutti_console *console, const tutti_event *event) {
    tutti_event_kind kind = event->kind;
    if (kind == TUTTI_EVENT_TICK) {
        draw_bar(console, event);
        return;
    }
    if (kind == TUTTI_EVENT_PROGRESS && console->options.trace_level <= 0) return;
    if (kind == TUTTI_EVENT_START && console->is_holding) introduce(console, event);
    if (kind != TUTTI_EVENT_NOTE && kind != TUTTI_EVENT_WARNING) console->is_holding = false;
    tt_word_event(&console->line, event);
    end_line_in(kind == TUTTI_EVENT_WARNING ? YELLOW : NULL, console, &console->unwritten);
    if (kind == TUTTI_EVENT_EPOCH && console->options.progress_tracing)
        trace_progress(console, event);
    if (!console->is_holding) write_out(console, &console->unwritten);
}

static tutti_status cannot_write(const char *path, int error) {
    return TT_FAIL(tt_write_failure(error), "cannot write the log %s: %s", path, strerror(error));
}

/* A file is emptied only under a lock, since it may be the log of a run that is still going. */
static tutti_status claim_file(tutti_console *console) {
    struct stat about;
    int file = fileno(console->file);
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) return TUTTI_OK;
    if (!tt_lock_patiently(file)) {
        fclose(console->file);
        console->file = NULL;
    } else if (!console->options.append && ftruncate(file, 0) != 0) {
        return cannot_write(console->path, errno);
    }
    return TUTTI_OK;
}

static tutti_status open_file(tutti_console *console, const char *path) {
    console->path = strdup(path);
    if (!console->path) return TT_NO_MEMORY();
    TT_TRY(tt_make_parent_folders(path));
    console->file = fopen(path, "ae");
    if (!console->file) return cannot_write(path, errno);
    TT_TRY(claim_file(console));
    fprintf(console->options.screen,
            console->file ? "The log goes to %s\n"
                          : "WARNING: another run is writing to %s, so this one logs here\n",
            path);
    return TUTTI_OK;
}

static void destroy(tutti_console *console) {
    if (console->file) fclose(console->file);
    tt_text_free(&console->line);
    tt_text_free(&console->unwritten);
    free(console->path);
    free(console);
}

tutti_status tt_console_open(const tutti_job_info *job, const tutti_console_options *options,
                             tutti_console **console) {
    tutti_console *made = calloc(1, sizeof *made);
    if (!made) return TT_NO_MEMORY();
    *made = (tutti_console){.job = job, .options = *options, .is_holding = true};
    if (!options->screen) made->options.screen = stderr;
    made->has_bar = options->columns ? options->columns > 0 : is_terminal(made->options.screen);
    tutti_status status =
        options->path ? tt_error_at(options->origin, open_file(made, options->path)) : TUTTI_OK;
    if (status == TUTTI_OK)
        *console = made;
    else
        destroy(made);
    return status;
}

static const char *prefix_of(const tt_failure *outcome) {
    return outcome->status == TUTTI_STOPPED ? "" : "EXCEPTION occurred: ";
}

static void write_last_line(tutti_console *console, const tt_failure *outcome) {
    if (outcome->status != TUTTI_OK)
        tt_text_format(&console->line, "%s%s", prefix_of(outcome), outcome->message);
    else
        tt_text_format(&console->line,
                       console->options.timestamps ? "__COMPLETED__" : "COMPLETED.");
    bool has_failed = outcome->status != TUTTI_OK && outcome->status != TUTTI_STOPPED;
    end_line_in(has_failed ? RED : NULL, console, &console->unwritten);
    erase_bar(console);
    write_out(console, &console->unwritten);
}

static void show_failure(FILE *screen, const tt_failure *outcome) {
    if (outcome->status != TUTTI_OK)
        fprintf(screen, "%s%s\n", prefix_of(outcome), outcome->message);
}

static void close_file(tutti_console *console, tt_failure *outcome) {
    if (fclose(console->file) != 0 && !console->file_error) console->file_error = errno;
    console->file = NULL;
    if (outcome->status == TUTTI_OK && console->file_error)
        tt_failure_capture(outcome, cannot_write(console->path, console->file_error));
    show_failure(console->options.screen, outcome);
}

tutti_status tt_console_close(tutti_console *console, tutti_status status) {
    tt_failure outcome;
    tt_failure_capture(&outcome, status);
    if (!console) {
        show_failure(stderr, &outcome);
        return status;
    }
    write_last_line(console, &outcome);
    if (console->file) close_file(console, &outcome);
    destroy(console);
    return tt_failure_raise(&outcome);
}
