"""Workers that share hosts, which TUTTI_HOST declares. A placement has a letter for each worker."""

import pytest

from harness import TUTTI, mpiexec, run

WIDE = "train=[SimpleNetworkBuilder=[layerSizes=24:300:300:5]; SGD=[maxEpochs=2]]"


def run_on(hosts, config, *arguments):
    line = [TUTTI, "run", config, WIDE, *arguments, "--json"]
    words = [word for host in hosts for word in (":", "-n", 1, "env", f"TUTTI_HOST={host}", *line)]
    return mpiexec(*words[1:])


def method(keys):
    block = f"parallelizationMethod=DataParallelSGD; DataParallelSGD=[{keys}]"
    return f"train=[SGD=[ParallelTrain=[{block}]]]"


@pytest.mark.parametrize("hosts", ["aabb", "abab", "aaabb"])
def test_placement_changes_no_bit_of_a_reproducible_run(corpus, hosts):
    settings = ["reproducible=true", "makeMode=false"]
    expected = run(corpus.config, WIDE, *settings).column("epoch", "params_hash")
    result = run_on(hosts, corpus.config, *settings)
    assert "workers on a, b" in result.stderr
    assert result.column("epoch", "params_hash") == expected


@pytest.mark.parametrize("keys", ["gradientBits=1", "compression=threshold;density=0.05"])
def test_a_host_compresses_as_one_worker_would(corpus, keys):
    settings = [method(keys), "makeMode=false", "precision=double"]
    expected = run(corpus.config, WIDE, *settings, workers=2).column("epoch", "loss")
    found = run_on("aabb", corpus.config, *settings).column("epoch", "loss")
    assert found == pytest.approx(expected, rel=1e-8)


def test_residuals_resume_exactly_on_the_same_placement_and_are_merged_on_another(corpus):
    one_bit, longer = method("gradientBits=1"), "train=[SGD=[maxEpochs={}]]".format
    whole = run_on("aab", corpus.config, one_bit, longer(3)).column("epoch", "params_hash")
    run_on("aab", corpus.config, one_bit, "makeMode=false")
    same = run_on("aab", corpus.config, one_bit, longer(3))
    assert same.column("epoch", "params_hash") == whole[2:]
    for epochs, hosts in enumerate(["abb", "aaa"], 4):
        assert "keep their sum" in run_on(hosts, corpus.config, one_bit, longer(epochs)).stderr
