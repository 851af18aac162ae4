"""What the same command finds when it is typed again."""

from harness import run


def train(corpus, sgd, *more, **options):
    return run(corpus.config, "command=train", f"train=[SGD=[{sgd}]]", *more, **options)


def test_an_older_run_that_began_alike_is_not_mistaken_for_this_one(corpus):
    changed = "learningRatesPerMB=0.8:0.1; keepCheckPointFiles=true"
    expected = train(corpus, f"{changed}; maxEpochs=4", "OutputDir=other", cwd=corpus.folder)
    train(corpus, "learningRatesPerMB=0.8; keepCheckPointFiles=true; maxEpochs=4")
    train(corpus, f"{changed}; maxEpochs=1", "makeMode=false")
    resumed = train(corpus, f"{changed}; maxEpochs=4")
    assert resumed.column("epoch", "params_hash") == expected.column("epoch", "params_hash")[1:]


def test_a_fresh_start_that_fails_in_its_first_epoch_leaves_the_older_run_whole(corpus):
    def files():
        return {path.name: path.read_bytes() for path in corpus.model.parent.iterdir()}

    train(corpus, "maxEpochs=3")
    before = files()
    train(corpus, "learningRatesPerMB=1e38", "makeMode=false", "seed=4", workers=2, status=1)
    assert files() == before
    train(corpus, "maxEpochs=3", "makeMode=false", "seed=4", workers=2)
    assert files().keys() == before.keys()
    assert all(content != before[name] for name, content in files().items())


def test_a_longer_run_that_failed_at_once_keeps_its_momentum(corpus):
    expected = train(corpus, "maxEpochs=3", "OutputDir=other", cwd=corpus.folder)
    train(corpus, "maxEpochs=2")
    train(corpus, "maxEpochs=3; learningRatesPerMB=1e38", status=1)
    resumed = train(corpus, "maxEpochs=3")
    assert resumed.column("epoch", "params_hash") == expected.column("epoch", "params_hash")[2:]


def test_another_rule_says_that_its_state_starts_afresh(corpus):
    train(corpus, "maxEpochs=1")
    resumed = train(corpus, "maxEpochs=2; gradUpdateType=Adam; learningRatesPerMB=0.001")
    assert "saved under other settings" in resumed.stderr
