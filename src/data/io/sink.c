#include "data/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/io/command.h"

enum { BLOCK_BYTES = 1 << 20 };

static const char *command_of(const tt_sink *sink) {
    const char *at = sink->location;
    return *at == '|' ? at + 1 + strspn(at + 1, " \t") : NULL;
}

static bool is_standard_output(const tt_sink *sink) {
    return strcmp(sink->location, "-") == 0 || strcmp(sink->location, "/dev/stdout") == 0;
}

tutti_status tt_sink_open(tt_sink *sink, const char *location, bool allow_commands) {
    *sink = (tt_sink){location};
    if (command_of(sink)) return tt_command_permit(command_of(sink), allow_commands);
    if (is_standard_output(sink) || tt_is_stream(location)) return TUTTI_OK;
    TT_TRY(tt_output_open(&sink->file, location));
    sink->buffer = malloc(BLOCK_BYTES);
    if (sink->buffer) setvbuf(sink->file.stream, sink->buffer, _IOFBF, BLOCK_BYTES);
    return TUTTI_OK;
}

/* Sends each whole block on to the disk, so that the last sync has little to wait for. */
static void write_to_file(tt_sink *sink, const void *bytes, size_t size) {
    tt_output_write(&sink->file, bytes, size);
    uint64_t first = (sink->n_bytes - size) / BLOCK_BYTES, end = sink->n_bytes / BLOCK_BYTES;
    if (end > first)
        sync_file_range(fileno(sink->file.stream), (off_t)(first * BLOCK_BYTES),
                        (off_t)((end - first) * BLOCK_BYTES), SYNC_FILE_RANGE_WRITE);
}

static tutti_status cannot_write(const tt_sink *sink, int error) {
    return TT_FAIL(tt_write_failure(error), "cannot write to %s: %s",
                   is_standard_output(sink) ? "standard output" : sink->location, strerror(error));
}

static tutti_status start(tt_sink *sink) {
    if (sink->is_started) return TUTTI_OK;
    if (command_of(sink)) {
        TT_TRY(
            tt_command_start(command_of(sink), TT_TO_COMMAND, &sink->process, &sink->descriptor));
    } else {
        if (is_standard_output(sink)) fflush(stdout);
        sink->descriptor = is_standard_output(sink)
                               ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(sink->location, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (sink->descriptor < 0) return cannot_write(sink, errno);
    }
    sink->is_started = true;
    return TUTTI_OK;
}

/* Returns an errno value. */
static int write_all(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t n_written = write(descriptor, bytes + done, size - done);
        if (n_written < 0 && errno != EINTR) return errno;
        done += n_written < 0 ? 0 : (size_t)n_written;
    }
    return 0;
}

/* A reader that has gone must be an error, and not a signal that ends the process. */
static int write_to_pipe(int descriptor, const char *bytes, size_t size) {
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    int error = write_all(descriptor, bytes, size);
    if (error == EPIPE) sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

tutti_status tt_sink_write(tt_sink *sink, const void *bytes, size_t size) {
    sink->n_bytes += size;
    if (sink->file.stream) {
        write_to_file(sink, bytes, size);
        return sink->file.error ? cannot_write(sink, sink->file.error) : TUTTI_OK;
    }
    TT_TRY(start(sink));
    int error = write_to_pipe(sink->descriptor, bytes, size);
    return error ? cannot_write(sink, error) : TUTTI_OK;
}

tutti_status tt_sink_close(tt_sink *sink, tutti_status status) {
    if (sink->file.stream || !sink->location) {
        status = tt_output_finish(&sink->file, status);
        free(sink->buffer);
        return status;
    }
    if (status == TUTTI_OK) status = start(sink);
    if (sink->is_started) close(sink->descriptor);
    if (!sink->process) return status;
    tt_failure earlier;
    tt_failure_capture(&earlier, status);
    bool has_failed = tt_command_finish(command_of(sink), sink->process) != TUTTI_OK;
    if (has_failed && (status == TUTTI_OK || status == TUTTI_ERR_SYSTEM)) return TUTTI_ERR_SYSTEM;
    return tt_failure_raise(&earlier);
}
