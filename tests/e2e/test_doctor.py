"""`tutti doctor`. GPUs and bridges are tested on mocks, in tests/doctor."""

import os

from harness import TUTTI, mpiexec, tutti


def test_alone_it_needs_no_mpi(tmp_path):
    result = tutti("doctor", cwd=tmp_path, env={"TUTTI_MPI_MODULE": "/absent.so"})
    topics = [line.split()[0] for line in result.stdout.splitlines() if not line[0].isspace()]
    assert list(dict.fromkeys(topics))[:5] == ["job", "worker", "link", "folder", "gpu"]
    assert topics[-1] == "acs"
    assert not result.stderr


def test_workers_cooperate_and_nothing_is_written(tmp_path):
    before = tmp_path.stat().st_mtime_ns
    result = tutti("doctor", "-n", 3, tmp_path / "new" / "out", "--json")
    assert result.column("job", "workers") == [3]
    assert result.column("worker", "worker") == [0, 1, 2]
    assert "right on all 3 workers" in result.column("reduction", "message")[0]
    (link,), (folder,) = result.events("link"), result.events("folder")
    assert link["latency_s"] > 0 and link["bytes_per_s"] > 0
    assert folder["ok"] and folder["shared"] and folder["writable"]
    assert len(result.events("acs")) == 1
    assert tmp_path.stat().st_mtime_ns == before


def test_a_folder_of_each_hosts_own_and_a_binding_are_noticed(tmp_path):
    core = min(os.sched_getaffinity(0))
    words = []
    for host in "ab":
        (tmp_path / host).mkdir()
        words += [":", "-n", 1, "env", f"TUTTI_HOST={host}", "OMP_NUM_THREADS=2", "taskset", "-c"]
        words += [core, TUTTI, "doctor", tmp_path / host, "--json"]
    result = mpiexec(*words[1:])
    assert result.column("worker", "binding") == [str(core)] * 2
    assert all("outnumber" in advice for advice in result.column("worker", "advice"))
    assert result.column("folder", "shared") == [False]
    assert result.column("acs", "host") == ["a", "b"]


def test_a_file_is_no_output_folder():
    (folder,) = tutti("doctor", TUTTI, "--json").events("folder")
    assert not folder["writable"] and "Not a directory" in folder["message"]


def test_it_takes_one_folder():
    assert "tutti doctor [OUTPUT_FOLDER]" in tutti("doctor", "a", "b", status=2).error
