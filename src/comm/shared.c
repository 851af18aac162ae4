/* Memory that a host's workers share. It is an anonymous file, which the others open through the
 * leader's entry in /proc: so /dev/shm does not limit it, and no crash can leave it behind. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/arrays.h"

typedef struct offer {
    int64_t process, descriptor;
    uint64_t inode, size;
} offer;

static tutti_status cannot_share(size_t size) {
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot share %zu bytes among this host's workers: %s", size,
                   strerror(errno));
}

static tutti_status map(int file, size_t size, tutti_shared *shared) {
    void *data = mmap(NULL, tt_max(1, size), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (data == MAP_FAILED) return cannot_share(size);
    *shared = (tutti_shared){data, size};
    return TUTTI_OK;
}

static tutti_status make(const void *bytes, size_t size, offer *made, tutti_shared *shared) {
    struct stat details;
    int file = memfd_create("tutti", MFD_CLOEXEC);
    *made = (offer){getpid(), file, .size = size};
    if (file < 0 || ftruncate(file, (off_t)size) != 0 || fstat(file, &details) != 0)
        return cannot_share(size);
    made->inode = details.st_ino;
    TT_TRY(map(file, size, shared));
    if (bytes) memcpy(shared->data, bytes, size);
    return TUTTI_OK;
}

/* In a container of its own, the leader's number may be that of another process. */
static tutti_status attach(const offer *leaders, tutti_shared *shared) {
    char path[64];
    struct stat details;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)leaders->process, (int)leaders->descriptor);
    if (stat(path, &details) != 0 || details.st_ino != leaders->inode)
        return TT_FAIL(TUTTI_ERR_SYSTEM,
                       "cannot reach the shared memory at %s; a host's workers must be able to see "
                       "each other's processes",
                       path);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return cannot_share(leaders->size);
    tutti_status status = map(file, leaders->size, shared);
    close(file);
    return status;
}

static tutti_status hand_out(tt_comm *comm, const offer *mine, offer *all, tutti_shared *shared) {
    const tutti_job_info *info = tt_comm_info(comm);
    TT_TRY(tt_comm_gather(comm, TT_FOR_ARRAYS, mine, sizeof *mine, all));
    if (info->rank != info->host_leader) TT_TRY(attach(&all[info->host_leader], shared));
    return tt_comm_barrier(comm, TT_FOR_ARRAYS);
}

tutti_status tt_shared_open(tt_comm *comm, const void *bytes, size_t size, tutti_shared *shared) {
    const tutti_job_info *info = tt_comm_info(comm);
    offer mine = {.descriptor = -1}, *all = calloc((size_t)info->workers, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    tutti_status status =
        info->rank == info->host_leader ? make(bytes, size, &mine, shared) : TUTTI_OK;
    if (status == TUTTI_OK) status = hand_out(comm, &mine, all, shared);
    if (status != TUTTI_OK) tt_shared_close(shared);
    if (mine.descriptor >= 0) close((int)mine.descriptor);
    free(all);
    return status;
}

void tt_shared_close(tutti_shared *shared) {
    if (shared->data) munmap(shared->data, tt_max(1, shared->size));
    *shared = (tutti_shared){0};
}
