"""Signals and --max-time save and stop; the supervisor restarts workers, and leaves no orphans."""

import os
import signal

import pytest

from harness import TUTTI, finish, launcher, mpiexec, run, start, start_mpiexec, tutti
from jobs import ENDLESS, Job


def heed_hang_ups():
    """The tests themselves may run under `nohup`."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def endless(corpus, *arguments):
    command = [TUTTI, "run", corpus.config, ENDLESS, "--json", *arguments]
    return Job(start(command, preexec_fn=heed_hang_ups))


def assert_saved_and_stopped(result):
    assert result.events("checkpoint")[-1]["step"] >= 100
    assert result.stderr.count("Stopped on request") == 1
    assert "EXCEPTION" not in result.stderr


@pytest.mark.parametrize(
    ("workers", "target", "number"),
    [
        (1, "command", signal.SIGINT),
        (2, "worker", signal.SIGUSR1),
        (2, "command", signal.SIGTERM),
        (1, "command", signal.SIGHUP),
        (2, "group", signal.SIGINT),
    ],
)
def test_a_signal_saves_and_stops_all(corpus, workers, target, number):
    with endless(corpus, "-n", workers) as job:
        pids = job.await_workers()
        assert len(pids) == workers
        assert os.sched_getaffinity(pids[0]) == os.sched_getaffinity(0)
        pid = {"worker": pids[-1], "command": job.process.pid, "group": -job.process.pid}[target]
        for _ in range(3):
            os.kill(pid, number)
        assert_saved_and_stopped(job.finish(75))


@pytest.mark.parametrize("workers", [1, 2])
def test_so_does_a_reader_that_goes_away(corpus, workers):
    """As `tee` does at a Ctrl-C."""
    with endless(corpus, "-n", workers) as job:
        job.await_workers()
        job.process.stdout.close()
        job.process.stdout = None
        assert f"goes on from {corpus.model}.step" in job.finish(75).stderr


@pytest.mark.parametrize("output", ["--json", "test=[action=write; outputPath=-]"])
def test_output_that_cannot_be_written_fails_the_job(corpus, output):
    with open("/dev/full", "wb") as full:
        process = start([TUTTI, "run", corpus.config, "-n", 2, output], stdout=full)
    assert "No space left" in finish(process, 1).error


def test_a_launcher_passes_on_sigusr1_and_the_status(corpus):
    with Job(start_mpiexec("-n", 2, TUTTI, "run", corpus.config, ENDLESS, "--json")) as job:
        job.await_workers()
        job.process.send_signal(signal.SIGUSR1)
        # MPICH 4.0's launcher may report 0 for workers that it has signalled.
        assert_saved_and_stopped(job.finish(None if "mpich" in launcher() else 75))


@pytest.mark.parametrize(("workers", "time"), [(1, "0.002m"), (2, "0.001")])
def test_max_time_stops_even_before_the_workers_are_up(corpus, workers, time):
    result = run(corpus.config, ENDLESS, "--max-time", time, workers=workers, status=75)
    assert "Stopped on request" in result.stderr


def test_a_run_within_max_time_is_done(corpus):
    for time in ("1:00:00", "2d", "90s"):
        assert run(corpus.config, f"--max-time={time}", "--restarts", 0).events("done")


@pytest.mark.parametrize("time", ["", "0", "-5", "10:00", "1:2:3:4", "5 weeks", "nan"])
def test_max_time_must_be_a_time(time):
    assert "--max-time needs a time" in tutti("run", "a.cntk", "--max-time", time, status=2).error


def test_no_worker_outlives_the_command(corpus):
    with endless(corpus, "-n", 2) as job:
        job.await_workers()
        job.process.kill()
        job.finish(-signal.SIGKILL)


@pytest.mark.parametrize("workers", [1, 2])
def test_restarts_follow_deaths_while_they_last(corpus, workers):
    every = "train=[SGD=[checkpointEverySteps=20]]"
    with endless(corpus, every, "-n", workers, "--restarts", 1) as job:
        os.kill(job.await_workers()[-1], signal.SIGKILL)
        assert job.await_event("resume")["step"] > 0
        os.kill(job.await_workers()[0], signal.SIGKILL)
        log = job.finish(1).stderr
    assert log.count("Starting the workers again") == 1


@pytest.mark.parametrize(
    ("setting", "status"), [("DataDir=/absent", 2), ("train=[SGD=[learningRatesPerMB=1e38]]", 1)]
)
def test_no_restart_follows_an_error(corpus, setting, status):
    assert "again:" not in run(corpus.config, setting, "--restarts", 3, status=status).stderr


def test_restarts_need_the_supervisor(corpus):
    result = mpiexec("-n", 2, TUTTI, "run", corpus.config, "--restarts", 1, status=2)
    assert "--restarts cannot work under a launcher" in result.error
