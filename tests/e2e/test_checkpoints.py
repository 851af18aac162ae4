"""Checkpoints inside an epoch: what they hold, what survives them, and who may use them."""

import re
import resource
import shlex
import subprocess

import numpy as np
import pytest
from soak import ADAM, DROPOUT, TRUNCATED, Soak, gradients, method, sgd

from harness import TUTTI, finish, read_safetensors, run, saved_files, start
from jobs import ENDLESS, Job

EVERY_20 = sgd("maxEpochs=1; checkpointEverySteps=20")  # of 36 steps, or about 45 if truncated


@pytest.fixture
def plain(corpus):
    """Without validation, so that an epoch's last checkpoint but one lies inside it."""
    text = corpus.config.read_text().replace("train:test", "train")
    corpus.config.write_text(re.sub(r"cvReader = \[.*?\n    \]", "", text, flags=re.DOTALL))
    return corpus


def names(corpus):
    return sorted(path.name.removeprefix("model.dnn") for path in saved_files(corpus.model))


def cut_short(corpus, *arguments, **options):
    """Trains one epoch, and leaves the files as a kill after its last checkpoint would."""
    whole = run(corpus.config, EVERY_20, *arguments, **options)
    for path in [corpus.model, *corpus.model.parent.glob("model.dnn.ckp*")]:
        path.unlink()
    return whole


def outcome(result):
    keys = ("step", "samples", "loss", "metric", "learning_rate", "params_hash")
    return [[event[key] for key in keys] for event in result.events("epoch")]


def flip_a_bit(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("scenario", "kills"),
    [("Adam, dropout", 4), ("going back", 4), ("model averaging, truncated", 2)],
)
def test_a_run_that_is_killed_at_random_ends_with_the_same_bits(corpus, scenario, kills):
    assert Soak(corpus, scenario, seed=1, epochs=3).kill(kills).kills == kills


def test_a_resumed_epoch_reports_what_an_unbroken_one_does(plain):
    settings = ADAM, DROPOUT, sgd("numMBsToShowResult=7")
    unsaved = run(plain.config, *settings, sgd("maxEpochs=1"), "OutputDir=other", cwd=plain.folder)
    whole = cut_short(plain, *settings)
    assert [(e["epoch"], e["step"]) for e in whole.events("checkpoint")] == [(1, 20), (1, 36)]
    resumed = run(plain.config, EVERY_20, *settings)
    assert resumed.events("resume") == [{**whole.events("checkpoint")[0], "event": "resume"}]
    assert outcome(resumed) == outcome(whole) == outcome(unsaved)
    assert resumed.column("progress", "loss") == whole.column("progress", "loss")[2:]
    assert "have changed" not in resumed.stderr


def test_carried_state_moves_from_4_workers_to_2_to_3(plain):
    settings = ADAM, DROPOUT, *TRUNCATED, "reproducible=true"
    expected = run(plain.config, EVERY_20, *settings, "OutputDir=other", cwd=plain.folder)
    cut_short(plain, *settings, sgd("checkpointEverySteps=29"), workers=4)
    on_two = cut_short(plain, *settings, sgd("checkpointEverySteps=35"), workers=2)
    on_three = run(plain.config, EVERY_20, *settings, workers=3)
    assert on_two.column("resume", "step") + on_three.column("resume", "step") == [29, 35]
    assert outcome(on_three) == outcome(expected)


def test_the_clock_of_worker_0_saves_too(plain):
    command = [TUTTI, "run", plain.config, ENDLESS, sgd("checkpointEverySeconds=0.01"), "--json"]
    with Job(start([*command, "-n", 2], stderr=subprocess.DEVNULL)) as job:
        job.await_workers()
        steps = [job.await_event("checkpoint")["step"] for _ in range(3)]
    assert 0 < steps[0] < steps[1] < steps[2]


def residual_sums(checkpoint, workers):
    """For each tensor. An owner's residual covers that worker's stripe of the columns."""
    shards = [read_safetensors(f"{checkpoint}.worker{i}")[0] for i in range(workers)]
    return {
        name: sum(shard[name].astype("f8") for shard in shards)
        + np.hstack([s[f"owner_{name}"] for s in shards if f"owner_{name}" in s])
        for name in shards[0]
        if name.startswith("residual/")
    }


def test_residuals_keep_their_sum_on_other_workers(plain):
    settings = gradients("gradientBits=1"), "parallelTrain=true"
    run(plain.config, *settings, sgd("maxEpochs=1"), workers=3)
    before = residual_sums(f"{plain.model}.ckp", 3)
    resumed = run(plain.config, *settings, sgd("maxEpochs=2"), workers=2)
    assert "own state of 3 workers, which is merged for 2" in resumed.stderr
    after = residual_sums(f"{plain.model}.1.ckp", 2)
    assert len(before) == 4
    for name, expected in before.items():
        assert np.abs(expected).max() > 0.01
        np.testing.assert_allclose(after[name], expected, rtol=1e-6, atol=1e-7)
    assert ".ckp.worker2" not in "".join(names(plain))


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: flip_a_bit(model.with_suffix(".dnn.ckp"), -9),
        lambda model: flip_a_bit(model.with_suffix(".dnn.ckp"), 12),
        lambda model: model.with_suffix(".dnn.ckp").write_bytes(b""),
        lambda model: flip_a_bit(model, -9),
    ],
    ids=["values", "header", "empty", "model"],
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(plain, damage):
    whole = run(plain.config, EVERY_20)
    model = plain.model.read_bytes()
    damage(plain.model)
    resumed = run(plain.config, EVERY_20)
    assert re.search(r"WARNING: \S*model.dnn.* damaged.*Falling back", resumed.stderr)
    assert resumed.column("resume", "step") == [20]
    assert outcome(resumed) == outcome(whole)
    assert plain.model.read_bytes() == model


def test_so_does_one_with_a_damaged_shard(plain):
    settings = EVERY_20, method("BlockMomentumSGD", "blockSteps=7"), "parallelTrain=true"
    whole = run(plain.config, *settings, workers=2)
    flip_a_bit(plain.model.with_suffix(".dnn.ckp.worker1"), -9)
    resumed = run(plain.config, *settings, workers=2)
    assert re.search(r"WARNING: \S*ckp.worker1 is cut off or damaged", resumed.stderr)
    assert outcome(resumed) == outcome(whole)

    for shard in plain.model.parent.glob("*.worker1*"):
        shard.unlink()
    longer = run(plain.config, *settings, sgd("maxEpochs=2"))
    assert re.search(r"WARNING: .* lacks some of its workers' files, so .* afresh", longer.stderr)
    assert longer.column("epoch", "epoch") == [2]


def test_safe_changes_are_listed_and_apply(plain):
    (whole,) = cut_short(plain).events("epoch")
    changes = sgd("maxEpochs=2; learningRatesPerMB=0.4; minibatchSize=32; L2RegWeight=1e-5")
    resumed = run(plain.config, changes)
    for change in (
        "maxEpochs was 1, and is now 2",
        "learningRatesPerMB was 0.8, and is now 0.4",
        "minibatchSize was 64, and is now 32",
        "L2RegWeight was not set, and is now 1e-05",
    ):
        assert change in resumed.stderr
    assert resumed.column("epoch", "learning_rate") == [0.4 / 32] * 2
    assert resumed.column("epoch", "minibatch_size") == [64, 32]
    assert resumed.column("epoch", "samples") == [whole["samples"]] * 2
    again = run(plain.config, changes)
    assert "have changed" not in again.stderr
    assert "No further training is necessary" in again.stderr


def test_other_changes_are_refused_and_point_to_a_new_run(plain):
    def refusal(*arguments):
        error = run(plain.config, EVERY_20, *arguments, status=2).error
        assert f"origModelFileName = {plain.model}.step20.ckp" in error
        return error

    cut_short(plain)
    before = names(plain)
    assert "seed was 0, and is now 5" in refusal("seed=5")
    assert "frameMode was true, and is now false" in refusal("frameMode=false")
    assert "another network" in refusal("train=[SimpleNetworkBuilder=[layerSizes=24:17:5]]")
    uneven = "train=[reader=[features=[dim=8; contextWindow=2:0]]]"
    assert "contextWindow was not set, and is now 2:0 for features" in refusal(uneven)
    script = plain.folder / "train.scp"
    script.write_text("".join(script.read_text().splitlines(keepends=True)[1:]))
    assert f"the training data was {plain.n_frames('train')} samples" in refusal()
    assert names(plain) == before

    adapt = f"train=[action=adapt; origModelFileName={plain.model}.step20.ckp]"
    assert run(plain.config, adapt, "OutputDir=new", cwd=plain.folder).events("done")


def test_other_label_weights_are_refused(plain):
    def weighted(weights):
        return f"train=[reader=[sampler=labelWeighted; labelWeights={weights}]]"

    cut_short(plain, weighted("6:1*4"))
    error = run(plain.config, weighted("1*4:6"), status=2).error
    assert "labelWeights was 6:1*4, and is now 1*4:6" in error


def test_an_initial_model_of_other_settings_is_not_trained_on(plain):
    expected = run(plain.config, EVERY_20, "seed=5", "OutputDir=other", cwd=plain.folder)
    run(plain.config, sgd("learningRatesPerMB=1e38"), status=1)
    assert names(plain) == [".0"]
    again = run(plain.config, EVERY_20, "seed=5")
    assert "seed was 0, and is now 5" in again.stderr
    assert outcome(again) == outcome(expected)


def test_a_lower_limit_on_the_epochs_loses_no_work(plain):
    whole = run(plain.config, sgd("maxEpochs=4; checkpointEverySteps=20"))
    for name in ("model.dnn", "model.dnn.ckp"):
        plain.model.with_name(name).unlink()
    assert "No further training" in run(plain.config, sgd("maxEpochs=2")).stderr
    resumed = run(plain.config, sgd("maxEpochs=4"))
    assert resumed.column("resume", "step") == [140]
    assert outcome(resumed) == outcome(whole)[3:]


def test_a_second_live_run_is_refused_but_a_dead_one_is_no_obstacle(plain):
    log = plain.folder / "log"
    with Job(start([TUTTI, "run", plain.config, ENDLESS, f"stderr={log}", "--json"])) as job:
        job.await_event("progress")
        error = run(plain.config, f"stderr={log}", status=2).error
        assert "Starting Epoch 1" in log.read_text()
        assert error not in log.read_text()
        assert f"already training {plain.model}: process {job.process.pid} on" in error
    strangers = ["_b.tmp7", ".notes.tmp7"]
    ours = [".step9.ckp.tmp7", ".1.ckp.worker3.alt.tmp7", ".tmp7", ".0.new"]
    ours += [".events.jsonl.tmp7", ".events.jsonl.new.tmp7", ".resolved.cntk.tmp7"]
    for name in ours + strangers:
        plain.model.with_name(f"model.dnn{name}").touch()
    run(plain.config)
    assert names(plain) == sorted(["", ".0", ".1", ".2", ".2.ckp", ".ckp", *strangers])


def can_mount(folder):
    probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", folder]
    return subprocess.run(probe, check=False, capture_output=True).returncode == 0


def run_without_room(corpus, arguments):
    """On a real disk that is full where one can be mounted, and else under a limit on file size."""
    out = corpus.model.parent
    command = [TUTTI, "run", corpus.config, *arguments, "--json"]
    if not can_mount(out):
        limit = resource.RLIMIT_FSIZE, (1024, 1024)
        return finish(start(command, preexec_fn=lambda: resource.setrlimit(*limit)), 1)
    script = f"""
        cd "$0" && mount -t tmpfs -o size=256k none "$0" && cp * "$0" || exit 9
        cat /dev/zero >"$0/ballast" 2>/dev/null
        {shlex.join(map(str, command))}
        status=$?
        rm * "$0/ballast" && cp "$0"/* . && exit $status"""
    return finish(start(["unshare", "-rm", "sh", "-c", script, out]), 1)


def test_a_full_disk_keeps_the_previous_checkpoint_and_says_so(plain):
    whole = cut_short(plain)
    before = names(plain)
    full = run_without_room(plain, [EVERY_20, sgd("checkpointEverySteps=15")])
    cause = "(No space left on device|File too large)"
    kept = re.escape(f"The previous checkpoint is kept: {plain.model}.step20.ckp")
    assert re.search(rf"WARNING: .*step30.ckp: {cause}\. {kept}\. Training goes on", full.stderr)
    assert re.search(rf"model.dnn.ckp: {cause}\. {kept}$", full.error)
    assert not full.events("checkpoint")
    assert names(plain) == before
    assert outcome(run(plain.config, EVERY_20)) == outcome(whole)


def test_a_failure_in_validation_does_not_lose_the_epoch(corpus):
    settings = "command=train", gradients("gradientBits=1"), "parallelTrain=true"
    path = corpus.features_path("dev03")
    content = path.read_bytes()
    path.write_bytes(content[:20] + b"\x7f\xc0\0\0" + content[24:])  # a NaN
    failed = run(corpus.config, *settings, workers=2, status=2)
    assert failed.column("epoch", "epoch") == [1]
    path.write_bytes(content)
    resumed = run(corpus.config, *settings, workers=2)
    assert resumed.column("validation", "epoch") == [1, 2, 3]
    assert resumed.column("epoch", "epoch") == [2, 3]


UNSTABLE = "train=[SimpleNetworkBuilder=[layerSizes=24:16:16:16:5; layerTypes=RectifiedLinear]]"


def test_rollback_halves_the_rate_until_it_trains_and_remembers_that(plain):
    settings = UNSTABLE, sgd("learningRatesPerMB=0.8:6400; L2RegWeight=0.001; maxEpochs=2")
    run(plain.config, *settings, status=1)
    result = run(plain.config, *settings, "--rollback")
    halvings = result.stderr.count("Rolling back to step 36 with half the learning rate")
    assert 0 < halvings <= 10
    assert result.column("epoch", "learning_rate") == [100 / 2**halvings]
    longer = run(plain.config, *settings, sgd("learningRatesPerMB=0.8; maxEpochs=3"))
    assert longer.column("epoch", "learning_rate") == [0.8 / 64 / 2**halvings]


def test_rollback_gives_up_in_the_end_and_saves_nothing_that_is_not_finite(plain):
    settings = UNSTABLE, sgd("learningRatesPerMB=1e30; checkpointEverySteps=1")
    result = run(plain.config, *settings, "--rollback", workers=2, status=1)
    assert "Halving the rate 10 times has not helped" in result.error
    for path in saved_files(plain.model):
        arrays, _ = read_safetensors(path)
        assert all(np.isfinite(a).all() for a in arrays.values() if a.dtype == "f4")


def test_rollback_is_refused_under_an_asynchronous_method(plain):
    settings = method("DataParallelASGD"), "parallelTrain=true", "--rollback"
    assert "cannot be rolled back" in run(plain.config, *settings, status=2).error
