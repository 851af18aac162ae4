#include "cntk/language/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "cntk/language/syntax.h"

enum { MAX_TEXT_MIB = 4, MAX_INCLUDE_DEPTH = 32, QUOTED_ARGUMENT_BYTES = 100 };

static const char no_break_space[] = "\u00A0";

typedef struct file_identity {
    dev_t device;
    ino_t inode;
} file_identity;

typedef struct assembler {
    tt_document *document;
    TT_ARRAY(file_identity) seen;
    int depth; /* of includes; 0 while on the command line */
} assembler;

static void add_files(assembler *self, const char *list, const char *origin);

/* The value, if the line is `name = value` in any case and spacing. */
static char *value_of(char *line, const char *name) {
    line += strspn(line, " \t");
    if (strncasecmp(line, name, strlen(name)) != 0) return NULL;
    line += strlen(name);
    line += strspn(line, " \t");
    return *line == '=' ? line + 1 : NULL;
}

static const char *plain_value(tt_document *document, const char *value) {
    return tt_syntax_unquote(document, value, value + strlen(value));
}

/* A '#' starts a comment at the start of a line or after a blank, and a no-break space, as a copy
 * from a web page leaves it, is a blank. Neither holds between quotes. */
static void clean_line(char *line) {
    for (char *at = line; *at; at++) {
        char *closing = *at == '"' ? strchr(at + 1, '"') : NULL;
        if (closing) {
            at = closing;
        } else if (strncmp(at, no_break_space, strlen(no_break_space)) == 0) {
            memset(at, ' ', strlen(no_break_space));
        } else if (*at == '#' && (at == line || tt_is_blank(at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

static bool first_file_exists(tt_document *document, const char *list) {
    return tt_file_exists(list) ||
           tt_file_exists(tt_document_substring(document, list, strcspn(list, "+")));
}

/* CNTK knows only "include=" in column 0, and takes other spellings for an ordinary key. They stay
 * one here unless they name a file, so that a variable called `include` keeps working. */
static bool follow_include(assembler *self, char *line, const char *origin) {
    const char *value = value_of(line, "include");
    if (!value) return false;
    const char *list = plain_value(self->document, value);
    if (strncmp(line, "include=", strlen("include=")) != 0) {
        if (!first_file_exists(self->document, list)) return false;
        tt_document_tell(self->document, TUTTI_EVENT_WARNING, origin,
                         "including %s, which CNTK would not; for both, write include=%s at the "
                         "start of the line",
                         list, list);
    }
    if (strchr(list, '$'))
        tt_document_fail(self->document, TUTTI_ERR_USAGE, origin,
                         "the path of an include cannot hold a variable: %s", list);
    self->depth++;
    add_files(self, list, origin);
    self->depth--;
    return true;
}

static void add_line(assembler *self, char *line, tt_source_line source) {
    tt_document *document = self->document;
    if (line[strspn(line, " \t")] == '\0' || follow_include(self, line, source.origin)) return;
    tt_text_format(&document->text, "%s\n", line);
    tt_document_check(document, NULL, tt_text_status(&document->text));
    tt_document_check(document, NULL, TT_PUSH(&document->lines, source));
    if (document->text.length > (size_t)MAX_TEXT_MIB << 20)
        tt_document_fail(document, TUTTI_ERR_USAGE, source.origin,
                         "the config is longer than %d MiB; is this a data file?", MAX_TEXT_MIB);
}

static void read_file(assembler *self, const char *path, const char *origin) {
    tt_document *document = self->document;
    tt_lines *lines = NULL;
    if (!tt_document_check(document, origin, tt_lines_open(path, &lines))) return;
    tt_line line;
    while (!tt_document_failed(document) &&
           tt_document_check(document, origin, tt_lines_next(lines, &line)) && line.text) {
        clean_line(line.text);
        const char *place = tt_document_format(document, "%s:%zu", path, (size_t)line.number);
        add_line(self, line.text, (tt_source_line){place, false});
    }
    tt_lines_close(lines);
}

/* Remembers the file, by whatever path it is reached. */
static bool was_seen(assembler *self, const char *path) {
    struct stat info;
    if (stat(path, &info) != 0) return false;
    for (size_t i = 0; i < self->seen.count; i++)
        if (self->seen.items[i].device == info.st_dev && self->seen.items[i].inode == info.st_ino)
            return true;
    file_identity file = {info.st_dev, info.st_ino};
    tt_document_check(self->document, NULL, TT_PUSH(&self->seen, file));
    return false;
}

static void add_file(assembler *self, const char *path, const char *origin) {
    tt_document *document = self->document;
    if (!document->name) document->name = path;
    if (!*path)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin, "the name of a config file is empty");
    else if (self->depth > MAX_INCLUDE_DEPTH)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin, "includes nest more than %d deep",
                         MAX_INCLUDE_DEPTH);
    else if (!was_seen(self, path))
        read_file(self, path, origin);
    else if (self->depth == 0)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin, "the config %s is named twice", path);
    else
        tt_document_tell(document, TUTTI_EVENT_WARNING, origin,
                         "%s has been read already, and is not included again", path);
}

/* `list` is paths joined by '+', or one path that has a '+' in it. */
static void add_files(assembler *self, const char *list, const char *origin) {
    const char *separators = tt_file_exists(list) ? "" : "+";
    while (!tt_document_failed(self->document)) {
        const char *end = list + strcspn(list, separators);
        add_file(self, tt_syntax_unquote(self->document, list, end), origin);
        if (!*end) return;
        list = end + 1;
    }
}

static void change_directory(tt_document *document, const char *folder, const char *origin) {
    if (chdir(folder) != 0)
        tt_document_fail(document, TUTTI_ERR_USAGE, origin, "cannot enter %s: %s", folder,
                         strerror(errno));
}

/* May change `argument`. */
static void add_argument(assembler *self, char *argument) {
    tt_document *document = self->document;
    size_t shown =
        tt_min(strcspn(argument, "\r\n"), QUOTED_ARGUMENT_BYTES); /* messages are one line */
    const char *origin = tt_document_format(document, "argument '%.*s%s'", (int)shown, argument,
                                            argument[shown] ? "..." : "");
    const char *files = value_of(argument, "configFile");
    const char *folder = value_of(argument, "currentDirectory");
    if (files)
        add_files(self, plain_value(document, files), NULL);
    else if (folder)
        change_directory(document, plain_value(document, folder), origin);
    else
        while (argument)
            add_line(self, strsep(&argument, "\r\n"), (tt_source_line){origin, true});
}

tutti_status tt_document_load(tt_document *document, const char *const *arguments,
                              size_t n_arguments) {
    assembler self = {.document = document};
    for (size_t i = 0; i < n_arguments && !tt_document_failed(document); i++) {
        char *argument = tt_arena_string(&document->arena, arguments[i]);
        if (argument)
            add_argument(&self, argument);
        else
            tt_document_check(document, NULL, TT_NO_MEMORY());
    }
    free(self.seen.items);
    if (!document->name)
        tt_document_fail(document, TUTTI_ERR_USAGE, NULL,
                         "no config is named; give one as configFile=PATH");
    document->top.document = document;
    document->own_length = document->text.length;
    tt_syntax_parse_top(document);
    return tt_document_status(document);
}

tt_setting tt_document_read_more(tt_document *document, const char *path, const char *origin) {
    size_t start = document->text.length;
    tt_setting file = {document, .key = path, .line = document->lines.count, .origin = origin,
                       .variables = TT_UNEXPANDED};
    assembler self = {.document = document};
    if (!tt_document_failed(document)) add_file(&self, path, origin);
    free(self.seen.items);
    file.text = tt_document_substring(document, tt_text_string(&document->text) + start,
                                      document->text.length - start);
    return file;
}

/* An origin starts with the path of its file. */
const char *tt_document_beside(tt_document *document, const char *origin, const char *path) {
    const char *slash = origin ? strrchr(origin, '/') : NULL;
    if (!slash || *path == '/') return path;
    const char *near = tt_document_format(document, "%.*s/%s", (int)(slash - origin), origin, path);
    return tt_file_exists(near) ? near : path;
}
