"""Faults of a real network, between the namespaces of bench/netlab. Run by `./run test-netlab`."""

import contextlib
import os
import re
import signal
import subprocess
import time

import pytest

from harness import ROOT, TUTTI, finish, start
from jobs import ENDLESS, Job, timeout_of, wait_until

TIMEOUT = 10
NAME = "faults"
NETLAB = ROOT / "bench" / "netlab"


def netlab(*words):
    return start([NETLAB, *words], env={"NETLAB": NAME})


def processes():
    listings = (subprocess.check_output(["ip", "netns", "pids", f"{NAME}{i}"]) for i in range(3))
    return [int(pid) for listing in listings for pid in listing.split()]


def is_worker(pid):
    with contextlib.suppress(OSError):  # it has just ended
        return os.readlink(f"/proc/{pid}/exe") == str(TUTTI)
    return False


def end_daemons():
    """Open MPI leaves one on a host that was cut off."""
    for pid in processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def lab():
    """Three hosts."""
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    finish(netlab("up", 3, "1gbit"))
    yield
    end_daemons()
    finish(netlab("down"))


def training(corpus):
    return [TUTTI, "run", corpus.config, ENDLESS, timeout_of(TIMEOUT), "--json"]


def cut_off(job, host):
    job.await_event("progress")
    finish(netlab("exec", host, "ip", "link", "set", "eth0", "down"))
    cut = time.monotonic()
    wait_until(lambda: not any(map(is_worker, processes())))
    print(f"all workers have ended {time.monotonic() - cut:.1f} s after the cut")
    return cut


def assert_named(result, host):
    who = f"worker {host} on {NAME}{host} has not answered"
    assert f"WARNING: {who}" in result.stderr
    assert result.error.startswith(f"{who} for {TIMEOUT} seconds")


def test_a_cut_link_ends_the_command(lab, corpus, tmp_path):
    mpiexec = tmp_path / "mpiexec"
    mpiexec.write_text('#!/bin/sh\nexec "$NETLAB_PATH" mpirun "$@"\n')
    mpiexec.chmod(0o755)
    env = {"NETLAB": NAME, "NETLAB_PATH": str(NETLAB), "TUTTI_MPIEXEC": str(mpiexec)}
    with Job(start([*training(corpus), "-n", 3], env=env)) as job:
        cut = cut_off(job, 0)
        assert_named(job.finish(1), 0)
    print(f"the command has ended after {time.monotonic() - cut:.1f} s")


def test_a_cut_link_ends_the_workers_of_a_plain_mpirun(lab, corpus):
    """mpirun itself goes on waiting for its daemon on that host."""
    with Job(netlab("mpirun", *training(corpus))) as job:
        cut_off(job, 2)
        job.process.kill()
        end_daemons()
        assert_named(job.finish(None), 2)


def test_doctor_measures_the_link(lab):
    result = finish(netlab("mpirun", TUTTI, "doctor", "--json"))
    print(result.column("link", "message"))
    assert result.column("worker", "host") == [f"{NAME}{i}" for i in range(3)]
    assert result.column("link", "bytes_per_s")[0] < 1e9 / 8


def test_doctor_gives_up_on_an_interface_that_leads_nowhere(lab):
    for host in range(3):
        for words in (
            "link add dead0 type veth peer name dead1",
            f"address add 10.78.0.{host + 1}/24 dev dead0",
            "link set dead0 up",
            "link set dead1 up",
        ):
            finish(netlab("exec", host, "ip", *words.split()))
    began = time.monotonic()
    log = finish(
        netlab("mpirun", "--mca", "btl_tcp_if_include", "dead0", TUTTI, "doctor"), 1
    ).stderr
    print(f"ended after {time.monotonic() - began:.1f} s:\n{log}")
    assert re.search(rf"on {NAME}\d, .* btl_tcp_if_include .* this host has eth0 .*dead0", log)
