"""What a run keeps beside its model, and TensorBoard's files as TensorBoard reads them."""

import json
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing import event_accumulator as accumulators
from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from harness import TUTTI, finish, read_record, read_safetensors, run, start

STAGES = ("progress", "epoch", "validation")
UNSTABLE = "train=[SimpleNetworkBuilder=[layerTypes=RectifiedLinear]]"


def train(corpus, settings="", *arguments, **options):
    sgd = f"train=[SGD=[tensorBoardLogDir=$OutputDir$/board; {settings}]]"
    return run(corpus.config, "command=train", sgd, *arguments, **options)


def curve(model, kind, field="loss"):
    return [(line["step"], line[field]) for line in read_record(model, kind)]


def board(corpus):
    return str(corpus.model.parent / "board")


def raw_curve(folder, tag):
    paths = sorted(Path(folder).iterdir())
    events = [event for path in paths for event in LegacyEventFileLoader(str(path)).Load()]
    assert events[0].file_version == "brain.Event:2"
    return [(e.step, v.simple_value) for e in events for v in e.summary.value if v.tag == tag]


def assert_board_follows_record(corpus, *watchers):
    for kind in STAGES:
        tag, expected = f"{kind}/loss", curve(corpus.model, kind)
        steps = [step for step, _ in expected]
        assert steps == sorted(set(steps))
        np.testing.assert_allclose(raw_curve(board(corpus), tag), expected, rtol=1e-6)
        for reader in (accumulators.EventAccumulator(board(corpus)), *watchers):
            reader.Reload()
            points = reader.Scalars(tag) if hasattr(reader, "Scalars") else reader.Tensors(tag)
            assert [point.step for point in points] == steps


def test_the_record_has_the_figures_of_the_json_events(corpus):
    began = time.time()
    result = train(corpus, "numMBsToShowResult=0; learningRatesPerMB=0.8:0.4", workers=2)
    assert not result.events("progress")
    for kind in ("start", "epoch", "validation", "done"):
        for shown, kept in zip(result.events(kind), read_record(corpus.model, kind), strict=True):
            assert {key: kept[key] for key in shown} == pytest.approx(shown, rel=1e-14)
    times = [line["time"] for line in read_record(corpus.model)]
    assert began - 1 < times[0] and times == sorted(times) and times[-1] < time.time() + 1

    for epoch in read_record(corpus.model, "epoch"):
        points = [x for x in read_record(corpus.model, "progress") if x["epoch"] == epoch["epoch"]]
        assert sum(x["samples"] for x in points) == epoch["samples"]
        mean = sum(x["samples"] * x["loss"] for x in points) / epoch["samples"]
        assert mean == pytest.approx(epoch["loss"])
        assert {x["learning_rate"] for x in points} == {epoch["learning_rate"]}
        own, other = epoch["worker_times"]
        assert own[1:] == pytest.approx([epoch["data_wait_s"], epoch["sync_wait_s"]], abs=2e-6)
        assert sum(own) <= epoch["seconds"] + 1e-5
        so_far = [x["worker_times"][1] for x in points if "worker_times" in x][-2]
        assert 0 < so_far[0] <= other[0] and other != own
    assert_board_follows_record(corpus)
    tags = accumulators.EventAccumulator(board(corpus)).Reload().Tags()["scalars"]
    assert {"validation/metric", "epoch/samples_per_s", "progress/learning_rate"} <= set(tags)


def test_tensorboard_takes_a_cadence_and_leaves_other_runs_alone(corpus):
    train(corpus, "tensorBoardNumMBsToLogResult=20; maxEpochs=1")
    (last,) = (step for step, _ in curve(corpus.model, "epoch"))
    assert [step for step, _ in raw_curve(board(corpus), "progress/loss")] == [20, last]
    train(corpus, "maxEpochs=1", "modelPath=$OutputDir$/other")
    assert len(os.listdir(board(corpus))) == 2


def test_a_folder_that_cannot_be_written_is_refused_before_training(corpus):
    result = train(corpus, "tensorBoardLogDir=$DataDir$/state.list/board", status=2)
    assert "argument 'train=" in result.error and "a file of that name" in result.error
    assert not result.events("start")


def test_a_record_that_cannot_be_written_costs_only_a_warning(corpus):
    Path(f"{corpus.model}.events.jsonl").mkdir(parents=True)
    result = train(corpus, "maxEpochs=1")
    assert "WARNING: the run's record is not complete: cannot write" in result.stderr
    assert corpus.model.exists() and raw_curve(board(corpus), "epoch/loss")


def test_a_killed_run_resumes_without_doubling_back(corpus):
    slow = "checkpointEverySteps=50; maxEpochs=100000"
    sgd = f"train=[SGD=[tensorBoardLogDir=$OutputDir$/board; {slow}]]"
    process = start([TUTTI, "run", corpus.config, "command=train", sgd, "--json"])
    for line in process.stdout:
        if json.loads(line)["event"] == "epoch" and json.loads(line)["epoch"] == 4:
            break
    process.send_signal(signal.SIGKILL)
    finish(process, status=None)
    watchers = [
        kind.EventAccumulator(board(corpus)) for kind in (accumulators, plugin_event_accumulator)
    ]
    for watcher in watchers:
        watcher.Reload()
    # As if the kill had cut both files short, and the newest checkpoints were lost.
    for path in (Path(f"{corpus.model}.events.jsonl"), *Path(board(corpus)).iterdir()):
        path.write_bytes(path.read_bytes()[:-5])
    for path in corpus.model.parent.glob("model.dnn.*[0-9].ckp"):
        path.unlink()
    for path in corpus.model.parent.glob("model.dnn.*"):
        if path.suffix[1:].isdigit() and int(path.suffix[1:]) > 1:
            path.unlink()
    resumed = train(corpus, "maxEpochs=3")
    assert resumed.column("epoch", "epoch") == [2, 3]
    assert [line["epoch"] for line in read_record(corpus.model, "validation")] == [1, 2, 3]
    assert [line["event"] for line in read_record(corpus.model)].count("resume") == 1
    assert_board_follows_record(corpus, *watchers)


def test_a_resume_inside_an_epoch_gives_the_points_of_a_whole_run(corpus):
    train(corpus, "maxEpochs=2", "OutputDir=$DataDir$/whole")
    corpus.config.write_text(corpus.config.read_text().replace("cvReader", "unusedReader"))
    train(corpus, "maxEpochs=2; checkpointEverySteps=25")
    for path in (corpus.model, *corpus.model.parent.glob("model.dnn.ckp*")):
        path.unlink()
    (step,) = train(corpus, "maxEpochs=2").column("resume", "step")
    assert step == 50
    whole = corpus.folder / "whole" / "model.dnn"
    expected = [point for point in curve(whole, "progress") if point[0] != step + 1]
    assert curve(corpus.model, "progress") == expected
    assert curve(corpus.model, "epoch") == curve(whole, "epoch")


def test_a_rollback_keeps_its_warning_and_drops_its_figures(corpus):
    settings = "learningRatesPerMB=0.8:400; maxEpochs=2; momentumPerMB=0"
    result = train(corpus, settings, UNSTABLE, "--rollback")
    warnings = [line["message"] for line in read_record(corpus.model, "warning")]
    assert sum("Rolling back" in text for text in warnings) == len(result.events("resume")) > 0
    last = result.events("epoch")[-1]
    rates = {x["learning_rate"] for x in read_record(corpus.model, "progress") if x["epoch"] == 2}
    assert rates == {last["learning_rate"]}
    assert_board_follows_record(corpus)


def test_an_undone_epoch_is_dropped(corpus):
    adjust = "AutoAdjust=[autoAdjustLR=adjustAfterEpoch; loadBestModel=true]"
    result = train(corpus, f"learningRatesPerMB=20; maxEpochs=4; {adjust}")
    assert len(result.events("epoch")) > 4
    hashes = [line["params_hash"] for line in read_record(corpus.model, "epoch")]
    assert hashes[-1] == read_safetensors(corpus.model)[1]["params_hash"]
    assert hashes[-1] != result.events("epoch")[-1]["params_hash"]
    assert_board_follows_record(corpus)


def test_a_fresh_start_replaces_the_record_and_a_finished_run_leaves_it(corpus):
    train(corpus)
    train(corpus, "maxEpochs=1", "makeMode=false")
    before = read_record(corpus.model)
    assert len(read_record(corpus.model, "epoch")) == len(read_record(corpus.model, "start")) == 1
    assert_board_follows_record(corpus)
    train(corpus, "maxEpochs=1")
    assert read_record(corpus.model) == before
    events = Path(f"{corpus.model}.events.jsonl")
    events.write_text(events.read_text().rsplit('{"event": "done"')[0])
    train(corpus, "maxEpochs=1")
    assert read_record(corpus.model)[-1]["event"] == "done"


@pytest.mark.parametrize("start_over", [False, True])
def test_a_run_that_starts_from_links_leaves_their_files_alone(corpus, start_over):
    run(corpus.config, "command=train")
    first = {path: path.read_bytes() for path in corpus.model.parent.iterdir()}
    second = corpus.folder / "second" / corpus.model.name
    second.parent.mkdir()
    for path in first:
        second.with_name(path.name).symlink_to(path)
    more = "train=[SGD=[maxEpochs=4]]", f"makeMode={not start_over}"
    run(corpus.config, "command=train", f"modelPath={second}", *more)
    assert [line["epoch"] for line in read_record(second, "epoch")] == [1, 2, 3, 4]
    assert {path: path.read_bytes() for path in corpus.model.parent.iterdir()} == first


def test_the_resolved_config_runs_again_as_it_is(corpus):
    (corpus.folder / "more.cntk").write_text(
        'Rate = 0.4\nOdd = "a b; #c"\nidle = [ action = "test"; x = $Undefined$ ]\n'
        "train = [ SGD = [ momentumPerMB = 0:0.5*2 ] ]\n"
    )
    corpus.config.write_text(f"{corpus.config.read_text()}include={corpus.folder}/more.cntk\n")
    overrides = "train=[SGD=[learningRatesPerMB=$Rate$]]", "OutputDir=$DataDir$/$Odd$", "seed=3"
    first = run(corpus.config, *overrides, "test=[minibatchSize=7]")
    out = corpus.folder / "a b; #c"
    text = (out / "model.dnn.resolved.cntk").read_text()
    assert text.count("$") == 2 and "$Undefined$" in text
    assert text.count("learningRatesPerMB") == 1 and "learningRatesPerMB = 0.4\n" in text
    copy = corpus.folder / "again.cntk"
    copy.write_text(text)
    for path in (*out.iterdir(), corpus.config, corpus.folder / "more.cntk"):
        path.unlink()
    again = run(copy)
    assert "WARNING" not in again.stderr
    assert again.column("epoch", "params_hash") == first.column("epoch", "params_hash")
    assert again.events("eval") == first.events("eval")
    settings = [line for line in text.splitlines() if line and not line.startswith("#")]
    rewritten = (out / "model.dnn.resolved.cntk").read_text().splitlines()
    assert [line for line in rewritten if line and not line.startswith("#")] == settings


NETWORKS = {
    "BrainScriptNetworkBuilder": (
        """[
            include "part.txt"
            features = Input(24); labels = Input(5)
            z = DenseLayer{5}(DenseLayer{width, activation=Sigmoid}(features) .* scale)
            scale = 1
            ce = CrossEntropyWithSoftmax(labels, z)
            featureNodes = (features); labelNodes = (labels); criterionNodes = (ce)
        ]""",
        "width = $Width$",
        "train=[BrainScriptNetworkBuilder=[scale=0.5]]",
    ),
    "NDLNetworkBuilder": (
        '[ networkDescription = "$DataDir$/part.txt" ]',
        """features = Input(24, tag="feature")
        labels = Input(5, tag="label")
        z = Times(Parameter(5, $Width$), Times(Parameter($Width$, 24), features))
        ce = CrossEntropyWithSoftmax(labels, z, tag="criterion")""",
        "seed=1",
    ),
}


@pytest.mark.parametrize("builder", NETWORKS)
def test_the_resolved_config_finds_a_networks_files_and_their_variables(corpus, builder):
    network, part, override = NETWORKS[builder]
    (corpus.folder / "part.txt").write_text(part)
    text = corpus.config.read_text()
    corpus.config.write_text(
        re.sub(r"SimpleNetworkBuilder = \[.*?\]", f"{builder} = {network}", text, flags=re.DOTALL)
    )
    first = train(corpus, "maxEpochs=1", "Width=7", override, "makeMode=false")
    again = run(f"{corpus.model}.resolved.cntk")
    assert "WARNING" not in again.stderr
    assert again.column("epoch", "params_hash") == first.column("epoch", "params_hash")
