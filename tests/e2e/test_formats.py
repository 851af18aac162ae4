"""Files of every format version still open, whole. They are never written again."""

import shutil
from pathlib import Path

import pytest

import speech
from harness import read_safetensors, run, tutti

FORMATS = Path(__file__).parent / "formats"

# By version: the model's hash, its test loss, and the test loss after one more epoch.
EXPECTED = {1: ("c066adc30036cbe8", 0.60385123, 0.48594638)}


@pytest.mark.parametrize("version", EXPECTED)
def test_a_model_scores_and_its_checkpoint_trains_on_as_they_did(tmp_path, version):
    params_hash, loss, next_loss = EXPECTED[version]
    folder = shutil.copytree(FORMATS, tmp_path / "formats")
    (info,) = tutti("info", folder / str(version) / "model", "--json").objects
    assert (info["format_version"], info["params_hash"]) == (version, params_hash)

    tested = run("tiny.cntk", f"Folder={version}", "command=test", cwd=folder)
    assert tested.column("eval", "loss") == pytest.approx([loss], abs=1e-6)

    resumed = run("tiny.cntk", f"Folder={version}", "Epochs=2", workers=2, cwd=folder)
    assert resumed.column("epoch", "epoch") == [2]
    assert resumed.column("eval", "loss") == pytest.approx([next_loss], abs=1e-5)
    assert "WARNING" not in resumed.stderr
    assert "afresh" not in resumed.stderr


def test_a_checkpoint_from_inside_an_epoch_goes_on_as_it_did(tmp_path):
    """It is step 3 of the run that made folder 1, with checkpointEverySteps=3."""
    folder = shutil.copytree(FORMATS, tmp_path / "formats")
    resumed = run("tiny.cntk", "Folder=1-inside-epoch", "Epochs=1", workers=2, cwd=folder)
    assert resumed.column("resume", "step") == [3]
    assert resumed.column("epoch", "samples") == [16]
    assert resumed.column("eval", "loss") == pytest.approx([EXPECTED[1][1]], abs=1e-5)
    assert "changed" not in resumed.stderr


def test_a_model_of_audio_keeps_its_front_end_tokens_and_rates(tmp_path):
    path = FORMATS / "1-audio" / "model"
    texts = {"a": "lo high", "b": "mid", "c": "high mid lo"}
    heard = tutti("decode", path, speech.kaldi_directory(tmp_path, texts), "--json").objects
    assert {line["key"]: line["text"] for line in heard} == texts
    chances = [line["probability"] for line in heard]
    assert chances == pytest.approx([0.7372, 0.8183, 0.2968], abs=1e-3)

    tutti("average", path, path, "-o", tmp_path / "again")
    assert '"rate_multiplier":0.5' in read_safetensors(tmp_path / "again")[1]["graph"]
