/* PCIe bridges with Access Control Services switched on. Those send what one GPU writes to another
 * through the CPU, which slows it or makes it hang. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor/findings.h"

enum { MOST_NAMED = 16, HEADER_KIND = 0x7f };

typedef struct config_space {
    unsigned char bytes[PCI_CFG_SPACE_EXP_SIZE];
    size_t size; /* anyone but root gets only the header */
} config_space;

static unsigned word_at(const config_space *space, size_t at) {
    return space->bytes[at] | (unsigned)space->bytes[at + 1] << 8;
}

static void read_space(const char *devices, const char *name, config_space *space) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/config", devices, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, space->bytes, sizeof space->bytes);
    space->size = size > 0 ? (size_t)size : 0;
    if (file >= 0) close(file);
}

/* The extended capabilities form a list, which faulty hardware may close into a ring. */
static bool has_acs_on(const config_space *space) {
    size_t at = PCI_CFG_SPACE_SIZE;
    for (size_t hops = 0; hops < space->size / 8; hops++) {
        if (at < PCI_CFG_SPACE_SIZE || at + PCI_ACS_CTRL + 2 > space->size) break;
        if (word_at(space, at) == PCI_EXT_CAP_ID_ACS) return word_at(space, at + PCI_ACS_CTRL) != 0;
        at = word_at(space, at + 2) >> 4 & ~3U;
    }
    return false;
}

typedef struct census {
    size_t n_bridges, n_hidden, n_on;
    tt_text names;
} census;

static void count_device(census *found, const char *devices, const char *name) {
    config_space space;
    read_space(devices, name, &space);
    if (space.size < PCI_STD_HEADER_SIZEOF ||
        (space.bytes[PCI_HEADER_TYPE] & HEADER_KIND) != PCI_HEADER_TYPE_BRIDGE)
        return;
    found->n_bridges++;
    found->n_hidden += space.size < PCI_CFG_SPACE_SIZE;
    if (!has_acs_on(&space)) return;
    if (found->n_on < MOST_NAMED) tt_text_format(&found->names, " %s", name);
    if (found->n_on++ == MOST_NAMED) tt_text_format(&found->names, " ...");
}

static void report(tt_findings *findings, const census *found, size_t n_gpus) {
    if (found->n_hidden) {
        tt_finding *finding = tt_findings_add(
            findings, "acs", "only root can see whether ACS is on in the %zu PCIe bridges",
            found->n_bridges);
        tt_finding_add_field(finding, "\"bridges\":%zu,\"acs_on\":null", found->n_bridges);
        if (n_gpus > 1)
            tt_finding_advise(finding, "have root run `tutti doctor` once on this host");
        return;
    }
    tt_finding *finding =
        tt_findings_add(findings, "acs", "ACS is on in %zu of %zu PCIe bridges%s%s%s", found->n_on,
                        found->n_bridges, found->n_on ? ":" : "", tt_text_string(&found->names),
                        found->n_on && n_gpus < 2 ? "; that matters only between GPUs" : "");
    tt_finding_add_field(finding, "\"bridges\":%zu,\"acs_on\":%zu", found->n_bridges, found->n_on);
    if (found->n_on && n_gpus > 1)
        tt_finding_advise(finding,
                          "it sends peer-to-peer copies through the CPU, which slows them or makes "
                          "them hang. On bare metal, have root turn ACS or the IOMMU off in the "
                          "firmware, or run `setpci -s BRIDGE ECAP_ACS+0x6.w=0000` for each after "
                          "every boot. A host of virtual machines needs it on to keep them apart");
}

void tt_examine_bridges(tt_findings *findings, const char *devices, size_t n_gpus) {
    census found = {0};
    struct dirent **entries = NULL;
    int n_entries = scandir(devices, &entries, NULL, alphasort);
    for (int i = 0; i < n_entries; i++) {
        count_device(&found, devices, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (found.n_bridges)
        report(findings, &found, n_gpus);
    else
        tt_findings_add(findings, "acs", "no PCIe bridge is in sight, so there is no ACS to check");
    tt_text_free(&found.names);
}
