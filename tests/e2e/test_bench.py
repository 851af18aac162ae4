"""`tutti bench`. No test here depends on how fast the machine is."""

import pytest

from harness import run, tutti

WIDE = "train=[SimpleNetworkBuilder=[layerSizes=24:400:400:5]; SGD=[maxEpochs=1]]"
KEYS = {
    "32-bit": "gradientBits=32",
    "bf16": "gradientBits=16",
    "1-bit": "gradientBits=1",
    "PowerSGD": "compression=powerSGD",
}


def predictions(result, workers):
    return {row["method"]: row for row in result.events("prediction") if row["workers"] == workers}


def test_it_times_the_configs_own_step_and_writes_nothing(corpus):
    before = sorted(corpus.folder.rglob("*"))
    result = tutti("bench", corpus.config, "stderr=log", "--profile", "--json", cwd=corpus.folder)
    assert sorted(corpus.folder.rglob("*")) == before
    (step,) = result.events("step")
    assert (step["name"], step["samples"], step["parameters"]) == ("train", 64, 25 * 16 + 17 * 5)
    calls = {op["op"]: op["calls"] for op in result.events("op")}
    assert calls["product a'b, 16 x 24"] == 1 and calls["update"] == 4
    assert result.column("link", "source") == ["assumed"]
    assert set(result.column("prediction", "workers")) == {2**k for k in range(1, 11)}


@pytest.mark.parametrize("epoch", [64, 65, 100, 127])
def test_what_is_left_at_the_end_of_an_epoch_is_not_the_step(corpus, epoch):
    result = tutti("bench", corpus.config, f"train=[SGD=[epochSize={epoch}]]", "--json")
    assert result.column("step", "samples") == [64]


def test_the_predicted_bytes_are_those_of_a_real_run(corpus):
    result = tutti("bench", corpus.config, WIDE, "-n", 2, "--json")
    assert result.column("link", "source") == ["measured"]
    assert result.column("step", "samples") == [32]
    for name, keys in KEYS.items():
        block = f"parallelizationMethod=DataParallelSGD; DataParallelSGD=[{keys}]"
        sgd = f"train=[SGD=[epochSize=256; ParallelTrain=[{block}]]]"
        (sent,) = run(corpus.config, WIDE, sgd, "makeMode=false", workers=4).column(
            "epoch", "bytes_sent"
        )
        assert predictions(result, 4)[name]["bytes_per_step"] == pytest.approx(sent / 4, rel=0.15)


def test_a_slow_link_bounds_the_prediction_and_changes_the_choice(corpus):
    result = tutti("bench", corpus.config, WIDE, "--link", "10Kbit", "--latency=2ms", "--json")
    assert result.column("link", "latency_s") == [0.002]
    (seconds,) = result.column("step", "seconds")
    rows = predictions(result, 2)
    for row in rows.values():
        limit = seconds * 10_000 / 8 / row["bytes_per_step"]
        assert 0.8 * limit < row["efficiency"] < limit
    assert [name for name, row in rows.items() if row["chosen"]] == ["threshold"]


def test_without_a_config_it_times_a_built_in_model():
    result = tutti("bench", "--model", "Small", "--threads", 1)
    assert "samples/s  (256 in" in result.stdout and "choose" not in result.stdout
    result = tutti("bench", "--model=small", "--threads", 1, "--link=1gbit", "--profile")
    assert "product ab', 512 x 363" in result.stdout and "workers, choose" in result.stdout


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["bench", "--model", "vast"], "no built-in model 'vast'; there are small, dnn"),
        (["bench", "--link", "100"], "--link needs a positive number of kbit, mbit or gbit"),
        (["bench", "--link", "-1gbit"], "not '-1gbit'"),
        (["bench", "--latency"], "--latency needs a positive number"),
        (["bench", "maxEpochs=1"], "use `tutti bench CONFIG`"),
        (["bench", "CONFIG", "--model", "dnn"], "either a config or --model"),
        (["bench", "CONFIG", "command=test"], "none of the config's commands trains"),
        (["bench", "CONFIG", "train=[SGD=[minibatchSize=1]]", "-n", 2], "too small"),
        (["run", "CONFIG", "--profile"], "an option of `tutti bench`, but not of `tutti run`"),
    ],
)
def test_mistakes_are_refused(corpus, words, reason):
    words = [corpus.config if word == "CONFIG" else word for word in words]
    assert reason in tutti(*words, status=2).error
