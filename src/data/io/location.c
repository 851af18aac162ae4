#include "data/io/location.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

enum { BUFFER_BYTES = 128 * 1024 };

tt_location_kind tt_location_kind_of(const char *location) {
    size_t length = strlen(location);
    if (length && location[length - 1] == '|') return TT_LOCATION_COMMAND;
    return strcmp(location, "-") == 0 ? TT_LOCATION_STANDARD_INPUT : TT_LOCATION_PATH;
}

bool tt_location_is_plain(const char *location) {
    struct stat info;
    if (tt_location_kind_of(location) != TT_LOCATION_PATH || stat(location, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return false;
    int file = open(location, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    char head[3];
    bool is_gzip = read(file, head, 3) == 3 && memcmp(head, "\x1F\x8B\x08", 3) == 0;
    close(file);
    return !is_gzip;
}

static bool exists_with_slashes(char *path) {
    if (tt_file_exists(path)) return true;
    for (char *at = strchr(path, '\\'); at; at = strchr(at, '\\'))
        *at = '/';
    return tt_file_exists(path);
}

const char *tt_locate(tt_arena *arena, const char *list, const char *written) {
    if (tt_location_kind_of(written) != TT_LOCATION_PATH || tt_file_exists(written)) return written;
    char *here = tt_arena_string(arena, written);
    if (!here || exists_with_slashes(here)) return here;
    const char *slash = strrchr(list, '/');
    if (!slash || *here == '/' || tt_location_kind_of(list) != TT_LOCATION_PATH) return written;
    char *beside = tt_arena_format(arena, "%.*s/%s", (int)(slash - list), list, written);
    return !beside || exists_with_slashes(beside) ? beside : written;
}

tutti_status tt_location_each_file(const char *location, tt_path_taker *take, void *user) {
    tt_location_kind kind = tt_location_kind_of(location);
    if (kind == TT_LOCATION_COMMAND) return tt_command_each_file(location, take, user);
    return take(kind == TT_LOCATION_PATH ? location : "/dev/stdin", user);
}

struct tt_input {
    FILE *stream;
    gzFile unpacker; /* passes through what is not gzip */
    pid_t process;   /* 0 unless a command runs */
    bool has_ended;
    int read_error; /* an errno value */
    char name[];    /* a command without its bar */
};

static ssize_t read_unpacked(void *cookie, char *bytes, size_t size) {
    tt_input *input = cookie;
    int n_read = gzread(input->unpacker, bytes, (unsigned)tt_min(size, INT_MAX));
    if (n_read < 0) input->read_error = errno;
    if (n_read <= 0) input->has_ended = true;
    return n_read < 0 ? 0 : n_read;
}

static tutti_status open_descriptor(tt_input *input, tt_location_kind kind, bool allow_commands,
                                    int *descriptor) {
    if (kind == TT_LOCATION_COMMAND) {
        size_t length = strlen(input->name) - 1;
        while (length && tt_is_blank(input->name[length - 1]))
            length--;
        input->name[length] = '\0';
        TT_TRY(tt_command_permit(input->name, allow_commands));
        return tt_command_start(input->name, TT_FROM_COMMAND, &input->process, descriptor);
    }
    *descriptor = kind == TT_LOCATION_PATH ? open(input->name, O_RDONLY | O_CLOEXEC)
                                           : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (*descriptor >= 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", input->name, strerror(errno));
}

static tutti_status open_stream(tt_input *input, int descriptor) {
    input->unpacker = gzdopen(descriptor, "rb");
    if (!input->unpacker) {
        close(descriptor);
        return TT_NO_MEMORY();
    }
    gzbuffer(input->unpacker, BUFFER_BYTES);
    input->stream = fopencookie(input, "r", (cookie_io_functions_t){.read = read_unpacked});
    return input->stream ? TUTTI_OK : TT_NO_MEMORY();
}

tutti_status tt_input_open(const char *location, bool allow_commands, tt_input **input) {
    *input = NULL;
    size_t size = strlen(location) + 1;
    tt_input *opened = calloc(1, sizeof *opened + size);
    if (!opened) return TT_NO_MEMORY();
    memcpy(opened->name, location, size);
    int descriptor = -1;
    tutti_status status =
        open_descriptor(opened, tt_location_kind_of(location), allow_commands, &descriptor);
    if (status == TUTTI_OK) status = open_stream(opened, descriptor);
    if (status != TUTTI_OK) return tt_input_close(opened, status);
    *input = opened;
    return TUTTI_OK;
}

FILE *tt_input_stream(tt_input *input) {
    return input->stream;
}

static tutti_status check_unpacking(const tt_input *input, tutti_status status) {
    int code = Z_OK;
    if (input->has_ended) gzerror(input->unpacker, &code);
    if (code == Z_OK) return status;
    if (code == Z_MEM_ERROR) return TT_NO_MEMORY();
    if (code == Z_ERRNO)
        return TT_FAIL(TUTTI_ERR_DATA, "cannot read %s: %s", input->name,
                       strerror(input->read_error));
    return TT_FAIL(TUTTI_ERR_DATA, "%s: the gzip data is %s; copy or make it again", input->name,
                   code == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* A command whose output is no longer wanted is stopped, and how it ends then tells nothing. */
static tutti_status end_command(const tt_input *input, tutti_status status) {
    if (!input->has_ended) kill(input->process, SIGKILL);
    tt_failure earlier;
    tt_failure_capture(&earlier, status);
    tutti_status ending = tt_command_finish(input->name, input->process);
    return input->has_ended && ending != TUTTI_OK ? ending : tt_failure_raise(&earlier);
}

tutti_status tt_input_close(tt_input *input, tutti_status status) {
    if (!input) return status;
    if (input->stream) fclose(input->stream);
    status = check_unpacking(input, status);
    if (input->unpacker) gzclose(input->unpacker);
    if (input->process) status = end_command(input, status);
    free(input);
    return status;
}

tutti_status tt_location_each_line(tutti_path location, bool allow_commands, tt_line_taker *take,
                                   void *user) {
    tt_input *input = NULL;
    tutti_status status = tt_input_open(location.path, allow_commands, &input);
    if (!input) return tt_error_at(location.origin, status);
    tt_lines *lines = NULL;
    status = tt_lines_borrow(input->stream, location.path, &lines);
    if (status == TUTTI_OK) status = tt_take_lines(lines, location, take, user);
    tt_lines_close(lines);
    bool had_failed = status != TUTTI_OK;
    status = tt_input_close(input, status);
    return had_failed ? status : tt_error_at(location.origin, status);
}

typedef struct first_line {
    bool (*test)(const char *line);
    bool passes;
} first_line;

static tutti_status stop_at_first(tt_line *line, void *user) {
    first_line *first = user;
    first->passes = first->test(line->text);
    return TUTTI_ERR_USAGE;
}

bool tt_first_line_passes(const char *path, bool (*test)(const char *line)) {
    struct stat info;
    first_line first = {test};
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           tt_location_each_line((tutti_path){path}, false, stop_at_first, &first) != TUTTI_OK &&
           first.passes;
}
