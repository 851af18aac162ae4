"""The configs of `tutti init`, trained: on tones in a moment, and on the spoken digits in full."""

import functools
import http.server
import re
import shutil
import subprocess
import tarfile
import threading

import pytest

from harness import ROOT, TUTTI, finish, run, start, tutti
from speech import class_folders, kaldi_directory, manifest, sentences

SMALL = "train=[BrainScriptNetworkBuilder=[width=32]]"


def train(recipe, data, valid, folder, *overrides, options=(), **how):
    config = folder / f"{recipe}.cntk"
    tutti("init", recipe, "--train", data, "--valid", valid, "-o", config, *options)
    result = run(config, *overrides, **how)
    assert "warning" not in result.stderr.lower()
    return config, result


def rate(name, result):
    return float(re.search(rf"%{name} (\S+)", result.stderr)[1])


def decode(training, data):
    return tutti("decode", training.column("done", "model")[0], data)


@pytest.mark.parametrize(
    ("recipe", "layout", "unit"),
    [
        ("ctc", kaldi_directory, "words"),
        ("ctc", manifest, "characters"),
        ("seq2seq", kaldi_directory, "words"),
    ],
)
def test_transcribers_learn_tones(tmp_path, recipe, layout, unit):
    data = layout(tmp_path / "train", sentences(60, 2, seed=1))
    test = layout(tmp_path / "test", sentences(10, 2, seed=2))
    _, training = train(
        recipe, data, test, tmp_path, SMALL, "Epochs=40", options=("--tokens", unit)
    )
    assert rate("WER", decode(training, test)) <= 15


def test_the_classifier_learns_tones(tmp_path):
    data = class_folders(tmp_path / "train", sentences(30, 1, seed=1))
    test = class_folders(tmp_path / "test", sentences(10, 1, seed=2))
    _, training = train("classifier", data, test, tmp_path, SMALL, "Epochs=15")
    assert rate("Accuracy", decode(training, test)) == 100


@pytest.mark.parametrize(("recipe", "epochs"), [("hybrid", 40), ("lstmp", 15)])
def test_hybrids_learn_states_and_write_scores(corpus, tmp_path, recipe, epochs):
    data, valid, test = (corpus.folder / f"{part}.scp" for part in ("train", "dev", "test"))
    config, training = train(recipe, data, valid, tmp_path, SMALL, f"Epochs={epochs}")
    assert training.column("validation", "metric")[-1] < 0.2
    with (tmp_path / "scores.ark").open("wb") as archive:
        finish(start([TUTTI, "run", config, "command=scores", f"Data={test}"], stdout=archive))
    scores = tutti("dump", tmp_path / "scores.ark", "--json").objects
    lengths = {key: len(labels) for key, (_, labels) in corpus.utterances["test"].items()}
    assert {entry["key"]: len(entry["values"]) for entry in scores} == lengths


@pytest.fixture
def digits(shared):
    return shared / "data" / "digits"


@pytest.mark.long
@pytest.mark.parametrize(("recipe", "most"), [("ctc", 3), ("classifier", 2), ("seq2seq", 3)])
def test_digits_from_their_recordings(digits, tmp_path, recipe, most):
    data, valid, test = (digits / "wav" / part for part in ("train", "dev", "test"))
    _, training = train(recipe, data, valid, tmp_path, workers=2, timeout=900)
    result = decode(training, test)
    errors = 100 - rate("Accuracy", result) if recipe == "classifier" else rate("WER", result)
    assert errors <= most


@pytest.mark.long
@pytest.mark.parametrize(("recipe", "layout"), [("hybrid", "kaldi"), ("lstmp", "htk")])
def test_hybrids_on_the_digits(digits, tmp_path, recipe, layout):
    data, valid, test = (digits / layout / f"{part}.scp" for part in ("train", "dev", "test"))
    config, training = train(recipe, data, valid, tmp_path, workers=2, timeout=900)
    assert training.column("validation", "metric")[-1] < 0.2

    if not shutil.which("latgen-faster-mapped"):
        pytest.skip("the frame error is sound, but Kaldi's latgen-faster-mapped is not on PATH")
    scores = start([TUTTI, "run", config, "command=scores", f"Data={test}"])
    decoder = "latgen-faster-mapped --acoustic-scale=0.1 final.mdl HCLG.fst ark:- ark:/dev/null"
    heard = subprocess.run(
        [*decoder.split(), "ark,t:-"],
        stdin=scores.stdout,
        cwd=digits / "kaldi",
        capture_output=True,
        text=True,
        check=True,
    )
    finish(scores)
    ids = dict(map(str.split, (digits / "kaldi" / "words.txt").read_text().splitlines()))
    said = map(str.split, (digits / "wav" / "test" / "text").read_text().splitlines())
    right = {f"{key} {ids[word]}" for key, word in said}
    assert len(right & set(map(str.strip, heard.stdout.splitlines()))) >= 0.97 * len(right)


def fsdd(*arguments, status=0):
    command = [ROOT / "examples" / "fsdd.sh", *arguments]
    return finish(start(command, env={"TUTTI": str(TUTTI), "no_proxy": "*"}), status, timeout=900)


def test_the_fsdd_example_refuses_a_folder_without_recordings(tmp_path):
    assert "lacks recordings" in fsdd(tmp_path / "out", tmp_path, status=2).stderr


@pytest.mark.long
def test_the_fsdd_example_from_a_folder(digits, tmp_path):
    result = fsdd(tmp_path / "out dir", digits / "wav")
    assert "2100 utterances" in result.stdout
    assert rate("WER", result) <= 3


@pytest.mark.long
def test_the_fsdd_example_from_a_download(digits, tmp_path):
    with tarfile.open(tmp_path / "fsdd.tar.gz", "w:gz") as archive:
        for path in (digits / "wav").glob("*/audio/*_theo_*.wav"):
            archive.add(path, f"dataset/recordings/{path.name}")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = fsdd(tmp_path / "out", f"http://127.0.0.1:{server.server_port}/fsdd.tar.gz")
        server.shutdown()
    assert "350 utterances" in result.stdout
    assert rate("WER", result) <= 10
