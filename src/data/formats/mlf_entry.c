#include "data/formats/mlf_entry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "data/formats/mlf.h"

bool tt_mlf_is_header(const char *line) {
    return strcasecmp(line, "#!MLF!#") == 0;
}

static tutti_status parse_name(char *name, tt_mlf_entry *entry) {
    bool is_quoted = *name == '"';
    char *end = is_quoted ? strchr(++name, '"') : name + strcspn(name, " \t");
    if (end && (strstr(end, "->") || strstr(end, "=>")))
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "labels in other folders (-> and =>) are not "
                                              "supported; put them in the MLF itself");
    if (!end || end == name || end[is_quoted] || strcmp(name, ".") == 0)
        return TT_FAIL(TUTTI_ERR_DATA, "expected the name of an utterance in double quotes");
    *end = '\0';
    if (name[0] == '*' && (name[1] == '/' || name[1] == '\\')) name += 2;
    tt_text_clear(&entry->other_key);
    tt_text_append(&entry->other_key, name, tt_other_key_length(name));
    TT_TRY(tt_text_status(&entry->other_key));
    name[tt_key_length(name)] = '\0';
    tt_text_clear(&entry->words);
    tt_text_append(&entry->words, name, strlen(name) + 1);
    return tt_text_status(&entry->words);
}

static tutti_status parse_segment(tt_line *line, tt_mlf_entry *entry) {
    char *cursor = line->text, *words[5];
    for (size_t i = 0; i < TT_COUNT(words); i++)
        words[i] = tt_next_word(&cursor);
    tt_mlf_segment segment = {.line = line->number, .name = entry->words.length, .id = TT_ABSENT};
    if (!words[2] || !tt_parse_decimal(words[0], &segment.start) ||
        !tt_parse_decimal(words[1], &segment.end) || segment.start < 0)
        return TT_FAIL(TUTTI_ERR_DATA,
                       "expected 'start end state' in the labels of '%s', with times from 0; "
                       "labels must be aligned in time, unless they are read as tokens",
                       tt_mlf_key(entry));
    if (segment.end < segment.start)
        return TT_FAIL(TUTTI_ERR_DATA, "a segment of '%s' ends at %s, before its start at %s",
                       tt_mlf_key(entry), words[1], words[0]);
    uint64_t id = 0;
    if (words[3] && !words[4] && tt_parse_unsigned(words[3], &id) && id < TT_ABSENT)
        segment.id = (uint32_t)id;
    tt_text_append(&entry->words, words[2], strlen(words[2]) + 1);
    TT_TRY(tt_text_status(&entry->words));
    return TT_PUSH(&entry->segments, segment);
}

static tutti_status parse_labels(tt_line *line, tt_mlf_entry *entry) {
    if (strcmp(line->text, "///") == 0)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "alternative transcriptions (///) are not supported");
    return entry->take_line ? entry->take_line(line, entry->user) : parse_segment(line, entry);
}

/* Reads the entry whose name is on `*line`, and leaves that at its closing dot. */
static tutti_status read_entry(tt_lines *lines, const char *path, tt_line *line,
                               tt_mlf_entry *entry) {
    entry->path = path;
    entry->line = line->number;
    entry->segments.count = 0;
    TT_TRY(tt_error_at_line(path, line->number, parse_name(line->text, entry)));
    for (;;) {
        TT_TRY(tt_next_filled_line(lines, line));
        if (!line->text || *line->text == '"' || tt_mlf_is_header(line->text))
            return TT_BAD_LINE(path, line->number,
                               "the labels of '%s', from line %" PRIu64 ", lack their closing line "
                               "with a single '.'%s",
                               tt_mlf_key(entry), entry->line,
                               line->text ? "" : "; the file may be truncated");
        if (strcmp(line->text, ".") == 0) return TUTTI_OK;
        TT_TRY(tt_error_at_line(path, line->number, parse_labels(line, entry)));
    }
}

void tt_mlf_entry_free(tt_mlf_entry *entry) {
    tt_text_free(&entry->words);
    tt_text_free(&entry->other_key);
    free(entry->segments.items);
}

/* The header may come again between entries, where files were joined. */
static tutti_status take_entries(tt_lines *lines, tutti_path file, tt_mlf_entry *entry,
                                 tt_mlf_taker *take, void *user) {
    tt_line line;
    TT_TRY(tt_error_at(file.origin, tt_next_filled_line(lines, &line)));
    if (line.text && !tt_mlf_is_header(line.text))
        return tt_error_at(file.origin, TT_BAD_LINE(file.path, line.number,
                                                    "a master label file must start with #!MLF!#"));
    while (line.text) {
        if (!tt_mlf_is_header(line.text)) {
            TT_TRY(read_entry(lines, file.path, &line, entry));
            TT_TRY(take(entry, user));
        }
        TT_TRY(tt_next_filled_line(lines, &line));
    }
    return TUTTI_OK;
}

tutti_status tt_mlf_each_entry(tutti_path file, tt_mlf_entry *entry, tt_mlf_taker *take,
                               void *user) {
    tt_lines *lines = NULL;
    TT_TRY(tt_error_at(file.origin, tt_lines_open(file.path, &lines)));
    tutti_status status = take_entries(lines, file, entry, take, user);
    tt_lines_close(lines);
    return status;
}

/* Times are in 100 ns or in frames. The whole entry decides, since one short segment cannot. */
static bool times_are_frames(const tt_mlf_entry *entry, uint32_t period) {
    double shortest_frame = (double)tt_min(period, TT_MLF_USUAL_PERIOD) - 1;
    for (size_t i = 0; i < entry->segments.count; i++)
        if (entry->segments.items[i].end - entry->segments.items[i].start >= shortest_frame)
            return false;
    return true;
}

/* In frames: 44 hours. One short line must not ask for gigabytes. */
enum { LONGEST_ENTRY = 16000000 };

tutti_status tt_mlf_count_frames(tt_mlf_entry *entry, uint32_t period, uint32_t *n_frames) {
    bool in_frames = times_are_frames(entry, period);
    double reached = 0;
    for (size_t i = 0; i < entry->segments.count; i++) {
        tt_mlf_segment *segment = &entry->segments.items[i];
        double start = floor(in_frames ? segment->start : segment->start / period + 0.5);
        double end = floor(in_frames ? segment->end : segment->end / period + 0.5);
        if (end > LONGEST_ENTRY)
            return TT_BAD_LINE(entry->path, segment->line, "the labels of '%s' exceed %d frames",
                               tt_mlf_key(entry), LONGEST_ENTRY);
        if (start != reached)
            return TT_BAD_LINE(entry->path, segment->line,
                               "the labels of '%s' have %s: this segment starts at frame %.0f, "
                               "where %.0f was expected",
                               tt_mlf_key(entry), start > reached ? "a gap" : "an overlap", start,
                               reached);
        segment->n_frames = (uint32_t)(end - start);
        reached = end;
    }
    *n_frames = (uint32_t)reached;
    return TUTTI_OK;
}
