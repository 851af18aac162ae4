"""What `tutti check` predicts for a worker's memory, against the peak of a real run.

usage: memory.py [CASE...]. The corpus has 250,000 frames of 120 values, five times the window.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TUTTI = Path(__file__).resolve().parents[1] / "build" / "tutti"
UTTERANCES, DIM, CLASSES = 500, 120, 2000
CONFIG = f"""
modelPath = out/model; makeMode = false
train = [
  SimpleNetworkBuilder = [ layerSizes = {11 * DIM}:256:{CLASSES}; applyMeanVarNorm = true
    trainingCriterion = CrossEntropyWithSoftmax; evalCriterion = ClassificationError ]
  SGD = [ maxEpochs = 1; minibatchSize = 512; learningRatesPerMB = 0.01 ]
  reader = [ readerType = HTKDeserializers; randomize = 50000
    features = [ dim = {11 * DIM}; scpFile = a.scp ]
    labels = [ labelDim = {CLASSES}; mlfFile = a.mlf ] ]
]"""
LARGE = "train=[SimpleNetworkBuilder=[layerSizes=1320:2048*2:2000]; SGD=[epochSize=2048; {}]]"
METHOD = LARGE.format("ParallelTrain=[parallelizationMethod={}]")
LSTM = (
    "frameMode=false; train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=120:256*3:2000; "
    "recurrentLayer=1]; reader=[features=[dim=120]]; SGD=[epochSize=60000; minibatchSize=4000]]"
)
CASES = {
    "frames": "",
    "large": LARGE.format(""),
    "adam": LARGE.format("gradUpdateType=Adam"),
    "1-bit": METHOD.format("DataParallelSGD; DataParallelSGD=[gradientBits=1]"),
    "block-momentum": METHOD.format("BlockMomentumSGD"),
    "lstm": LSTM,
    "truncated": LSTM + "; truncated=true; train=[SGD=[truncationLength=20; minibatchSize=640]]",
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


def predict(arguments: list[str]) -> int:
    lines = subprocess.check_output([TUTTI, "check", *arguments, "--json"]).splitlines()
    return int(max(json.loads(line).get("memory_bytes", 0) for line in lines))


def measure(arguments: list[str]) -> int:
    """The largest resident size of any process of the run."""
    with tempfile.TemporaryFile("w+") as log:
        _, status, usage = os.wait4(subprocess.Popen([TUTTI, "run", *arguments], stderr=log).pid, 0)
        log.seek(0)
        if status:
            sys.exit(log.read())
    return 1024 * usage.ru_maxrss


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder))
        os.chdir(folder)
        os.environ["TUTTI_CACHE"] = "cache"
        print(f"{'case':16}{'workers':>8}{'predicted MB':>14}{'peak MB':>9}{'error':>8}")
        for name in names or CASES:
            for workers in (1, 2):
                arguments = ["a.cntk", CASES[name], "-n", str(workers), "--threads", "1"]
                guess, peak = predict(arguments) / 1e6, measure(arguments) / 1e6
                print(f"{name:16}{workers:8}{guess:14.0f}{peak:9.0f}{guess / peak - 1:+8.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
