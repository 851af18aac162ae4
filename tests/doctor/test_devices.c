/* GPUs and PCIe bridges, on a mock of NVML and a mock of sysfs. */
#include <stdlib.h>

#include "base/file.h"
#include "doctor/findings.h"
#include "support/support.h"

static tt_findings findings;

static int forget(void **state) {
    (void)state;
    free(findings.all.items);
    findings = (tt_findings){0};
    return 0;
}

static void assert_finding(size_t index, const char *message, const char *advice) {
    assert_true(index < findings.all.count);
    assert_string_equal(findings.all.items[index].message, message);
    if (advice)
        assert_contains(findings.all.items[index].advice, advice);
    else
        assert_string_equal(findings.all.items[index].advice, "");
}

static void gpus_are_listed_with_their_peers(void **state) {
    (void)state;
    assert_int_equal(tt_examine_gpus(&findings, MOCK_NVML), 4);
    assert_int_equal(findings.all.count, 7);
    assert_finding(0, "GPU 0: Mock 0; persistence mode on", NULL);
    assert_finding(2, "GPU 2: Mock 2; persistence mode off", "nvidia-smi -i 2 -pm 1");
    assert_finding(3, "GPU 3 does not answer: GPU is lost", "nvidia-smi");
    assert_finding(4, "GPU 0 reaches 1 (NVLink), 2 (sockets; no peer-to-peer)", "CUDA_VISIBLE");
    assert_string_equal(findings.all.items[6].fields, ",\"gpu\":2,\"without_p2p\":2");
}

static void a_missing_or_stale_driver_is_no_failure(void **state) {
    (void)state;
    assert_int_equal(tt_examine_gpus(&findings, scratch_path("absent.so")), 0);
    setenv("MOCK_NVML_IS_STALE", "1", 1);
    assert_int_equal(tt_examine_gpus(&findings, MOCK_NVML), 0);
    unsetenv("MOCK_NVML_IS_STALE");
    assert_finding(0, "no GPU: NVIDIA's driver is not installed", NULL);
    assert_finding(1, "NVIDIA's driver does not answer: Driver/library version mismatch",
                   "restart");
}

/* Error reporting comes first in the list, and points to `next`. ACS is at 0x148. */
static void add_device(const char *name, int header, int acs_control, int next, size_t size) {
    unsigned char space[4096] = {
        [0x0e] = header,     [0x100] = 0x01,       [0x102] = (next << 4 | 1) & 0xff,
        [0x103] = next >> 4, [0x148] = 0x0d,       [0x14a] = 0x01,
        [0x14c] = 0x5f,      [0x14e] = acs_control};
    assert_ok(tt_make_parent_folders(scratch_path(name)));
    scratch_bytes(name, space, size);
}

static void bridges_with_acs_on_are_named(void **state) {
    (void)state;
    add_device("pci/0000:00:01.0/config", 0x81, 0x1d, 0x148, 4096);
    add_device("pci/0000:00:02.0/config", 0x01, 0, 0x148, 4096);
    add_device("pci/0000:00:03.0/config", 0x01, 0x1d, 0x100, 4096); /* a ring */
    add_device("pci/0000:00:04.0/config", 0x01, 0x1d, 0xffc, 4096);
    add_device("pci/0000:00:05.0/config", 0x01, 0x1d, 0x148, 256);  /* plain PCI */
    add_device("pci/0000:3b:00.0/config", 0x00, 0x1d, 0x148, 4096); /* no bridge */
    tt_examine_bridges(&findings, scratch_path("pci"), 2);
    tt_examine_bridges(&findings, scratch_path("pci"), 1);
    assert_finding(0, "ACS is on in 1 of 5 PCIe bridges: 0000:00:01.0", "setpci");
    assert_finding(
        1, "ACS is on in 1 of 5 PCIe bridges: 0000:00:01.0; that matters only between GPUs", NULL);
}

static void what_cannot_be_seen_is_not_called_off(void **state) {
    (void)state;
    add_device("user/0000:00:01.0/config", 0x01, 0x1d, 0x148, 64);
    tt_examine_bridges(&findings, scratch_path("user"), 2);
    tt_examine_bridges(&findings, scratch_path("absent"), 2);
    assert_finding(0, "only root can see whether ACS is on in the 1 PCIe bridges", "root");
    assert_finding(1, "no PCIe bridge is in sight, so there is no ACS to check", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(gpus_are_listed_with_their_peers, forget),
        cmocka_unit_test_teardown(a_missing_or_stale_driver_is_no_failure, forget),
        cmocka_unit_test_teardown(bridges_with_acs_on_are_named, forget),
        cmocka_unit_test_teardown(what_cannot_be_seen_is_not_called_off, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
