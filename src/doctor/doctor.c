#include "doctor/doctor.h"

#include <stdlib.h>
#include <string.h>

#include "comm/health/pulse.h"
#include "doctor/findings.h"
#include "train/job.h"

typedef struct visit {
    tutti_job *job;
    tt_finding_handler *show;
    tt_findings findings; /* that are yet to be shown */
} visit;

static tutti_status show_own(visit *v) {
    if (v->findings.is_incomplete) return TT_NO_MEMORY();
    for (size_t i = 0; i < v->findings.all.count && tt_job_leads(v->job); i++)
        v->show(&v->findings.all.items[i]);
    v->findings.all.count = 0;
    return TUTTI_OK;
}

static tutti_status find_largest(tt_comm *comm, size_t mine, size_t *largest) {
    size_t workers = (size_t)tt_comm_info(comm)->workers, *all = calloc(workers, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    tutti_status status = tt_comm_gather(comm, TT_FOR_SETUP, &mine, sizeof mine, all);
    *largest = 0;
    for (size_t i = 0; i < workers; i++)
        *largest = tt_max(*largest, all[i]);
    free(all);
    return status;
}

/* Collective. The lists are filled up to one length with findings that have no topic. */
static tutti_status show_everyones(visit *v) {
    tt_comm *comm = v->job->comm;
    char host[TT_HOST_SIZE];
    tt_host_name(host);
    for (size_t i = 0; i < v->findings.all.count; i++)
        snprintf(v->findings.all.items[i].host, sizeof v->findings.spare.host, "%.63s", host);
    size_t count = 0, workers = (size_t)tt_comm_info(comm)->workers;
    TT_TRY(find_largest(comm, v->findings.all.count, &count));
    while (v->findings.all.count < count)
        TT_TRY(TT_PUSH(&v->findings.all, (tt_finding){0}));
    tt_finding *all = v->findings.is_incomplete ? NULL : calloc(workers * count + 1, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    tutti_status status =
        tt_comm_gather(comm, TT_FOR_SETUP, v->findings.all.items, count * sizeof *all, all);
    for (size_t i = 0; i < workers * count && status == TUTTI_OK && tt_job_leads(v->job); i++)
        if (*all[i].topic) v->show(&all[i]);
    free(all);
    v->findings.all.count = 0;
    return status;
}

static tutti_status examine_workers(visit *v) {
    const tutti_job_info *job = tt_comm_info(v->job->comm);
    tt_finding *finding = tt_findings_add(
        &v->findings, "job", "tutti %s, with %d worker%s on %zu host%s", tutti_version(),
        job->workers, job->workers == 1 ? "" : "s", job->n_hosts, job->n_hosts == 1 ? "" : "s");
    tt_finding_add_field(finding, "\"workers\":%d,\"hosts\":%zu", job->workers, job->n_hosts);
    TT_TRY(show_own(v));
    TT_TRY(tt_examine_seat(&v->findings, job));
    return show_everyones(v);
}

static tutti_status examine_devices(visit *v) {
    TT_ACTIVITY(v->job, "asking about the GPUs");
    const tutti_job_info *job = tt_comm_info(v->job->comm);
    if (job->n_hosts == 1 ? job->rank == 0 : tt_comm_teams(v->job->comm)->seat_of[job->rank] == 0) {
        size_t n_gpus = tt_examine_gpus(&v->findings, "libnvidia-ml.so.1");
        tt_examine_bridges(&v->findings, "/sys/bus/pci/devices", n_gpus);
    }
    return show_everyones(v);
}

static tutti_status examine(visit *v, const char *folder) {
    TT_ACTIVITY(v->job, "examining the job");
    TT_TRY(examine_workers(v));
    TT_TRY(tt_examine_sums(&v->findings, v->job));
    TT_TRY(show_own(v));
    TT_TRY(tt_examine_link(&v->findings, v->job));
    TT_TRY(show_own(v));
    TT_TRY(tt_examine_folder(&v->findings, v->job, folder));
    TT_TRY(show_own(v));
    return examine_devices(v);
}

tutti_status tt_doctor_examine(tutti_job *job, const char *folder, tt_finding_handler *show) {
    visit v = {job, show};
    tutti_status status = tt_job_share_failure(job, examine(&v, folder));
    free(v.findings.all.items);
    return status;
}
