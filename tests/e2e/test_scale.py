"""The cache and the samplers, through the command."""

import pytest

from harness import read_safetensors, run

AFRESH = ("command=train", "makeMode=false")


def files_in(folder):
    return {path: path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


def test_the_cache_is_built_once_and_changes_no_result(corpus, tmp_path):
    cache, out = tmp_path / "cache", f"modelPath={tmp_path}/out/model"
    data = files_in(corpus.folder)
    hashes = []
    for place in ("none", cache, cache):
        built = files_in(cache)
        result = run(corpus.config, *AFRESH, out, f"cacheDir={place}", workers=2)
        hashes.append(result.column("epoch", "params_hash"))
    assert hashes[0] == hashes[1] == hashes[2]
    assert files_in(cache) == built
    assert sorted(path.suffix for path in built if path.suffix != ".lock") == [
        *[".index"] * 2,  # of the training and the validation data
        *[".result"] * 2,  # the statistics of features and labels
    ]
    assert files_in(corpus.folder) == data


def test_without_a_home_the_cache_goes_among_the_temporary_files(corpus, tmp_path):
    homeless = {"TUTTI_CACHE": "", "XDG_CACHE_HOME": "", "HOME": str(corpus.config)}
    run(corpus.config, *AFRESH, env={**homeless, "TMPDIR": str(tmp_path)})
    assert list(tmp_path.glob("tutti-cache-*/*.lock"))


def test_a_sampler_sets_the_priors_and_ignores_the_workers(corpus):
    sampler = "train=[reader=[sampler=labelWeighted;labelWeights=6:1*4;randomize=600]]"
    results = [run(corpus.config, *AFRESH, sampler, "reproducible=true", workers=n) for n in (1, 2)]
    assert results[0].column("epoch", "params_hash") == results[1].column("epoch", "params_hash")
    tensors = read_safetensors(corpus.model)[0]
    assert tensors["Prior"].ravel() == pytest.approx([0.6, 0.1, 0.1, 0.1, 0.1], abs=0.04)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("sampler=labelWeighted;labelWeights=1:2", "2 label weights, but 5 classes"),
        ("sampler=labelWeighted", "labelWeights"),
        ("sampler=uniform;randomize=none", "turns that off"),
        ("sampler=balanced", "labelBalanced"),
    ],
)
def test_a_wrong_sampler_is_refused(corpus, keys, message):
    assert message in run(corpus.config, *AFRESH, f"train=[reader=[{keys}]]", status=2).error
