"""The adapt action, judged by PyTorch, and minibatches that run in parts."""

import pytest
import torch

from harness import READER, run
from test_actions import logits, samples, weights


def adapt(corpus, sgd, *more, **options):
    block = f"""adapt=[action=adapt; origModelFileName={corpus.model}; modelPath=$OutputDir$/adapted
        SGD=[maxEpochs=2; minibatchSize=100000; learningRatesPerMB=200; momentumPerMB=0\n{sgd}]
        reader={READER.format(part="test")}]"""
    return run(corpus.config, block, *more, **options)


@pytest.mark.parametrize(
    ("weight", "workers", "parts"), [(0, 1, 1), (0.4, 1, 1), (0.4, 2, 3), (1, 1, 1)]
)
def test_the_targets_are_mixed_with_the_originals_posteriors(corpus, weight, workers, parts):
    sgd = f"adaptationRegType=KL; adaptationRegWeight={weight}; numSubminibatches={parts}"
    result = adapt(corpus, sgd, "command=train:adapt", workers=workers)
    expected = weights(corpus.model)
    posteriors = logits(corpus, "test", expected).softmax(1)
    targets = (1 - weight) * samples(corpus, "test")[1] + weight * posteriors
    losses = []
    for _ in range(2):
        for value in expected.values():
            value.requires_grad_()
        loss = -(targets * logits(corpus, "test", expected).log_softmax(1)).sum()
        loss.backward()
        losses.append(loss.item() / len(targets))
        expected = {name: (w - 0.002 * w.grad).detach() for name, w in expected.items()}
    assert result.column("epoch", "epoch") == [1, 2, 3, 1, 2]
    assert result.column("epoch", "loss")[3:] == pytest.approx(losses, abs=1e-5)
    torch.testing.assert_close(
        weights(corpus.model.with_name("adapted")), expected, atol=1e-5, rtol=0
    )


def test_mistakes_are_named_before_anything_is_written(corpus):
    assert "No such file" in adapt(corpus, "", "command=adapt", status=2).error
    run(corpus.config, "command=train")
    before = corpus.model.read_bytes()
    onto_itself = f"adapt=[modelPath={corpus.model}]"
    assert "overwrite" in adapt(corpus, "", "command=adapt", onto_itself, status=2).error
    kl = "adaptationRegType=KL; adaptationRegWeight=0.5"
    error = adapt(corpus, kl, "command=adapt", "adapt=[refNodeName=H1]", status=2).error
    assert "'H1' of the original model is samples x 16" in error
    assert corpus.model.read_bytes() == before
    assert not list(corpus.model.parent.glob("adapted*"))


@pytest.mark.parametrize("split", ["numSubminibatches=3", "maxSamplesInRAM=7"])
@pytest.mark.parametrize("workers", [1, 2])
def test_parts_of_a_minibatch_change_only_rounding(corpus, split, workers):
    common = ["makeMode=false", "addDropoutNodes=true", "dropoutRate=0.2"]
    whole = run(corpus.config, *common)
    expected = weights(corpus.model)
    parted = run(corpus.config, *common, split, workers=workers)
    for kind in ("progress", "validation", "eval"):
        assert parted.column(kind, "loss") == pytest.approx(whole.column(kind, "loss"), abs=1e-5)
    torch.testing.assert_close(weights(corpus.model), expected, atol=1e-5, rtol=0)
