#include "data/formats/foreign.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_SIZE = 1024 };

/* Leaves zeros after what it read. A pipe is left alone, since its start is gone. */
static void read_head(const char *path, char head[HEAD_SIZE]) {
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return;
    head[fread(head, 1, HEAD_SIZE - 4, file)] = '\0';
    fclose(file);
}

/* The length of a JSON header in 64 bits, and then that header. */
static bool is_model(const char *head) {
    return memcmp(head + 4, "\0\0\0\0{\"", 6) == 0;
}

/* An object starts with "\0B". In an archive, a key and a space come first. */
static bool is_kaldi_binary(const char *head) {
    size_t length = strlen(head);
    return head[length + 1] == 'B' && (length ? head[length - 1] == ' ' : head[2] == '<');
}

/* A key, and then a matrix, whole numbers, a place in an archive, or a command. */
static bool is_kaldi_text(char *head) {
    char *line = head + strspn(head, " \t\r\n"), *end = line + strcspn(line, "\r\n");
    while (end > line && strchr(" \t", end[-1]))
        end--;
    *end = '\0';
    size_t key_length = strcspn(line, " \t=|");
    const char *rest = line + key_length + strspn(line + key_length, " \t");
    if (!*rest || strchr("=|", *rest)) return false;
    if (strchr(rest, '|')) return strchr(rest, '|') == end - 1;
    if (*rest == '[') return !strchr(rest, ',');
    const char *colon = strrchr(rest, ':');
    return !rest[strspn(rest, "0123456789 ")] || (colon && strspn(colon + 1, "0123456789") > 0);
}

tutti_status tt_explain_foreign(const char *path, const char *origin, tutti_status status) {
    if (status != TUTTI_ERR_DATA) return status;
    char head[HEAD_SIZE] = {0};
    read_head(path, head);
    if (is_model(head))
        return tt_error_at(
            origin, TT_FAIL(status, "%s is a model or checkpoint, not data; use `tutti info %s`",
                            path, path));
    if (!is_kaldi_binary(head) && !is_kaldi_text(head)) return status;
    return tt_error_at(origin, TT_FAIL(TUTTI_ERR_UNSUPPORTED,
                                       "%s is in one of Kaldi's formats, which are not supported "
                                       "yet; tutti reads HTK files and their scripts, MLFs and CTF",
                                       path));
}
