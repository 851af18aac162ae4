/* A worker's cores and kernels. */
#include <unistd.h>

#include "backend/device.h"
#include "comm/cores.h"
#include "doctor/findings.h"

/* As taskset writes them: 0-3,8 */
static void list_cores(const cpu_set_t *cores, tt_text *text) {
    for (int first = 0, last; first < CPU_SETSIZE; first = last + 1) {
        last = first;
        if (!CPU_ISSET(first, cores)) continue;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, cores))
            last++;
        tt_text_format(text, "%s%d", text->length ? "," : "", first);
        if (last > first) tt_text_format(text, "-%d", last);
    }
}

static void judge(tt_finding *finding, const tutti_job_info *job, int allowed, long online) {
    size_t neighbours = tt_divide_up((size_t)job->workers, job->n_hosts);
    if (job->threads > job->cores)
        tt_finding_advise(finding,
                          "its threads outnumber its share of the cores, and will wait for "
                          "each other; unset OMP_NUM_THREADS");
    else if (allowed == 1 && (size_t)online >= 2 * neighbours)
        tt_finding_advise(finding, "it is bound to one core, and leaves others idle; give Open MPI "
                                   "`--bind-to none`, or srun `--cpus-per-task`");
    else if ((size_t)online < neighbours)
        tt_finding_advise(finding, "there are more workers than cores; start fewer on this host");
}

tutti_status tt_examine_seat(tt_findings *findings, const tutti_job_info *job) {
    tt_device *device = NULL;
    TT_TRY(tt_device_open(TT_FLOAT, 1, &device));
    cpu_set_t cores;
    tt_text list = {0};
    tt_cores_allowed(&cores);
    list_cores(&cores, &list);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    tt_finding *finding = tt_findings_add(
        findings, "worker", "worker %d: %d thread%s; may use cores %s of %ld (%s); %s kernels%s",
        job->rank, job->threads, job->threads == 1 ? "" : "s", tt_text_string(&list), online,
        CPU_COUNT(&cores) < online ? "bound" : "not bound", device->kernels,
        device->has_bf16 ? " with bf16" : "");
    tt_finding_add_field(finding, "\"worker\":%d,\"cores\":%d,\"threads\":%d,\"kernels\":\"%s\"",
                         job->rank, job->cores, job->threads, device->kernels);
    tt_finding_add_field(finding, "\"binding\":\"%s\"", tt_text_string(&list));
    judge(finding, job, CPU_COUNT(&cores), online);
    tt_text_free(&list);
    tt_device_close(device);
    return TUTTI_OK;
}
