"""A run that diverges names its culprit and can be replayed; one that collapses gets a warning."""

import re
import shlex

import numpy as np
import pytest

from harness import finish, read_safetensors, run, saved_files, start, write_htk

LINEAR = "layerTypes=None; trainingCriterion=SquareError; applyMeanVarNorm=false"


def train(corpus, network, sgd, *arguments, **options):
    settings = f"train=[SimpleNetworkBuilder=[{network}]; SGD=[{sgd}]]"
    return run(corpus.config, "command=train", settings, *arguments, **options)


def spoil(corpus, key, value):
    frames = corpus.utterances["train"][key][0].copy()
    frames[5, 2] = value
    write_htk(corpus.features_path(key), frames)


def assert_all_saved_is_finite(corpus):
    files = [path for path in saved_files(corpus.model) if path.stat().st_size > 100]
    assert files
    for path in files:
        for name, values in read_safetensors(path)[0].items():
            assert values.dtype != "f4" or np.isfinite(values).all(), (path, name)


@pytest.mark.parametrize(("workers", "frame_mode"), [(1, "false"), (3, "true")])
def test_the_step_layer_and_utterance_are_named_and_replayed(corpus, workers, frame_mode):
    spoil(corpus, "train17", 1e30)
    mode = f"train=[reader=[frameMode={frame_mode}]]"
    result = train(corpus, LINEAR, "learningRatesPerMB=0.001", mode, workers=workers, status=1)
    finding = r"at step \d+, in epoch 1|the first node that is not finite is '\w+', for [^.]*\."
    step, cause = re.findall(finding, result.error)
    assert cause.endswith("'SquareError', for utterance train17.")
    assert_all_saved_is_finite(corpus)

    command = re.search(r"^To replay the failed step in one process: (.*)$", result.stderr, re.M)
    replay = finish(start(shlex.split(command[1])), status=1)
    assert "1 worker " in replay.stderr
    assert re.findall(finding, replay.error) == [step, cause]


def test_an_update_that_overflows_is_not_applied(corpus):
    error = train(corpus, "", "learningRatesPerMB=1e41", status=1).error
    assert re.search(r"step 1, .* update of '\w+' is not finite, in a minibatch with utter", error)
    assert_all_saved_is_finite(corpus)


def test_a_nan_in_a_file_is_bad_data(corpus):
    spoil(corpus, "train17", np.nan)
    assert "train17.fbk" in run(corpus.config, status=2).error


def test_a_constant_feature_and_an_unseen_state_do_no_harm(corpus):
    for key, (frames, _) in corpus.utterances["train"].items():
        write_htk(corpus.features_path(key), np.c_[np.ones(len(frames)), frames[:, 1:]])
    labels = corpus.folder / "train.mlf"
    labels.write_text(labels.read_text().replace("s4", "s3"))
    losses = train(corpus, "", "").column("epoch", "loss")
    assert losses[-1] < losses[0] < 2
    assert_all_saved_is_finite(corpus)


def collapses(result):
    return re.findall(
        r"WARNING: the network has collapsed .*: (.*)\. The learning rate", result.stderr
    )


RELU = "layerSizes=24:16:16:5; layerTypes=RectifiedLinear"
SIGMOID = "layerSizes=24:16:16:5; layerTypes=Sigmoid"


@pytest.mark.parametrize(
    ("network", "rate", "workers", "sign"),
    [(RELU, 10, 1, "ReLUs of"), (SIGMOID, 800, 2, "one class for every sample")],
)
def test_a_collapse_gets_one_warning(corpus, network, rate, workers, sign):
    result = train(corpus, network, f"learningRatesPerMB={rate}; maxEpochs=20", workers=workers)
    assert result.column("epoch", "metric")[-1] > 0.6
    assert [sign in warning for warning in collapses(result)] == [True]


def test_so_does_a_loss_that_is_huge_but_finite(corpus):
    result = train(corpus, "layerSizes=24:5", "learningRatesPerMB=1e8; maxEpochs=5")
    assert ["exploded" in warning for warning in collapses(result)] == [True]


@pytest.mark.parametrize(("network", "rate"), [(RELU, 0.5), (SIGMOID, 0.8)])
def test_a_slow_start_gets_none(corpus, network, rate):
    result = train(corpus, network, f"learningRatesPerMB={rate}; maxEpochs=30")
    errors = result.column("epoch", "metric")
    assert errors[0] > 0.5 and errors[-1] < 0.2
    assert not collapses(result)
