"""A worker that is stopped, stuck or dead is named, and ends the job; one that is slow does not."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TUTTI, Corpus, finish, launcher, mpiexec, run, start
from jobs import ENDLESS, Job, timeout_of

HOST = re.escape(socket.gethostname())
TIMEOUT = timeout_of(3)


def make_fifo(path):
    path.unlink()
    os.mkfifo(path)


def warnings(log):
    return re.findall(r"^WARNING: (worker .*)\. The job ends if that lasts 3 seconds$", log, re.M)


def stop_worker(corpus, culprit):
    with Job(start([TUTTI, "run", corpus.config, ENDLESS, TIMEOUT, "-n", 3, "--json"])) as job:
        os.kill(job.await_workers()[culprit], signal.SIGSTOP)
        result = job.finish(1)
    who = rf"worker {culprit} on {HOST} has not answered"
    assert re.match(rf"{who} for 3 seconds; it was last at step", result.error)
    assert any(re.match(who, warning) for warning in warnings(result.stderr))


def a_stopped_worker(corpus):
    stop_worker(corpus, 2)


def a_stopped_leader(corpus):
    stop_worker(corpus, 0)


def a_list_that_one_worker_waits_for(corpus):
    copy = shutil.copytree(corpus.folder, corpus.folder.with_name("copy"))
    make_fifo(copy / "train.scp")
    command = ["-n", 1, TUTTI, "run", corpus.config, TIMEOUT]
    result = mpiexec(*command, ":", *command, f"DataDir={copy}", status=1)
    assert re.match(rf"worker 1 on {HOST} has been stuck for 3 seconds", result.error)
    assert f"before the first step, indexing the data (opening {copy}/train.scp)" in result.error


def a_list_that_all_workers_wait_for(corpus):
    make_fifo(corpus.folder / "train.scp")
    log = corpus.folder / "log"
    result = run(corpus.config, TIMEOUT, f"stderr={log}", workers=2, status=1)
    assert "has been stuck for 3 seconds" in result.error
    assert warnings(result.stderr)
    assert result.error in "".join(path.read_text() for path in corpus.folder.glob("log*"))


def features_that_a_lone_worker_waits_for(corpus):
    """The epoch's lines overfill the pipe, so validation waits until they are read."""
    chatty = "train=[SGD=[maxEpochs=1;epochSize=64000;numMBsToShowResult=1];traceLevel=0]"
    with Job(start([TUTTI, "run", corpus.config, chatty, TIMEOUT, "--json"])) as job:
        job.await_workers()
        make_fifo(corpus.features_path("dev03"))
        result = job.finish(1)
    where = f"at step 1000, waiting for data (opening {corpus.features_path('dev03')})"
    assert where in result.error
    assert [where in warning for warning in warnings(result.stderr)] == [True]


def an_output_that_nobody_reads_yet(corpus):
    write = "test=[action=write; outputPath=-; reader=[features=[scpFile=$DataDir$/long.scp]]]"
    line = f"={corpus.features_path('train00')}[0,20]\n"
    (corpus.folder / "long.scp").write_text("".join(f"u{i}{line}" for i in range(200)))
    (corpus.folder / "test.mlf").write_text(
        "#!MLF!#\n" + "".join(f'"u{i}.lab"\n0 2100000 s0\n.\n' for i in range(200))
    )
    process = start([TUTTI, "run", corpus.config, timeout_of(1), write])
    assert os.read(process.stdout.fileno(), 1)
    time.sleep(2)
    assert len(finish(process).stdout) > 1 << 17


def a_list_that_comes_slowly(corpus):
    """Worker 0 reads it, and the other waits for twice the timeout."""
    lines = (corpus.folder / "train.scp").read_text().splitlines(keepends=True)
    copy = shutil.copytree(corpus.folder, corpus.folder.with_name("copy"))
    make_fifo(copy / "train.scp")
    drip = 'while IFS= read -r line; do echo "$line"; sleep 0.1; done < "$0" > "$1"'
    assert len(lines) == 40
    command = ["-n", 1, TUTTI, "run", corpus.config, timeout_of(2)]
    with subprocess.Popen(
        ["sh", "-c", drip, corpus.folder / "train.scp", copy / "train.scp"]
    ) as sh:
        try:
            mpiexec(*command, f"DataDir={copy}", ":", *command)
        finally:
            sh.kill()


def a_stop_that_indexing_would_hold_up(corpus):
    make_fifo(corpus.folder / "train.scp")
    command = [TUTTI, "run", corpus.config, "--restarts", 1, "-n", 2]
    with Job(start(command)) as job, open(corpus.folder / "train.scp", "wb"):
        job.process.terminate()
        assert job.finish(75).stderr.endswith("Stopped on request while indexing the data.\n")


def a_job_that_is_suspended_beyond_the_timeout(corpus):
    with Job(start([TUTTI, "run", corpus.config, ENDLESS, TIMEOUT, "-n", 2, "--json"])) as job:
        job.await_workers()
        job.process.send_signal(signal.SIGTSTP)
        time.sleep(4)
        job.process.send_signal(signal.SIGCONT)
        job.process.send_signal(signal.SIGTERM)
        job.finish(75)


def a_worker_that_never_joins(corpus):
    command = ["-n", 1, TUTTI, "run", corpus.config, ":", "-n", 1, "sleep", 60]
    error = mpiexec(*command, env={"TUTTI_TIMEOUT": "2"}, status=None).error
    assert re.match(rf"on {HOST}, MPI did not start within 2 seconds.*btl_tcp_if_include", error)


CASES = [
    a_stopped_worker,
    a_stopped_leader,
    a_list_that_one_worker_waits_for,
    a_list_that_all_workers_wait_for,
    features_that_a_lone_worker_waits_for,
    an_output_that_nobody_reads_yet,
    a_list_that_comes_slowly,
    a_stop_that_indexing_would_hold_up,
    a_job_that_is_suspended_beyond_the_timeout,
    a_worker_that_never_joins,
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """The cases mostly wait, so they run side by side."""
    corpora = [Corpus(tmp_path_factory.mktemp("stall") / "corpus") for _ in CASES]
    with ThreadPoolExecutor(len(CASES)) as pool:
        return {case: pool.submit(case, c) for case, c in zip(CASES, corpora, strict=True)}


@pytest.mark.parametrize("case", CASES)
def test_waiting(outcomes, case):
    outcomes[case].result()


@pytest.mark.parametrize("culprit", [0, 1])
def test_a_killed_worker_is_named_at_once(corpus, culprit):
    with Job(start([TUTTI, "run", corpus.config, ENDLESS, "-n", 2, "--json"])) as job:
        os.kill(job.await_workers()[culprit], signal.SIGKILL)
        result = job.finish(1)
    assert not result.events("done")  # and all of standard output is JSON
    step = "" if "mpich" in launcher() else r"; it was last at step \d+"  # it kills the witness
    assert re.match(rf"worker {culprit} on {HOST} has died{step}", result.error)


def test_the_timeout_has_a_floor(corpus):
    assert "at least 1" in run(corpus.config, timeout_of(0.2), status=2).error
    assert "TUTTI_TIMEOUT is 'x'" in run(corpus.config, env={"TUTTI_TIMEOUT": "x"}, status=2).error


def test_workers_must_run_one_build(corpus, tmp_path):
    program = bytearray(TUTTI.read_bytes())
    program[program.index(b"\x14\0\0\0\3\0\0\0GNU\0") + 16] ^= 1  # in the linker's hash
    other = tmp_path / "tutti"
    other.write_bytes(program)
    other.chmod(0o755)
    module = {"TUTTI_MPI_MODULE": str(TUTTI.with_name("tutti-mpi.so"))}
    words = ["run", corpus.config]
    result = mpiexec("-n", 1, TUTTI, *words, ":", "-n", 1, other, *words, env=module, status=2)
    assert re.match(rf"worker 1 on {HOST} runs another build", result.error)
