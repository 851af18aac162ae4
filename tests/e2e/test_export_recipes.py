"""Trained recipes, and CNTK's LSTMP, in ONNX Runtime."""

import itertools
import json
import re
import wave

import numpy as np
import pytest

import tutti as package
from exported import BATCHES, CHUNKS, LENGTHS, assert_close, export
from harness import run, tutti
from speech import class_folders, kaldi_directory, sentences

SMALL = "train=[BrainScriptNetworkBuilder=[width=32]]"


def train(recipe, data, folder, *overrides):
    config = folder / f"{recipe}.cntk"
    tutti("init", recipe, "--train", data[0], "--valid", data[1], "-o", config)
    return run(config, *overrides).column("done", "model")[0]


def draw(exported, batch, length):
    """Features are spread as the reference's, and so as the training data. Tokens are one-hot."""
    rng, feed = np.random.default_rng(length), {}
    for name, example in exported.reference("input").items():
        if name in ("features", "labels"):
            rows = example.reshape(-1, example.shape[-1])
            feed[name] = rows[rng.integers(len(rows), size=(batch, length))]
    return feed


def check_lengths_and_chunks(path, folder, streamed="features"):
    model, whole = package.load(path), export(path, folder / "whole.onnx")
    live = streamed and export(path, folder / "live.onnx", "--streaming")
    for length, batch in itertools.product(LENGTHS, BATCHES):
        feed = draw(whole, batch, length)
        expected = np.array(model({name: list(value) for name, value in feed.items()}))
        assert_close(whole(feed), expected, f"{batch} x {length}")
        if (length, batch) == (7, 3):
            assert np.ptp(expected, axis=0).max() > 0.01, "the input hardly matters"
        if not live or (length, batch) == (1000, 1):
            continue
        chunked = {streamed: feed.pop(streamed)}
        for chunk in CHUNKS[length > 7 and bool(feed) :]:  # each call encodes what is given whole
            parts = live.stream(chunked, chunk, feed)
            found = np.concatenate(parts, axis=1) if expected.ndim == 3 else parts[-1]
            assert_close(found, expected, f"{batch} x {length} in chunks of {chunk}")


def transcribe(exported, path):
    """Greedily, with nothing but the ONNX file."""
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    feed = {"waveform": samples[None].astype(np.float32) / 32768}
    tokens = json.loads(exported.metadata["tokens"])["labels"]
    if "labels" in exported.inputs:
        best, one_hot = [], np.eye(len(tokens["names"]), dtype=np.float32)
        while tokens["end"] not in best:
            assert len(best) < 20
            so_far = np.vstack([one_hot[best], 0 * one_hot[0]])
            best.append(exported(feed | {"labels": so_far[None]})[0, -1].argmax())
        best.pop()
    elif "blank" in exported.metadata:
        merged = [k for k, _ in itertools.groupby(exported(feed)[0].argmax(1))]
        best = [k for k in merged if k != int(exported.metadata["blank"])]
    else:
        best = [exported(feed).argmax()]
    names = [tokens["names"][k] for k in best]
    return " ".join(names) if tokens["unit"] == "words" else "".join(names).replace("<space>", " ")


def check_transcripts(path, data, folder, *flags):
    exported = export(path, folder / "waveform.onnx", "--waveform")
    decoded = tutti("decode", path, data, "--json", *flags).objects
    texts = {entry["key"]: entry["text"] for entry in decoded if "key" in entry}
    assert len(set(texts.values())) >= 3
    listed = (data / "wav.scp").read_text() if (data / "wav.scp").exists() else ""
    files = {key: f"{key}.wav" for key in texts} | dict(map(str.split, listed.splitlines()))
    assert {key: transcribe(exported, data / files[key]) for key in texts} == texts


def tones(folder, layout, most_words):
    def write(part, count):
        texts = sentences(count, most_words, seed=count)
        return layout(folder / part, {f"{part}_{key}": text for key, text in texts.items()})

    return write("train", 40), write("test", 10)


@pytest.mark.parametrize("recipe", ["hybrid", "lstmp"])
def test_hybrids(corpus, tmp_path, recipe):
    data = corpus.folder / "train.scp", corpus.folder / "dev.scp"
    check_lengths_and_chunks(train(recipe, data, tmp_path, SMALL, "Epochs=3"), tmp_path)


def test_the_classifier(tmp_path):
    data = tones(tmp_path, class_folders, 1)
    model = train("classifier", data, tmp_path, SMALL, "Epochs=10")
    check_lengths_and_chunks(model, tmp_path)
    check_transcripts(model, data[1], tmp_path)


def test_seq2seq_which_streams_its_tokens(tmp_path):
    data = tones(tmp_path, kaldi_directory, 2)
    model = train("seq2seq", data, tmp_path, SMALL, "Epochs=30")
    check_lengths_and_chunks(model, tmp_path, streamed="labels")
    check_transcripts(model, data[1], tmp_path, "--beam", 1)
    flags = "--waveform", "--streaming"
    assert "the whole of 'waveform'" in tutti("export", model, tmp_path / "m.onnx", *flags).stderr
    with pytest.warns(package.TrainingWarning, match="only the axis 'text' is streamed"):
        package.load(model).export_onnx(tmp_path / "m.onnx", streaming=True)


def test_ctc_which_reads_both_ways_and_so_cannot_stream(tmp_path):
    data = tones(tmp_path, kaldi_directory, 2)
    model = train("ctc", data, tmp_path, SMALL, "Epochs=30")
    check_lengths_and_chunks(model, tmp_path, streamed=None)
    check_transcripts(model, data[1], tmp_path)
    refusal = tutti("export", model, tmp_path / "live.onnx", "--streaming", status=2).error
    assert re.match(r"node '.*backwards.*' \(lstm\): .* cannot be streamed", refusal)
    assert refusal.endswith("(bidirectional = false)")
    refused = tutti("export", model, tmp_path / "e.onnx", "--node", "encoder", status=2)
    assert refused.error.endswith("the last of that layer is 'encoder.5.0.1'")
    note = f"train: `tutti export --streaming` will refuse the model: {refusal}\n"
    assert note in tutti("check", tmp_path / "ctc.cntk").stderr


def test_ctc_in_one_direction_streams_features_and_samples(tmp_path):
    data = tones(tmp_path, kaldi_directory, 2)
    one_way = "train=[BrainScriptNetworkBuilder=[bidirectional=false]]"
    model = train("ctc", data, tmp_path, SMALL, one_way, "Epochs=2")
    assert "will refuse" not in tutti("check", tmp_path / "ctc.cntk", one_way).stderr
    check_lengths_and_chunks(model, tmp_path)
    whole = export(model, tmp_path / "wave.onnx", "--waveform")
    live = export(model, tmp_path / "microphone.onnx", "--waveform", "--streaming")
    assert int(live.metadata["look_ahead"]) > 12, "or it would guess each word at its start"
    feed = whole.reference("input")
    assert_close(np.concatenate(live.stream(feed, 333), axis=1), whole(feed))


@pytest.mark.long
@pytest.mark.parametrize("recipe", ["ctc", "classifier", "seq2seq"])
def test_the_digits_get_the_same_transcripts(shared, tmp_path, recipe):
    data = [shared / "data" / "digits" / "wav" / part for part in ("dev", "test")]
    model = train(recipe, data, tmp_path, "Epochs=20")
    check_transcripts(model, data[1], tmp_path, *["--beam", 1] * (recipe == "seq2seq"))


def test_cntks_lstmp_whose_cells_are_loops(shared, corpus, tmp_path):
    cells = 16
    sizes = {"basefeatDim": 24, "featDim": 24, "labelDim": 5, "hiddenDim": cells // 2}
    sizes |= {"cellDim": cells} | {f"cellDimX{n}": n * cells for n in (2, 3, 4)}
    network = (shared / "data" / "cntk" / "configs" / "lstmp-3layer-opt.ndl").read_text()
    for name, size in sizes.items():
        network = re.sub(rf"\b{name} = \d+", f"{name} = {size}", network)
    # Narrow layers need larger weights, or nothing of the input would reach the output.
    (tmp_path / "lstmp.ndl").write_text(network.replace("initValueScale=1", "initValueScale=12"))
    builder = f"NDLNetworkBuilder = [ networkDescription = {tmp_path}/lstmp.ndl ]"
    config = re.sub(r"(?s)SimpleNetworkBuilder = \[.*?\]", builder, corpus.config.read_text())
    corpus.config.write_text(config)
    run(corpus.config, "command=train", "frameMode=false", "train=[SGD=[maxEpochs=1]]")
    check_lengths_and_chunks(corpus.model, tmp_path)
