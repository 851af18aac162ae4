"""AutoAdjust: each decision is worked out again here, from the figures that the run reports."""

import math
import re

import pytest

from harness import read_safetensors, run

TRIAL = re.compile(r"Trial before epoch (\d+): .* = (\S+); minibatch size = (\d+); loss = (\S+)")


def train(corpus, adjust, sgd="", *more, **options):
    override = f"train=[SGD=[{sgd}\nAutoAdjust=[{adjust}]]]"
    return run(corpus.config, "command=train", override, *more, **options)


def rates(result):
    """Per minibatch of 64."""
    return [64 * rate for rate in result.column("epoch", "learning_rate")]


def trials(result, epoch):
    rows = TRIAL.findall(result.stderr)
    return [(float(r), int(size), float(loss)) for e, r, size, loss in rows if int(e) == epoch]


def replay(result, listed, threshold, control="validation", field="loss"):
    """The epochs and rates that the control values call for, with a decrease by half."""
    expected, epoch, rate, accepted = [], 1, listed[0], math.inf
    for value in result.column(control, field):
        rate = listed[epoch - 1] if epoch <= len(listed) else rate
        expected.append((epoch, pytest.approx(rate)))
        decides = epoch > len(listed)
        if decides and accepted - value <= threshold * accepted:
            rate /= 2
        if not decides or value <= accepted:
            epoch, accepted = epoch + 1, value
    return expected


AFTER = "autoAdjustLR=adjustAfterEpoch; learnRateDecreaseFactor=0.5"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("keys", "control", "field"),
    [
        ("", "validation", "loss"),
        ("UseCVSetControlLRIfCVExists=false", "epoch", "loss"),
        ("UseEvalCriterionControlLR=true", "validation", "metric"),
    ],
)
def test_the_rate_follows_the_improvement(corpus, workers, keys, control, field):
    adjust = f"{AFTER}; reduceLearnRateIfImproveLessThan=0.05\n{keys}"
    result = train(corpus, adjust, "learningRatesPerMB=0.4:3; maxEpochs=7", workers=workers)
    found = list(zip(result.column("epoch", "epoch"), rates(result), strict=True))
    assert found == replay(result, [0.4, 3], 0.05, control, field)
    assert rates(result)[-1] < 3


def test_a_worse_epoch_is_undone_without_a_trace(corpus):
    """The same epochs, with the accepted rates given outright, must give the same model."""
    result = train(corpus, AFTER, "learningRatesPerMB=8; maxEpochs=3")
    epochs = result.column("epoch", "epoch")
    assert len(epochs) > len(set(epochs))
    accepted = ":".join(map(repr, dict(zip(epochs, rates(result), strict=True)).values()))
    plain = train(corpus, "", f"learningRatesPerMB={accepted}; maxEpochs=3", "makeMode=false")
    assert plain.events("epoch")[-1]["params_hash"] == result.events("epoch")[-1]["params_hash"]
    assert plain.events("checkpoint")[-1]["step"] == result.events("checkpoint")[-1]["step"]


def test_a_diverged_epoch_is_undone_too(corpus):
    adjust = "autoAdjustLR=after; increaseLearnRateIfImproveMoreThan=0; learnRateIncreaseFactor=1e6"
    network = "train=[SimpleNetworkBuilder=[layerTypes=None; trainingCriterion=SquareError]]"
    sgd = "learningRatesPerMB=0.01; maxEpochs=3"
    result = train(corpus, f"{adjust}; learnRateDecreaseFactor=1e-6", sgd, network, workers=2)
    assert "Epoch 3 made it worse (nan" in result.stderr
    assert rates(result) == pytest.approx([0.01] * 3)


@pytest.mark.parametrize("interval", [1, 2])
def test_a_resumed_run_decides_as_an_unbroken_one(corpus, interval):
    adjust = f"{AFTER}; learnRateAdjustInterval={interval}"
    whole = train(
        corpus, adjust, "learningRatesPerMB=8; maxEpochs=8", "OutputDir=whole", cwd=corpus.folder
    )
    assert "going back" in whole.stderr
    hashes = []
    for epochs in range(1, 9):
        result = train(corpus, adjust, f"learningRatesPerMB=8; maxEpochs={epochs}")
        hashes += result.column("epoch", "params_hash")
    assert hashes == whole.column("epoch", "params_hash")


def test_the_second_shortfall_ends_training_for_good(corpus):
    adjust = f"{AFTER}; continueReduce=true; reduceLearnRateIfImproveLessThan=0.99"
    result = train(corpus, adjust, "maxEpochs=9")
    assert rates(result) == pytest.approx([0.8, 0.8, 0.4])
    assert read_safetensors(corpus.model)[1]["epochs"] == "3"
    assert "No further training is necessary." in train(corpus, adjust, "maxEpochs=9").stderr


def test_training_ends_below_the_least_rate(corpus):
    adjust = f"{AFTER}; reduceLearnRateIfImproveLessThan=0.99"
    result = train(corpus, adjust, f"maxEpochs=9; minLearningRatePerSample={0.15 / 64}")
    assert rates(result) == pytest.approx([0.8, 0.8, 0.4, 0.2])
    assert result.column("done", "model") == [str(corpus.model)]


def test_the_rate_search_walks_down_to_its_target(corpus):
    sgd = 'learningRatesPerMB=""; maxEpochs=3'
    result = train(corpus, "autoAdjustLR=searchBeforeEpoch; numSamples4Search=640", sgd, workers=2)
    chosen = result.column("epoch", "learning_rate")
    first = trials(result, 1)
    assert [rate for rate, _, _ in first[:2]] == pytest.approx([0, 1 / (8 * math.sqrt(64))])
    assert any(rate == pytest.approx(0.01 / 64) for rate, _, _ in first)
    assert any(rate == pytest.approx(chosen[0]) for rate, _, _ in first[1:])
    (_, _, at_rest), *walk = trials(result, 2)
    target = max(at_rest, 0.3 * result.column("validation", "loss")[0] + 0.7 * at_rest)
    assert [rate for rate, _, _ in walk] == pytest.approx(
        [chosen[0] * 0.618 ** (i - 1) for i in range(len(walk))]
    )
    assert [loss <= target for _, _, loss in walk] == [False] * (len(walk) - 1) + [True]
    assert chosen[1] == pytest.approx(walk[-1][0])

    given = f'learningRatesPerMB=""; learningRatesPerSample={":".join(map(repr, chosen))}'
    plain = train(corpus, "", f"{given}; maxEpochs=3", "makeMode=false", workers=2)
    assert plain.column("epoch", "params_hash") == result.column("epoch", "params_hash")


def test_the_minibatch_grows_until_it_does_harm(corpus):
    result = train(corpus, "autoAdjustMinibatch=true; minibatchSearchCriterionErrorMargin=5")
    sizes = result.column("epoch", "minibatch_size")
    tried = trials(result, 2)
    assert [size for _, size, _ in tried] == [64, 128, 192, 256, 384, 512, 704, 1024][: len(tried)]
    harmless = [loss <= 1.05 * tried[0][2] for _, _, loss in tried]
    assert harmless == [True] * (len(tried) - 1) + [False]
    assert sizes[:2] == [64, tried[-2][1]]
    assert sizes[1] > 64 and sizes[1] / 2 <= sizes[2] <= 2 * sizes[1]
    assert rates(result) == pytest.approx([0.8] * 3)


def test_a_search_with_one_candidate_is_skipped(corpus):
    result = train(corpus, "autoAdjustMinibatch=true; minibatchSizeTuningMax=64")
    assert result.column("epoch", "minibatch_size") == [64] * 3
    assert "Trial" not in result.stderr


def test_the_best_model_is_kept_for_each_criterion(corpus):
    sgd = "learningRatesPerMB=0.8*3:60; maxEpochs=4; saveBestModelPerCriterion=true"
    result = train(corpus, "", sgd)
    nodes = {"loss": "CrossEntropyWithSoftmax", "metric": "EvalClassificationError"}
    for field, node in nodes.items():
        values = result.column("validation", field)
        best = values.index(min(values))
        assert best < 3
        saved = read_safetensors(f"{corpus.model}_{node}")[1]
        assert saved["params_hash"] == result.column("epoch", "params_hash")[best]


def test_going_back_after_a_resume_on_other_workers_finds_real_weights(corpus):
    adjust = f"{AFTER}; learnRateAdjustInterval=2; increaseLearnRateIfImproveMoreThan=0"
    adjust += "; learnRateIncreaseFactor=300"
    averaging = "ParallelTrain=[parallelizationMethod=ModelAveragingSGD]"
    train(corpus, adjust, f"maxEpochs=5; {averaging}", workers=2)
    before = read_safetensors(f"{corpus.model}.4")[1]["params_hash"]
    resumed = train(corpus, adjust, f"maxEpochs=6; {averaging}", workers=3)
    assert "going back to the model after epoch 4" in resumed.stderr
    assert read_safetensors(f"{corpus.model}.4")[1]["params_hash"] == before


def test_a_listed_epoch_that_runs_again_is_slowed_down_too(corpus):
    sgd = "maxEpochs=4; learningRatesPerMB=0.8*2:200"
    result = train(corpus, f"{AFTER}; learnRateAdjustInterval=2", sgd)
    assert result.column("epoch", "epoch")[:6] == [1, 2, 3, 4, 3, 4]
    assert rates(result)[:6] == pytest.approx([0.8, 0.8, 200, 200, 100, 100])


@pytest.mark.parametrize(("rule", "expected"), [("None", 0.01), ("Adam", 0.01 / 8)])
def test_the_last_listed_rate_keeps_its_meaning_when_the_listed_size_grows(corpus, rule, expected):
    sgd = f"gradUpdateType={rule}; learningRatesPerMB=0.01; minibatchSize=64:512; maxEpochs=2"
    assert rates(train(corpus, AFTER, sgd))[:2] == pytest.approx([0.01, expected])


def test_a_resume_keeps_the_factor_and_needs_its_checkpoint(corpus):
    adjust = f"{AFTER}; reduceLearnRateIfImproveLessThan=0.99"
    train(corpus, adjust, "maxEpochs=3")
    resumed = train(corpus, adjust, "maxEpochs=4; learningRatesPerMB=0.1")
    assert rates(resumed) == pytest.approx([0.025])
    assert "0.25 times the last listed" in resumed.stderr
    for checkpoint in corpus.model.parent.glob("*.ckp"):
        checkpoint.unlink()
    assert "adjusted learning rate" in train(corpus, adjust, "maxEpochs=5", status=2).error


@pytest.mark.parametrize("size", [16, 100])
def test_rounding_never_passes_the_largest_size(corpus, size):
    adjust = f"autoAdjustMinibatch=true; minibatchSizeTuningMax={size}"
    result = train(corpus, adjust, f"minibatchSize={size}")
    assert result.column("epoch", "minibatch_size") == [size] * 3


def test_an_undone_epoch_takes_its_minibatch_size_with_it(corpus):
    adjust = f"{AFTER}; autoAdjustMinibatch=true; minibatchSearchCriterionErrorMargin=1000"
    adjust += "; increaseLearnRateIfImproveMoreThan=0; learnRateIncreaseFactor=30"
    result = train(corpus, adjust, "maxEpochs=4; minibatchSize=64:64")
    sizes = {}
    for event in result.events("epoch"):
        sizes.setdefault(event["epoch"], []).append(event["minibatch_size"])
    assert len(sizes[4]) > 1
    assert max(sizes[4]) <= 2 * sizes[3][-1]
