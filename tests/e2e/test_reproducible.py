"""With `reproducible = true`, the number of workers and threads changes no bit."""

import pytest

from harness import run

SETTINGS = [
    "reproducible=true",
    "train=[SimpleNetworkBuilder=[layerSizes=24:200:150:5; addDropoutNodes=true]]",
    "train=[SGD=[dropoutRate=0.1; gradUpdateType=Adam; learningRatesPerMB=0.002]]",
    "train=[SGD=[minibatchSize=100:1100; clippingThresholdPerSample=0.01]]",
    "train=[SGD=[gradientClippingWithTruncation=false; AutoAdjust=[autoAdjustLR=after]]]",
]


def outcome(corpus, workers, threads, *more):
    """All figures, and the bytes of the saved model."""
    arguments = [*SETTINGS, *more, "makeMode=false", "--threads", threads]
    result = run(corpus.config, *arguments, workers=workers)
    figures = [result.column(kind, "loss") for kind in ("progress", "validation", "eval")]
    return result.column("epoch", "params_hash"), figures, corpus.model.read_bytes()


def test_workers_and_threads_change_no_bit(corpus):
    expected = outcome(corpus, 1, 1)
    for workers, threads in [(1, 2), (2, 1), (2, 2), (3, 1), (4, 1), (7, 1), (9, 1)]:
        assert outcome(corpus, workers, threads) == expected, (workers, threads)


def test_nor_do_they_in_double_precision(corpus):
    more = ["precision=double", "train=[SGD=[maxEpochs=1]]"]
    assert outcome(corpus, 3, 1, *more) == outcome(corpus, 1, 1, *more)


def test_nor_in_bf16_whose_pairs_must_not_span_slices(corpus):
    expected = outcome(corpus, 1, 1, "precision=bf16")
    for workers, threads in [(2, 2), (3, 1), (8, 1)]:
        assert outcome(corpus, workers, threads, "precision=bf16") == expected, (workers, threads)


def test_nor_do_the_bands_in_which_several_workers_finish_a_large_gradient(corpus):
    large = "SimpleNetworkBuilder=[layerSizes=24:400:3100:5]; SGD=[maxEpochs=1; epochSize=300]"
    assert outcome(corpus, 3, 1, f"train=[{large}]") == outcome(corpus, 1, 1, f"train=[{large}]")
    usual = [f"train=[{large}]", "reproducible=false", "train=[SGD=[numMBsToShowResult=1]]"]
    losses = outcome(corpus, 1, 1, *usual)[1][0]
    in_parts = outcome(corpus, 2, 1, *usual, "train=[SGD=[numSubminibatches=2]]")[1][0]
    assert len(losses) == 3 and in_parts == pytest.approx(losses, abs=1e-4)


def test_nor_does_a_resume_on_other_workers(corpus):
    expected = outcome(corpus, 1, 1)[2]
    run(corpus.config, *SETTINGS, "makeMode=false", "train=[SGD=[maxEpochs=1]]", workers=4)
    run(corpus.config, *SETTINGS, "train=[SGD=[maxEpochs=2]]", workers=2)
    run(corpus.config, *SETTINGS, workers=3)
    assert corpus.model.read_bytes() == expected


def test_without_it_the_workers_do_change_bits_but_a_rerun_does_not(corpus):
    on_three = outcome(corpus, 3, 1, "reproducible=false")
    assert outcome(corpus, 3, 1, "reproducible=false") == on_three
    alone = outcome(corpus, 1, 1, "reproducible=false")
    assert alone[0] != on_three[0]
    assert alone[1][0] == pytest.approx(outcome(corpus, 1, 1)[1][0], abs=1e-4)


@pytest.mark.parametrize(
    ("sgd", "reason"),
    [
        ("numSubminibatches=2", "sub-minibatches"),
        ("ParallelTrain=[parallelizationMethod=ModelAveragingSGD]", "uncompressed gradient"),
        ("ParallelTrain=[DataParallelSGD=[gradientBits=32:1]]", "uncompressed gradient"),
    ],
)
def test_what_lies_outside_its_scope_is_refused(corpus, sgd, reason):
    result = run(corpus.config, "reproducible=true", f"train=[SGD=[{sgd}]]", workers=2, status=2)
    assert reason in result.error
    assert "reproducible=true" in result.error
    assert not list(corpus.model.parent.glob("*"))


def test_one_worker_reads_the_same_settings_as_several(corpus):
    def block(keys):
        return f"train=[SGD=[ParallelTrain=[parallelizationMethod=DataParallelSGD\n{keys}]]]"

    buffered = block("DataParallelSGD=[useBufferedAsyncGradientAggregation=true]")
    assert outcome(corpus, 1, 1, buffered) == outcome(corpus, 2, 1, buffered)
    error = run(corpus.config, block("DataParallelSGD=[gradientBits=3]"), status=2).error
    assert "gradientBits = 3" in error
