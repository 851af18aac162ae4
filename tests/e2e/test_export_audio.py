"""`tutti export --waveform`: the front end in ONNX Runtime gives the reader's features."""

import itertools
import json

import numpy as np
import pytest

from exported import Exported, padded
from harness import run, tutti
from test_audio import matrices, write_wav

CONFIG = """command = train:write
modelPath = {folder}/model
readerType = HTKMLFReader
train = [
    action = train
    SimpleNetworkBuilder = [
        layerSizes = {dim}:2
        trainingCriterion = CrossEntropyWithSoftmax
        evalCriterion = ClassificationError
        applyMeanVarNorm = true
    ]
    SGD = [ minibatchSize = 64 ; learningRatesPerMB = 0.01 ; maxEpochs = 1 ]
    reader = [
        features = [ audio = {folder}/wav.scp ; frontEnd = {folder}/front.conf ; {keys} ]
        labels = [ labelTable = {folder}/labels.txt ; labelDim = 2 ]
    ]
]
write = [
    action = write
    outputNodeNames = features
    reader = [ features = [ audio = {folder}/wav.scp ; {keys} ] ]
    writer = [
        writerType = Kaldi2Writer
        features = [ dim = {dim} ; Kaldicmd = "ark:{folder}/read.ark" ]
    ]
]
"""
LENGTHS = {"a": 4321, "b": 200, "c": 1500}


class Trained:
    """A model on three noisy chirps, and the features that its reader gives for them."""

    def __init__(self, folder, options, keys="", context=1):
        self.folder, self.waves = folder, {}
        for key, n in LENGTHS.items():
            noise = np.random.default_rng(n).normal(scale=1000, size=n)
            samples = (3000 * np.sin(np.arange(n) ** 2 / 9e3) + 200 + noise).astype(np.int16)
            samples[2000:2500] = 0
            write_wav(folder / f"{key}.wav", samples, 8000)
            self.waves[key] = samples.astype(np.float32) / 32768
        (folder / "wav.scp").write_text("".join(f"{key} {key}.wav\n" for key in LENGTHS))
        lines = [f"--{option}\n" for option in ["sample-frequency=8000", *options.split()]]
        (folder / "front.conf").write_text("".join(lines))
        tutti("features", folder / "wav.scp", folder / "raw.ark", f"--config={folder}/front.conf")
        raw = matrices(folder / "raw.ark")
        labels = [f"{key} {' '.join('01'[t % 2] for t in range(len(raw[key])))}\n" for key in raw]
        (folder / "labels.txt").write_text("".join(labels))
        dim = raw["a"].shape[1] * context
        (folder / "audio.cntk").write_text(CONFIG.format(folder=folder, dim=dim, keys=keys))
        run(folder / "audio.cntk")
        self.features = matrices(folder / "read.ark")

    def command(self, *flags, status=0):
        paths = self.folder / "model", self.folder / "audio.onnx"
        return tutti("export", *paths, "--waveform", "--node", "features", *flags, status=status)

    def export(self, *flags):
        self.command(*flags)
        exported = Exported(self.folder / "audio.onnx")
        exported.check_reference()
        return exported

    def assert_features(self, found, key):
        """The faintest bands show the rounding of either transform."""
        assert found.shape == self.features[key].shape
        np.testing.assert_allclose(found, self.features[key], rtol=1e-4, atol=1e-3, err_msg=key)

    def check_whole_and_padded(self):
        exported = self.export()
        for key, wave in self.waves.items():
            self.assert_features(exported({"waveform": wave[None]})[0], key)
        feed = {"waveform": padded([*self.waves.values()])}
        feed["waveform.lengths"] = np.array([*LENGTHS.values()])
        found, lengths = self.export("--lengths").run(feed).values()
        for key, rows, length in zip(LENGTHS, found, lengths, strict=True):
            self.assert_features(rows[:length], key)

    def check_streamed(self, given=None):
        exported = self.export("--streaming")
        for key, chunk in [("b", 1), *itertools.product("ac", (79, 160, 1361))]:
            parts = exported.stream({"waveform": self.waves[key][None]}, chunk, given, chunk == 160)
            self.assert_features(np.concatenate(parts, axis=1)[0], key)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "snip-edges=false use-energy=true window-type=hamming remove-dc-offset=false",
        "snip-edges=false frame-length=8 frame-shift=12.4 num-mel-bins=8 use-power=false",
        "use-log-fbank=false round-to-power-of-two=false preemphasis-coefficient=0",
        "use-energy=true htk-compat=true raw-energy=false energy-floor=1e8 vtln-warp=0.9",
        "feature-type=mfcc delta-order=2 snip-edges=false",
        "feature-type=mfcc use-energy=false htk-compat=true delta-order=1 delta-window=3",
    ],
)
def test_front_ends_whole_padded_and_streamed(tmp_path, options):
    trained = Trained(tmp_path, options, "contextWindow = 3:2", context=6)
    trained.check_whole_and_padded()
    trained.check_streamed()


@pytest.mark.parametrize(
    ("options", "keys", "cause"),
    [
        ("delta-order=1", "cmvn = mean", "cmvn"),
        ("", "cmvn = meanVariance", "cmvn"),
        ("subtract-mean=true", "", "subtract-mean"),
    ],
)
def test_an_utterances_own_statistics_cannot_stream(tmp_path, options, keys, cause):
    trained = Trained(tmp_path, options, keys)
    trained.check_whole_and_padded()
    refusal = trained.command("--streaming", status=2).error
    assert f"node 'features' (input): its {cause} needs the whole utterance" in refusal
    note = f"`tutti export --waveform --streaming` will refuse the model: {refusal}"
    assert note in tutti("check", tmp_path / "audio.cntk").stderr


def test_statistics_from_a_file_are_inputs(tmp_path):
    mean, variance = np.linspace(10, 20, 23), np.linspace(1, 9, 23)
    rows = [" ".join(map(str, row)) for row in ([*mean, 1], [*(variance + mean**2), 0])]
    (tmp_path / "stats").write_text(f"[\n{rows[0]}\n{rows[1]} ]\n")
    trained = Trained(tmp_path, "", f"cmvn = meanVariance ; cmvnStats = {tmp_path}/stats")
    given = {"cmvn.mean": mean[None].astype("f4"), "cmvn.variance": variance[None].astype("f4")}
    trained.check_streamed(given)


def test_dither_is_left_out_but_recorded(tmp_path):
    exported = Trained(tmp_path, "dither=1").export()
    assert exported.metadata["sample_rate"] == "8000"
    assert "--dither=1\n" in json.loads(exported.metadata["front_ends"])["features"]["settings"]
