"""A folder with every file that the manual's examples name, as small as they allow."""

import gzip
import json
import shutil

import numpy as np

import harness
import speech
import tables

RATE = 16000
WORDS = [*speech.PITCHES, *(f"unheard{i}" for i in range(7))]  # the examples have 10
STATISTICS = [[0] * 40 + [100], [100] * 40 + [0]]  # of 100 frames, with mean 0 and variance 1

# Names that only have to be a model, a checkpoint or a run.
COPIES = {
    "out/model.ckp": ["out/model.step900.ckp"],
    "first/model.dnn.ckp": ["old/model.step5200.ckp"],
    "out": ["exp/a", "exp/b", "english"],
}

TRAINING = """
modelPath = trained/model
train = [
    makeMode = false
    SGD = [ maxEpochs = 1 ; learningRatesPerMB = 0.01 ]
]
"""

WORD_READER = """
train = [
    reader = [
        readerType = HTKMLFReader ; frameMode = false
        features = [ audio = data/train ; frontEnd = [ numMelBins = 40 ] ]
        words = [ labelDim = 10 ; textFile = data/train ; labelMappingFile = digits.txt ]
    ]
]
"""

RECOGNISER = """
train = [
    BrainScriptNetworkBuilder = {
        features = Input {40} ; words = Input {10, dynamicAxis = 'text'}
        model = {
            norm = FeatureMVNLayer {} ; tdnn = TDNNLayer {8, 5, stride = 2}
            lstm = RecurrentLSTMLayer {8} ; out = LinearLayer {11}
        }
        z = model.out (model.lstm (model.tdnn (model.norm (features))))
        criterionNodes = (CTCLoss (words, z)) ; outputNodes = (z)
    }
]
"""


def write_speech(folder):
    """Kaldi directories with audio, features and alignments, and the same audio in other lists."""
    aligned = {"train": "ali", "dev": "ali_dev", "test": None}
    for seed, (part, alignments) in enumerate(aligned.items()):
        texts = {f"{part}{key}": text for key, text in speech.sentences(3, 2, seed).items()}
        data = folder / "data" / part
        rng = np.random.default_rng(seed)
        states = {}
        for key, text in texts.items():
            samples = speech.say(text.split(), rng, RATE)
            speech.write_wav(data / f"{key}.wav", samples, RATE)
            states[key] = rng.integers(60, size=(len(samples) - 400) // 160 + 1)
        speech.write_lines(data / "wav.scp", [f"{key} {key}.wav" for key in texts])
        speech.write_lines(data / "text", [f"{key} {text}" for key, text in texts.items()])
        features = {key: tables.matrix(rng.normal(size=(len(s), 40))) for key, s in states.items()}
        tables.write_table(data / "feats.ark", features)
        speech.write_lines(data / "utt2spk", [f"{key} speaker" for key in texts])
        tables.write_table(data / "cmvn.ark", {"speaker": tables.matrix(STATISTICS, "DM")})
        archive = b"".join(f"{key} ".encode() + tables.integers(s) for key, s in states.items())
        if alignments:
            (folder / "exp" / alignments).mkdir(parents=True)
            (folder / "exp" / alignments / "ali.1.gz").write_bytes(gzip.compress(archive))
        (data / "ali.ark").write_bytes(archive)
    shutil.copy(folder / "data/train/ali.ark", folder)
    shutil.copy(folder / "data/test/feats.scp", folder / "test.scp")
    speech.write_lines(folder / "digits.txt", WORDS)
    speech.write_lines(folder / "conf/fbank.conf", ["--num-mel-bins=40"])
    write_recordings(folder, speech.say(["lo"], rng, RATE))


def write_recordings(folder, samples):
    speech.write_wav(folder / "hello.wav", samples, RATE)
    speech.write_wav(folder / "call.flac", np.stack([samples, samples], 1), RATE)  # told by content
    source = {"type": "file", "channels": [0], "source": "hello.wav"}
    seconds = len(samples) / RATE
    recording = {"id": "hello", "sources": [source], "sampling_rate": RATE, "duration": seconds}
    cut = {"id": "hello", "type": "MonoCut", "start": 0, "duration": seconds, "channel": 0}
    line = json.dumps(cut | {"supervisions": [], "recording": recording})
    (folder / "cuts.jsonl.gz").write_bytes(gzip.compress(line.encode()))


def write_frames(folder):
    """HTK files with train.cntk, and a CTF file."""
    corpus = harness.Corpus(folder / "corpus")
    speech.write_lines(corpus.folder / "states", [f"s{i}" for i in range(60)])
    config = corpus.config.read_text().replace(f"{corpus.folder}/out", "run")
    (folder / "train.cntk").write_text(config.replace(str(corpus.folder), "corpus"))
    rows = np.random.default_rng(0).normal(size=(1010, 5))
    speech.write_lines(
        folder / "train.ctf",
        [
            f"{i // 5} |features {' '.join(map(str, row))} |labels {row[:3].argmax()}:1"
            for i, row in enumerate(rows)
        ],
    )


def train_models(folder):
    (folder / "recogniser.cntk").write_text(TRAINING + WORD_READER + RECOGNISER)
    longer = "train=[SGD=[maxEpochs=9]]"
    harness.tutti("run", "recogniser.cntk", "modelPath=out/model", longer, cwd=folder)
    harness.tutti("run", "train.cntk", "OutputDir=first", cwd=folder)
    for source, targets in COPIES.items():
        copy = shutil.copytree if (folder / source).is_dir() else shutil.copy
        for target in targets:
            (folder / target).parent.mkdir(exist_ok=True)
            copy(folder / source, folder / target)


def make(folder):
    write_speech(folder)
    write_frames(folder)
    train_models(folder)
    (folder / "build").symlink_to(harness.TUTTI.parent)
    (folder / "examples").symlink_to(harness.ROOT / "examples")
    (folder / "train.py").write_text("import tutti\ntutti.barrier()\n")
    return folder
