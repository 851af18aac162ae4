"""How scripts end: by an exception, by a signal, and beside mpi4py."""

import importlib.util
import multiprocessing
import os
import signal
import textwrap
from pathlib import Path

import pytest

import harness
import launching
import networks
import tutti

START = """
import sys, threading, tutti, networks
from networks import Classifier, rows
"""


@pytest.fixture
def script(tmp_path):
    def write(code, before=""):
        (tmp_path / "script.py").write_text(before + START + textwrap.dedent(code))
        return tmp_path / "script.py"

    return write


@pytest.mark.parametrize(
    "others", ["while True: trainer.step(rows(4))", "threading.Event().wait()"]
)
def test_an_exception_in_one_worker_ends_all_with_one_traceback(script, others):
    path = script(f"""
        with Classifier().trainer() as trainer:
            trainer.step(rows(4))
            if tutti.rank() == 1:
                raise KeyError("no such speaker")
            {others}
    """)
    errors = launching.launch(3, path, status=1).stderr
    assert errors.count("Traceback") == 1
    assert errors.count("KeyError: 'no such speaker'") == 1


def test_a_failing_exit_ends_all_with_its_status_unless_it_is_caught(script):
    path = script("""
        trainer = Classifier().trainer()
        try:
            sys.exit(7)
        except SystemExit as caught:
            assert caught.code == 7
        while True:
            if trainer.step(rows(4, tutti.rank()), local=True).step == 3 and tutti.rank() == 1:
                sys.exit(3)
    """)
    errors = launching.launch(2, path, status=3).stderr
    assert errors.count("tutti: worker 1 exits with status 3") == 1
    assert "died" not in errors
    assert "Traceback" not in errors


def test_workers_that_end_at_different_calls_are_told(script):
    path = script("""
        trainer = Classifier().trainer()
        trainer.step(rows(4))
        if tutti.rank() == 0:
            trainer.save_checkpoint(sys.argv[1])
    """)
    errors = launching.launch(2, path, path.parent / "checkpoint", status=1).stderr
    assert errors.count("WorkersError") == 1
    assert "checkpoint" in errors.split("WorkersError")[1]


@pytest.mark.parametrize(
    ("workers", "number", "path", "status"),
    [
        (None, signal.SIGINT, None, -signal.SIGINT),
        (2, signal.SIGINT, "model", 75),
        (None, signal.SIGTERM, "model", 75),
    ],
)
def test_a_signal_stops_fit(script, tmp_path, workers, number, path, status):
    file = script(f"""
        def listener(event):
            if event.kind == "epoch_start" and event.epoch == 1:
                print("training", flush=True)

        reader = networks.ctf_reader("a.ctf", cache="none")
        trainer = Classifier(sequence=True).trainer(progress=listener)
        trainer.fit(reader, epoch_size=10**12, path={path!r})
    """)
    networks.write_ctf(tmp_path / "a.ctf")
    process = launching.start(workers, file, cwd=tmp_path)
    assert process.stdout.readline() == b"training\n"
    process.send_signal(number)
    errors = harness.finish(process, status).stderr
    assert errors.count("Stopped on request" if path else "KeyboardInterrupt") == 1
    assert any(name.endswith(".ckp") for name in os.listdir(tmp_path)) == bool(path)


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_two_jobs_on_communicators_of_mpi4py(script, tmp_path):
    module = Path(importlib.util.find_spec("mpi4py.MPI").origin).read_bytes()
    if (b"libmpich" in module) != ("mpich" in harness.launcher()):
        pytest.skip("mpi4py is built with another MPI")
    path = script(
        """
        world = MPI.COMM_WORLD
        tutti.init(world.Split(world.rank // 2))
        samples = Classifier().trainer().step(rows(1 + world.rank, world.rank), local=True).samples
        found = world.gather((tutti.rank(), tutti.workers(), samples))
        if world.rank == 0:
            print(found)
        """,
        before="from mpi4py import MPI",
    )
    assert launching.launch(3, path).stdout == "[(0, 2, 3), (1, 2, 3), (0, 1, 3)]\n"


def test_ctrl_c_in_a_fit_on_arrays_saves_first(tmp_path):
    class Keyboard(tutti.ProgressPrinter):
        def __call__(self, event):
            if event.kind == "progress" and event.step == 3:
                signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    trainer = networks.Classifier().trainer(minibatch_size=4, progress=Keyboard(freq=1))
    with pytest.raises(KeyboardInterrupt):
        trainer.fit(networks.rows(400), path=tmp_path / "model")
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    again = networks.Classifier().trainer()
    again.restore(tmp_path / "model.ckp")
    assert again.steps == trainer.steps < 6


def test_a_forked_process_runs_models_but_cannot_train():
    net, data = networks.Classifier(), networks.rows(4)
    trainer, wanted = net.trainer(), net.z.eval(data)

    def child():
        assert (net.z.eval(data) == wanted).all()
        with pytest.raises(tutti.UsageError, match="forked"):
            trainer.step(data)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_one_worker_loads_no_mpi():
    networks.Classifier().trainer().step(networks.rows(4))
    assert (tutti.rank(), tutti.workers()) == (0, 1)
    with open("/proc/self/maps") as maps:
        assert "tutti-mpi" not in maps.read()


def test_launch_passes_arguments_on_and_refuses_mistakes(tmp_path):
    (tmp_path / "a b.py").write_text(
        "import os, sys; print(sys.argv[1:], os.environ['OMP_NUM_THREADS'])"
    )
    words = ["-n", "x y", "--help", "$HOME"]
    result = harness.tutti(
        "launch", "--threads", 3, tmp_path / "a b.py", *words, env=launching.ENVIRONMENT
    )
    assert result.stdout == f"{words} 3\n"
    assert "cannot read absent.py" in harness.tutti("launch", "-n", 2, "absent.py", status=2).error
    assert "use `tutti launch" in harness.tutti("launch", "-n", 2, status=2).error
