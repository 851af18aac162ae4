#include "data/io/command.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_SIGNAL_BASE = 128, SHELL_NOT_FOUND = 127 };

tutti_status tt_command_permit(const char *command, bool allow_commands) {
    if (allow_commands) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE,
                   "this is a command, and tutti runs none unasked; if you trust it, add "
                   "--allow-commands (allow_commands in the library): %s",
                   command);
}

/* The child must not inherit the signals that this process blocks or ignores. */
static void reset_signals(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

/* Plain sh reports only the last part of a pipeline, so bash is preferred. Returns an errno value.
 */
static int spawn_shell(const char *command, tt_pipe_direction direction, int its_end,
                       pid_t *process) {
    const char *bash[] = {"bash", "-o", "pipefail", "-c", "--", command, NULL};
    const char *sh[] = {"sh", "-c", "--", command, NULL};
    bool is_read = direction == TT_FROM_COMMAND;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&files);
    reset_signals(&attributes);
    int error =
        posix_spawn_file_actions_adddup2(&files, its_end, is_read ? STDOUT_FILENO : STDIN_FILENO);
    if (!error && is_read)
        error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    bool has_bash = access("/bin/bash", X_OK) == 0;
    if (!error)
        error = posix_spawn(process, has_bash ? "/bin/bash" : "/bin/sh", &files, &attributes,
                            (char *const *)(has_bash ? bash : sh), environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

tutti_status tt_command_start(const char *command, tt_pipe_direction direction, pid_t *process,
                              int *pipe_end) {
    int ends[2], ours = direction == TT_FROM_COMMAND ? 0 : 1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot make a pipe: %s", strerror(errno));
    int error = spawn_shell(command, direction, ends[1 - ours], process);
    close(ends[1 - ours]);
    if (error) {
        close(ends[ours]);
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot start a shell (%s) for: %s", strerror(error),
                       command);
    }
    *pipe_end = ends[ours];
    return TUTTI_OK;
}

tutti_status tt_command_finish(const char *command, pid_t process) {
    int how = 0;
    while (waitpid(process, &how, 0) < 0)
        if (errno != EINTR)
            return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot learn how the command ended (%s): %s",
                           strerror(errno), command);
    if (WIFSIGNALED(how))
        return TT_FAIL(TUTTI_ERR_DATA, "the command was ended by signal %d (%s): %s", WTERMSIG(how),
                       strsignal(WTERMSIG(how)), command);
    int code = WEXITSTATUS(how);
    /* A part that `head` cuts short has not failed. */
    if (code == 0 || (code == SHELL_SIGNAL_BASE + SIGPIPE && strchr(command, '|'))) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA, "the command failed with exit status %d%s: %s", code,
                   code == SHELL_NOT_FOUND ? " (is each of its programs on PATH?)" : "", command);
}

static tutti_status take_if_plain(const char *path, tt_path_taker *take, void *user) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? take(path, user) : TUTTI_OK;
}

static tutti_status take_matches(const char *start, size_t length, tt_path_taker *take,
                                 void *user) {
    char pattern[PATH_MAX];
    if (length == 0 || length >= sizeof pattern) return TUTTI_OK;
    snprintf(pattern, sizeof pattern, "%.*s", (int)length, start);
    if (!strpbrk(pattern, "*?[{~\\")) return take_if_plain(pattern, take, user);
    glob_t found = {0};
    tutti_status status = TUTTI_OK;
    if (glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && status == TUTTI_OK; i++)
            status = take_if_plain(found.gl_pathv[i], take, user);
    globfree(&found);
    return status;
}

static size_t word_length(const char *word) {
    size_t length = 0;
    while (word[length] && !strchr(" \t'\"`|&;<>()", word[length]))
        length += word[length] == '\\' && word[length + 1] ? 2 : 1;
    return length;
}

/* A path may also start inside a word, as in --utt2spk=ark:data/utt2spk. */
static tutti_status take_endings(const char *word, size_t length, tt_path_taker *take, void *user) {
    for (size_t i = 0; i < length; i++)
        if (i == 0 || word[i - 1] == '=' || word[i - 1] == ':')
            TT_TRY(take_matches(word + i, length - i, take, user));
    return TUTTI_OK;
}

/* A quoted text is tried as a path and also word by word, since it may be a command in its turn. */
tutti_status tt_command_each_file(const char *command, tt_path_taker *take, void *user) {
    bool is_written = false;
    for (const char *at = command; *at;) {
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        if (closing && !is_written && word_length(at + 1) < (size_t)(closing - at - 1))
            TT_TRY(take_endings(at + 1, (size_t)(closing - at - 1), take, user));
        size_t length = word_length(at);
        if (!is_written) TT_TRY(take_endings(at, length, take, user));
        is_written = length == 0 && (is_written || *at == '>');
        at += length ? length : 1;
    }
    return TUTTI_OK;
}
