#include "data/tables/layout.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "data/io/location.h"
#include "data/tables/object.h"

enum { LONGEST_SAMPLE = 8192 };

bool tt_starts_with_object(tt_scanner *scanner) {
    if (TT_SCANNER_SEES(scanner, TT_KALDI_BINARY_MARK) || TT_SCANNER_SEES(scanner, TT_NPY_MARK))
        return true;
    tt_scanner_detect_encoding(scanner);
    tt_scanner_pass_space(scanner);
    return tt_scanner_peek(scanner) == '[';
}

static bool names_array(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot && strcasecmp(dot, ".npy") == 0;
}

bool tt_is_bare_array(const char *line, const char *script) {
    if (!names_array(line)) return false;
    if (!strpbrk(line, " \t")) return true;
    tt_arena arena = {0};
    const char *path = tt_locate(&arena, script, line);
    bool exists = path && tt_file_exists(path);
    tt_arena_free(&arena);
    return exists;
}

typedef tt_layout judge_function(tt_scanner *scanner, const char *path);

static tt_layout look_at(const char *path, judge_function *judge) {
    struct stat info;
    tt_input *input = NULL;
    if (tt_location_kind_of(path) != TT_LOCATION_PATH || stat(path, &info) != 0 ||
        !S_ISREG(info.st_mode) || tt_input_open(path, false, &input) != TUTTI_OK)
        return TT_LAYOUT_UNKNOWN;
    tt_scanner scanner;
    tt_scanner_borrow(&scanner, tt_input_stream(input));
    tt_layout layout = judge(&scanner, path);
    tt_scanner_close(&scanner);
    /* Whoever goes on to read damaged gzip will say so. */
    return tt_input_close(input, TUTTI_OK) == TUTTI_OK ? layout : TT_LAYOUT_ARCHIVE;
}

static tt_layout judge_target(tt_scanner *scanner, const char *path) {
    (void)path;
    return tt_starts_with_object(scanner) ? TT_LAYOUT_SCRIPT : TT_LAYOUT_UNKNOWN;
}

/* Lines of HTK scripts and of CTF have their own marks, = and |, right after the first word. */
static tt_layout judge_rest(const char *key, const char *rest, const char *script) {
    if (names_array(*rest ? rest : key)) return TT_LAYOUT_SCRIPT;
    if (!*rest || strpbrk(key, "=|") || strchr("=|", *rest)) return TT_LAYOUT_UNKNOWN;
    if (!rest[strspn(rest, "0123456789- ")]) return TT_LAYOUT_ARCHIVE;
    if (strchr(rest, '|'))
        return tt_location_kind_of(rest) == TT_LOCATION_COMMAND ? TT_LAYOUT_SCRIPT
                                                                : TT_LAYOUT_UNKNOWN;
    const char *colon = strrchr(rest, ':');
    if (colon && colon[1] && strchr("0123456789]", colon[1])) return TT_LAYOUT_SCRIPT;
    tt_arena arena = {0};
    const char *path = tt_locate(&arena, script, rest);
    tt_layout layout = path ? look_at(path, judge_target) : TT_LAYOUT_UNKNOWN;
    tt_arena_free(&arena);
    return layout == TT_LAYOUT_SCRIPT ? layout : TT_LAYOUT_LIST;
}

/* The words up to the end of the line, with one space between them. */
static void read_rest(tt_scanner *scanner, tt_text *rest) {
    tt_text word = {0};
    while (rest->length < LONGEST_SAMPLE) {
        tt_scanner_pass_blanks(scanner);
        tt_scanner_word(scanner, false, LONGEST_SAMPLE, &word);
        if (word.length == 0) break;
        tt_text_format(rest, "%s%s", rest->length ? " " : "", tt_text_string(&word));
        if (rest->out_of_memory) break;
    }
    tt_text_free(&word);
}

static tt_layout judge_first_line(tt_scanner *scanner, const char *path, tt_text *key,
                                  tt_text *rest) {
    if (!tt_scanner_word(scanner, false, TT_LONGEST_KEY, key)) return TT_LAYOUT_UNKNOWN;
    tt_scanner_pass_blanks(scanner);
    if (key->length && TT_SCANNER_SEES(scanner, TT_KALDI_BINARY_MARK)) return TT_LAYOUT_ARCHIVE;
    read_rest(scanner, rest);
    const char *text = tt_text_string(rest);
    if (*text == '[' && (text[1] == ' ' || !strchr(text, ','))) return TT_LAYOUT_ARCHIVE;
    return judge_rest(tt_text_string(key), text, path);
}

static tt_layout judge_table(tt_scanner *scanner, const char *path) {
    if (tt_starts_with_object(scanner)) return TT_LAYOUT_ARCHIVE;
    tt_text key = {0}, rest = {0};
    tt_layout layout = judge_first_line(scanner, path, &key, &rest);
    tt_text_free(&key);
    tt_text_free(&rest);
    return layout;
}

tt_layout tt_layout_of(const char *location) {
    return look_at(location, judge_table);
}

const char *tt_table_location(const char *location, tt_arena *arena) {
    return tt_is_folder(location) ? tt_arena_format(arena, "%s/feats.scp", location) : location;
}
