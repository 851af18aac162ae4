"""A request to one worker stops all, whatever they are doing."""

import os
import signal

import numpy as np
import pytest
from soak import method, sgd

from harness import TUTTI, run, start, write_htk
from jobs import Job, descendants, rank_of, wait_until

LONG_TRIALS = "autoAdjustLR=searchBeforeEpoch; numSamples4Search=1000000000"


def make_long(corpus, part):
    """Twenty million frames, which no test waits for."""
    path = corpus.features_path("long")
    write_htk(path, np.zeros((5000, corpus.dim)))
    keys = [f"u{i}" for i in range(4000)]
    (corpus.folder / f"{part}.scp").write_text("".join(f"{k}.fbk={path}[0,4999]\n" for k in keys))
    entries = "".join(f'"{key}.lab"\n0 500000000 s0\n.\n' for key in keys)
    (corpus.folder / f"{part}.mlf").write_text(f"#!MLF!#\n{entries}")


def stop_worker_1(corpus, await_moment, *arguments):
    with Job(start([TUTTI, "run", corpus.config, *arguments, "-n", 2, "--json"])) as job:
        await_moment(job)
        job.family = descendants(job.process.pid)
        os.kill(max(job.family, key=rank_of), signal.SIGUSR1)
        return job.finish(75)


def test_in_validation_the_epoch_is_kept(corpus):
    short = {path: path.read_text() for path in corpus.folder.glob("dev.*")}
    make_long(corpus, "dev")
    stopped = stop_worker_1(corpus, lambda job: job.await_event("epoch"))
    assert f"The same command goes on from {corpus.model}.step36.ckp" in stopped.stderr
    assert not stopped.events("validation") + stopped.events("eval")
    for path, text in short.items():
        path.write_text(text)
    resumed = run(corpus.config)
    assert resumed.column("validation", "epoch") == [1, 2, 3]
    assert resumed.column("epoch", "epoch") == [2, 3]


@pytest.mark.parametrize(
    ("when", "settings"),
    [
        ("searching", f'learningRatesPerMB=""; AutoAdjust=[{LONG_TRIALS}]'),
        ("training", "learningRatesPerMB=0.1; checkpointEverySteps=50"),
    ],
)
def test_under_an_asynchronous_method(corpus, when, settings):
    def await_training(job):
        job.await_event("start")
        wait_until(corpus.model.with_suffix(".dnn.0").exists)

    arguments = (
        method("DataParallelASGD"),
        "parallelTrain=true",
        sgd(f"epochSize=2000000000; {settings}"),
    )
    stopped = stop_worker_1(corpus, await_training, *arguments)
    assert f"Stopped on request while {when}" in stopped.stderr
    assert bool(stopped.events("checkpoint")) == (when == "training")


def test_a_worker_that_waits_for_the_writer_stops_it(corpus):
    run(corpus.config, "command=train", sgd("maxEpochs=1"))
    make_long(corpus, "test")
    write = "test=[action=write; outputPath=$OutputDir$/scores]"
    stopped = stop_worker_1(corpus, lambda job: job.await_event("start"), "command=test", write)
    assert "Stopped on request" in stopped.stderr
    assert not list(corpus.model.parent.glob("scores*"))
