"""Faults of a real network, between the namespaces of bench/netlab. Run by `./run test-netlab`."""

import os
import re
import time

import pytest

from harness import ROOT, TUTTI, finish, start
from jobs import ENDLESS, Job, timeout_of

TIMEOUT = 10
NAME = "faults"


def netlab(*words):
    return start([ROOT / "bench" / "netlab", *words], env={"NETLAB": NAME})


@pytest.fixture
def lab():
    """Three hosts."""
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    finish(netlab("up", 3, "1gbit"))
    yield
    finish(netlab("down"))


@pytest.mark.parametrize("culprit", [2, 0])
def test_a_cut_link_ends_the_job(lab, corpus, culprit):
    command = [TUTTI, "run", corpus.config, ENDLESS, timeout_of(TIMEOUT), "--json"]
    with Job(netlab("mpirun", *command)) as job:
        job.await_workers()
        finish(netlab("exec", culprit, "ip", "link", "set", "eth0", "down"))
        cut = time.monotonic()
        result = job.finish(1)
    print(f"ended {time.monotonic() - cut:.1f} s after the cut: {result.error}")
    who = f"worker {culprit} on {NAME}{culprit} has not answered"
    assert f"WARNING: {who}" in result.stderr
    assert result.error.startswith(f"{who} for {TIMEOUT} seconds")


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
    log = finish(netlab("mpirun", "--mca", "btl_tcp_if_include", "dead0", TUTTI, "doctor"), 1).stderr
    print(f"ended after {time.monotonic() - began:.1f} s:\n{log}")
    assert re.search(rf"on {NAME}\d, .* btl_tcp_if_include .* this host has eth0 .*dead0", log)
