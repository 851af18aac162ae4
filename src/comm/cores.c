#include "comm/cores.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "base/lines.h"
#include "base/number.h"

static void add_place(int place, cpu_set_t *cores) {
    int ids[CPU_SETSIZE];
    int n = omp_get_place_num_procs(place);
    if (n > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < n; i++)
        CPU_SET(ids[i], cores);
}

void tt_cores_allowed(cpu_set_t *cores) {
    CPU_ZERO(cores);
    /* With OMP_PROC_BIND this thread is already bound to one place, and its mask says too little.
     */
    for (int place = 0; place < omp_get_num_places(); place++)
        add_place(place, cores);
    if (CPU_COUNT(cores) > 0 || sched_getaffinity(0, sizeof *cores, cores) == 0) return;
    for (int core = 0; core < omp_get_num_procs(); core++)
        CPU_SET(core, cores);
}

/* Word number `index` of the file's first line, or 0 where that is no positive number. */
static double read_number(const char *folder, const char *name, int index) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    tt_lines *lines = NULL;
    tt_line line = {0};
    double value = 0;
    if (tt_lines_open(path, &lines) != TUTTI_OK) return 0;
    if (tt_lines_next(lines, &line) == TUTTI_OK && line.text) {
        const char *word = tt_next_word(&line.text);
        for (int i = 0; word && i < index; i++)
            word = tt_next_word(&line.text);
        if (!word || !tt_parse_real(word, &value)) value = 0;
    }
    tt_lines_close(lines);
    return fmax(value, 0);
}

static double quota_of(const char *folder) {
    double quota = read_number(folder, "cpu.max", 0), period = read_number(folder, "cpu.max", 1);
    if (period == 0) { /* version 1 */
        quota = read_number(folder, "cpu.cfs_quota_us", 0);
        period = read_number(folder, "cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* Each ancestor's limit holds too, and in a container only the top folder may exist. */
static double quota_along(const char *root, const char *mount, char *group) {
    double quota = INFINITY;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", root, mount, group);
        quota = fmin(quota, quota_of(folder));
        char *slash = strrchr(group, '/');
        if (!slash) return quota;
        *slash = '\0';
    }
}

/* A line reads "ID:CONTROLLER,...:GROUP", with no controllers in version 2. */
static double quota_of_line(const char *root, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line) return INFINITY;
    if (!*controllers) return quota_along(root, "/sys/fs/cgroup", line);
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return quota_along(root, "/sys/fs/cgroup/cpu", line);
    return INFINITY;
}

double tt_cores_quota(const char *root) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    tt_lines *lines = NULL;
    double quota = INFINITY;
    if (tt_lines_open(path, &lines) != TUTTI_OK) return quota;
    for (tt_line line; tt_lines_next(lines, &line) == TUTTI_OK && line.text;)
        quota = fmin(quota, quota_of_line(root, line.text));
    tt_lines_close(lines);
    return quota;
}
