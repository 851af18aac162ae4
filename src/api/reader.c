#include "data/reader.h"

#include <string.h>

#include "api/check.h"
#include "train/job.h"

/* A reader may outlive its job. */
static void tell_job(const tutti_event *event, void *job) {
    tutti_job_emit(job, event);
}

tutti_status tutti_reader_open(tutti_job *job, const tutti_reader_options *options,
                               tutti_reader **reader) {
    TT_REQUIRE(reader);
    *reader = NULL;
    TT_TRY(tt_check_job(job));
    TT_REQUIRE(options && options->streams && options->n_streams > 0);
    for (size_t i = 0; i < options->n_streams; i++) {
        const tutti_stream_options *stream = &options->streams[i];
        TT_REQUIRE(stream->name && stream->files && stream->n_files > 0);
        for (size_t file = 0; file < stream->n_files; file++)
            TT_REQUIRE(stream->files[file].path);
    }
    TT_ACTIVITY(job, "indexing the data");
    return tt_reader_open(options, (tt_notifier){tell_job, job}, reader);
}

void tutti_reader_close(tutti_reader *reader) {
    tt_reader_close(reader);
}

uint64_t tutti_reader_samples(const tutti_reader *reader) {
    return reader ? tt_reader_samples(reader) : 0;
}

size_t tutti_reader_dim(const tutti_reader *reader, const char *stream) {
    size_t n_columns = 0;
    const tt_column_info *columns = reader && stream ? tt_reader_columns(reader, &n_columns) : NULL;
    for (size_t i = 0; i < n_columns; i++)
        if (strcmp(columns[i].name, stream) == 0) return columns[i].dim;
    return 0;
}
