"""What `tutti check` predicts for a worker's memory, against the peak of a real run.

The corpus has 250,000 frames of 120 values, five times the window.
"""

import itertools
import struct
import tempfile
from pathlib import Path

import numpy as np
from common import BUILD, json_lines, peak_bytes

UTTERANCES, DIM, CLASSES = 500, 120, 500
CONFIG = f"""
modelPath = out/model; makeMode = false; cacheDir = cache; parallelTrain = true
train = [
  SimpleNetworkBuilder = [ layerSizes = {11 * DIM}:16:{CLASSES}
    trainingCriterion = CrossEntropyWithSoftmax; evalCriterion = ClassificationError ]
  SGD = [ maxEpochs = 1; minibatchSize = 256; learningRatesPerMB = 0.01 ]
  reader = [ readerType = HTKDeserializers; randomize = 50000
    features = [ dim = {11 * DIM}; scpFile = a.scp ]
    labels = [ labelDim = {CLASSES}; mlfFile = a.mlf ] ]
]"""
LARGE = "train=[SimpleNetworkBuilder=[layerSizes=1320:2048*2:500]; SGD=[epochSize=512; {}]]"
METHOD = LARGE.format("ParallelTrain=[parallelizationMethod={}]")
LSTM = (
    "frameMode=false; train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=120:64*3:500; "
    "recurrentLayer=1]; reader=[features=[dim=120]]; SGD=[minibatchSize=4000]]"
)
CASES = {
    "frames": "",
    "large": LARGE.format(""),
    "adam": LARGE.format("gradUpdateType=Adam"),
    "1-bit": METHOD.format("DataParallelSGD; DataParallelSGD=[gradientBits=1]"),
    "block-momentum": METHOD.format("BlockMomentumSGD"),
    "lstm": LSTM,
    "truncated": LSTM + "; truncated=true; truncationLength=20; train=[SGD=[minibatchSize=640]]",
}


def write_corpus(folder: Path) -> None:
    rng = np.random.default_rng(0)
    lengths = rng.integers(200, 800, UTTERANCES)
    ends = np.cumsum(lengths)
    with (folder / "a.fbank").open("wb") as archive:
        archive.write(struct.pack(">iihh", ends[-1], 100000, 4 * DIM, 9))
        for length in lengths:
            archive.write(rng.standard_normal((length, DIM), "f4").astype(">f4").tobytes())
    scp = (f"u{i}=a.fbank[{end - lengths[i]},{end - 1}]\n" for i, end in enumerate(ends))
    mlf = (f'"u{i}.lab"\n0 {length} {i}\n.\n' for i, length in enumerate(lengths))
    (folder / "a.scp").write_text("".join(scp))
    (folder / "a.mlf").write_text("#!MLF!#\n" + "".join(mlf))
    (folder / "a.cntk").write_text(CONFIG)


def compare(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder))
        print("| case | workers | predicted, MB | peak, MB | error |\n|---|---|---|---|---|")
        for name, workers in itertools.product(names, (1, 2)):
            arguments: list[object] = [f"currentDirectory={folder}", "configFile=a.cntk"]
            arguments += [CASES[name], "-n", workers, "--threads", 1]
            events = json_lines(BUILD / "tutti", "check", *arguments, "--json")
            guess = max(event.get("memory_bytes", 0) for event in events) / 1e6
            peak = peak_bytes(BUILD / "tutti", "run", *arguments) / 1e6
            print(f"| {name} | {workers} | {guess:.0f} | {peak:.0f} | {guess / peak - 1:+.1%} |")
