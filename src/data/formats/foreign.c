#include "data/formats/foreign.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "data/audio/clips.h"
#include "data/tables/layout.h"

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

/* Kaldi's own lists of words and of audio may well look like tables. */
static const char *key_for_table(const tutti_stream_options *stream) {
    if (stream->format == TUTTI_STREAM_HTK) return "featureTable";
    if (stream->format == TUTTI_STREAM_MLF || stream->format == TUTTI_STREAM_MLF_TOKENS)
        return "labelTable";
    return NULL;
}

/* HTK's lists show in their first word. */
static const char *key_for_htk(const tutti_stream_options *stream, const char *head) {
    if (stream->format == TUTTI_STREAM_TABLE)
        return head[strcspn(head, "= \t\n")] == '=' ? "scpFile" : NULL;
    bool is_table =
        stream->format == TUTTI_STREAM_TABLE_LABELS || stream->format == TUTTI_STREAM_TABLE_TOKENS;
    return is_table && strstr(head, "#!MLF!#") ? "mlfFile" : NULL;
}

static bool takes_gzip(const tutti_stream_options *stream, const char *path) {
    switch (stream->format) {
    case TUTTI_STREAM_TABLE:
    case TUTTI_STREAM_TABLE_LABELS:
    case TUTTI_STREAM_TABLE_TOKENS:
    case TUTTI_STREAM_AUDIO: return true;
    default: return tt_is_manifest(path);
    }
}

tutti_status tt_explain_foreign(tutti_path file, const tutti_stream_options *stream,
                                tutti_status status) {
    if (status != TUTTI_ERR_DATA) return status;
    char head[HEAD_SIZE] = {0};
    read_head(file.path, head);
    if (is_model(head))
        return tt_error_at(file.origin,
                           TT_FAIL(status,
                                   "%s is a model or checkpoint, not data; use `tutti info %s`",
                                   file.path, file.path));
    if (memcmp(head, "PK\3\4", 4) == 0)
        return tt_error_at(
            file.origin,
            TT_FAIL(status, "%s is a ZIP file, as an .npz is; unzip it first", file.path));
    const char *key = stream ? key_for_htk(stream, head) : NULL;
    if (key)
        return tt_error_at(file.origin,
                           TT_FAIL(status,
                                   "%s is HTK's, not Kaldi's; name it with %s in an HTKMLFReader",
                                   file.path, key));
    key = stream ? key_for_table(stream) : NULL;
    tt_failure failure;
    tt_failure_capture(&failure, status);
    bool is_table = tt_is_table(tt_layout_of(file.path));
    if (key && is_table)
        return tt_error_at(file.origin,
                           TT_FAIL(status,
                                   "%s is a Kaldi table or holds NumPy arrays; name it with %s",
                                   file.path, key));
    if (memcmp(head, "\x1F\x8B\x08", 3) != 0 || (stream ? takes_gzip(stream, file.path) : is_table))
        return tt_failure_raise(&failure);
    return tt_error_at(file.origin,
                       TT_FAIL(status,
                               "%s is gzipped, which only Kaldi's tables and lists of audio may "
                               "be; gunzip it first",
                               file.path));
}
