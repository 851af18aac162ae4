/* Whether all workers see one output folder. That is told from what they can read of it, since the
 * doctor writes no file. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "comm/health/pulse.h"
#include "doctor/findings.h"
#include "train/job.h"

enum { ZFS_MAGIC = 0x2fc12fc1 };

typedef struct sighting {
    char host[TT_HOST_SIZE];
    uint64_t kernel, device; /* tell local file systems apart */
    uint64_t type, blocks, inode;
    uint64_t free_bytes;
    int error; /* of writing there, as an errno value */
    bool exists;
} sighting;

/* A folder that a run has yet to make is judged by its nearest ancestor. */
static void look_at(const char *path, sighting *seen) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    *seen = (sighting){.kernel = tt_process_self().kernel, .exists = true};
    tt_host_name(seen->host);
    struct stat file;
    struct statfs system;
    char *folder = copy;
    for (; stat(folder, &file) != 0 && errno == ENOENT && strcmp(folder, ".") != 0;
         folder = dirname(folder))
        seen->exists = false;
    if (stat(folder, &file) != 0 || statfs(folder, &system) != 0) {
        seen->error = errno;
        return;
    }
    seen->error = !S_ISDIR(file.st_mode) ? ENOTDIR : access(folder, W_OK | X_OK) != 0 ? errno : 0;
    seen->device = file.st_dev;
    seen->type = (uint32_t)system.f_type;
    seen->blocks = system.f_blocks;
    seen->inode = file.st_ino;
    seen->free_bytes = system.f_bavail * (uint64_t)system.f_bsize;
}

/* Hosts that are cloned from one image agree in all else. */
static bool is_local(uint64_t type) {
    static const uint32_t types[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     TMPFS_MAGIC,      RAMFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, ZFS_MAGIC};
    for (size_t i = 0; i < TT_COUNT(types); i++)
        if (types[i] == type) return true;
    return false;
}

/* The host that exports a folder sees it as a local one, with the same inode. */
static bool is_same(const sighting *a, const sighting *b) {
    if (a->inode != b->inode) return false;
    if (is_local(a->type) && is_local(b->type))
        return a->kernel == b->kernel && a->device == b->device;
    return a->type != b->type || a->blocks == b->blocks;
}

static void judge(tt_findings *findings, const char *path, const sighting *all, int workers) {
    int stranger = 0, barred = -1;
    for (int worker = workers - 1; worker >= 0; worker--) {
        if (!is_same(&all[0], &all[worker])) stranger = worker;
        if (all[worker].error) barred = worker;
    }
    const char *state = all[0].exists ? "" : ", which is yet to be made,";
    tt_finding *finding;
    if (barred >= 0) {
        finding = tt_findings_add(findings, "folder", "worker %d on %s cannot write to %s: %s",
                                  barred, all[barred].host, path, strerror(all[barred].error));
        tt_finding_advise(finding, "choose an output folder that all workers can write to");
    } else if (stranger) {
        finding = tt_findings_add(findings, "folder",
                                  "%s%s is not shared: worker %d on %s sees another folder than "
                                  "worker 0 on %s",
                                  path, state, stranger, all[stranger].host, all[0].host);
        tt_finding_advise(finding, "put the output on a shared file system, so that a run can "
                                   "resume on other hosts");
    } else {
        finding = tt_findings_add(findings, "folder", "%s%s is %swritable, with %.1f GB free", path,
                                  state, workers > 1 ? "shared by all workers and " : "",
                                  (double)all[0].free_bytes / 1e9);
    }
    tt_finding_add_field(finding, "\"shared\":%s,\"writable\":%s", stranger ? "false" : "true",
                         barred >= 0 ? "false" : "true");
}

tutti_status tt_examine_folder(tt_findings *findings, tutti_job *job, const char *path) {
    int workers = tt_comm_info(job->comm)->workers;
    sighting mine, *all = calloc((size_t)workers, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    look_at(path, &mine);
    tutti_status status = tt_comm_gather(job->comm, TT_FOR_SETUP, &mine, sizeof mine, all);
    if (status == TUTTI_OK) judge(findings, path, all, workers);
    free(all);
    return status;
}
