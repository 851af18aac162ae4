#include "comm/health/lookout.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

tutti_status tt_lookout_init(tt_lookout *lookout, tt_pulse *pulse, int rank, int workers) {
    *lookout = (tt_lookout){pulse, rank};
    lookout->of = calloc((size_t)workers, sizeof *lookout->of);
    lookout->processes = calloc((size_t)workers, sizeof *lookout->processes);
    if (!lookout->of || !lookout->processes) return TT_NO_MEMORY();
    for (; lookout->workers < workers; lookout->workers++)
        lookout->processes[lookout->workers] = (struct pollfd){-1, POLLIN};
    tt_vitals_init(&lookout->of[rank].vitals);
    return TUTTI_OK;
}

void tt_lookout_free(tt_lookout *lookout) {
    for (int worker = 0; worker < lookout->workers; worker++)
        if (lookout->processes[worker].fd >= 0) close(lookout->processes[worker].fd);
    free(lookout->processes);
    free(lookout->of);
}

void tt_lookout_hear(tt_lookout *lookout, int worker, const tt_vitals *vitals) {
    tt_health *health = &lookout->of[worker];
    if (!*health->vitals.host)
        lookout->processes[worker].fd =
            tt_process_follow(lookout->of[lookout->rank].vitals.process, vitals->process);
    health->vitals = *vitals;
    health->silence = 0;
}

void tt_lookout_advance(tt_lookout *lookout, double seconds) {
    bool any_has_died = poll(lookout->processes, (nfds_t)lookout->workers, 0) > 0;
    for (int worker = 0; worker < lookout->workers; worker++) {
        tt_health *health = &lookout->of[worker];
        if (worker == lookout->rank || health->has_left) continue;
        health->silence += seconds;
        health->has_died |= any_has_died && lookout->processes[worker].revents;
    }
}

static double trouble_s(const tt_health *health) {
    if (health->has_left || health->is_absent) return 0;
    return health->has_died ? INFINITY : fmax(health->silence, health->vitals.stuck_s);
}

static int find_worst(const tt_lookout *lookout) {
    int worst = 0;
    for (int worker = 1; worker < lookout->workers; worker++)
        if (trouble_s(&lookout->of[worker]) > trouble_s(&lookout->of[worst])) worst = worker;
    return worst;
}

static bool is_quiet(const tt_lookout *lookout, int worker) {
    const tt_health *health = &lookout->of[worker];
    return health->has_died || health->silence >= tt_pulse_patience(lookout->pulse) * 2 / 3;
}

/* Where two or more others fall silent together, the fault is more likely here. */
static bool is_cut_off(const tt_lookout *lookout) {
    for (int worker = 0; worker < lookout->workers; worker++)
        if (worker != lookout->rank && !is_quiet(lookout, worker)) return false;
    return lookout->workers > 2;
}

static void report(const tt_lookout *lookout, int worker) {
    const tt_health *health = &lookout->of[worker];
    double seconds = trouble_s(health), timeout = lookout->pulse->timeout;
    if (!*health->vitals.host) {
        char what[64];
        snprintf(what, sizeof what, "worker %d heard nothing from worker %d", lookout->rank,
                 worker);
        tt_cannot_connect(what, timeout);
        return;
    }
    tt_trouble trouble = health->has_died                           ? TT_HAS_DIED
                         : health->silence > health->vitals.stuck_s ? TT_IS_SILENT
                                                                    : TT_IS_STUCK;
    tt_vitals_report(&health->vitals, worker, trouble, seconds, timeout);
    if (trouble == TT_IS_SILENT && is_cut_off(lookout))
        tt_error_set("worker %d on %s hears no other, and may itself be cut off: %s", lookout->rank,
                     lookout->of[lookout->rank].vitals.host, tt_error_message());
}

int tt_lookout_find_loss(const tt_lookout *lookout) {
    int worst = find_worst(lookout);
    if (trouble_s(&lookout->of[worst]) < lookout->pulse->timeout) return TT_NOBODY;
    report(lookout, worst);
    return worst;
}

void tt_lookout_warn(tt_lookout *lookout) {
    int worst = find_worst(lookout);
    bool had_warned = lookout->has_warned;
    lookout->has_warned = trouble_s(&lookout->of[worst]) >= tt_pulse_patience(lookout->pulse);
    if (had_warned || !lookout->has_warned) return;
    report(lookout, worst);
    tt_pulse_alert(lookout->pulse,
                   &(tutti_alert){TUTTI_OK, tt_error_message(), tt_lookout_speaks(lookout)});
}

/* A worker that is stuck still has its watching thread. */
bool tt_lookout_speaks(const tt_lookout *lookout) {
    for (int worker = 0; worker < lookout->rank; worker++) {
        const tt_health *health = &lookout->of[worker];
        if (!is_quiet(lookout, worker) && (!health->is_absent || health->vitals.stuck_s > 0))
            return false;
    }
    return true;
}

static void list_interfaces(tt_text *text) {
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0) return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        char address[INET_ADDRSTRLEN];
        const struct sockaddr_in *socket = (const struct sockaddr_in *)one->ifa_addr;
        if (!socket || socket->sin_family != AF_INET || one->ifa_flags & IFF_LOOPBACK) continue;
        tt_text_format(text, "%s%s %s", text->length ? ", " : "", one->ifa_name,
                       inet_ntop(AF_INET, &socket->sin_addr, address, sizeof address));
    }
    freeifaddrs(all);
}

tutti_status tt_cannot_connect(const char *what, double seconds) {
    char host[TT_HOST_SIZE];
    tt_text interfaces = {0};
    tt_host_name(host);
    list_interfaces(&interfaces);
    tt_error_set("on %s, %s within %g seconds. Name the network that all hosts share, with Open "
                 "MPI's `--mca btl_tcp_if_include NAME` or MPICH's UCX_NET_DEVICES=NAME, and check "
                 "the firewalls; this host has %s. If a worker is only slow to start, raise "
                 "TUTTI_TIMEOUT",
                 host, what, seconds, interfaces.length ? interfaces.bytes : "only loopback");
    tt_text_free(&interfaces);
    return TUTTI_ERR_WORKERS;
}
