"""A config and a corpus of random frames, so that `tutti run` itself can be timed on a model."""

from __future__ import annotations

from pathlib import Path

import numpy as np

LAYERS = {"small": [363, 512, 512, 132], "dnn": [1320, *[2048] * 5, 6057]}
CONTEXT, UTTERANCES, FRAMES = 11, 64, 512

CONFIG = """\
command = train
modelPath = "{folder}/model"
makeMode = false
numCPUThreads = 1
parallelTrain = true
traceLevel = 1
train = [
    action = "train"
    SimpleNetworkBuilder = [
        layerSizes = {sizes}
        layerTypes = "Sigmoid"
        trainingCriterion = "CrossEntropyWithSoftmax"
        evalCriterion = "ClassificationError"
    ]
    SGD = [
        learningRatesPerMB = 0.01
        momentumPerMB = 0.9
        maxEpochs = 1
        numMBsToShowResult = 1
    ]
    reader = [
        readerType = "HTKMLFReader"
        randomize = "auto"
        features = [
            dim = {inputs}
            type = "real"
            scpFile = "{folder}/train.scp"
        ]
        labels = [
            labelDim = {classes}
            labelType = "category"
            mlfFile = "{folder}/train.mlf"
            labelMappingFile = "{folder}/state.list"
        ]
    ]
]
"""


def write_corpus(folder: Path, dim: int, classes: int) -> None:
    random = np.random.default_rng(0)
    user_kind, period = 9, 100_000
    header = np.array([FRAMES, period, 4 * dim << 16 | user_kind], ">i4").tobytes()
    script, labels = [], ["#!MLF!#"]
    for utterance in range(UTTERANCES):
        path = folder / f"u{utterance}.fea"
        path.write_bytes(header + random.normal(size=(FRAMES, dim)).astype(">f4").tobytes())
        script.append(f"{path.name}={path}[0,{FRAMES - 1}]")
        states = enumerate(random.integers(classes, size=FRAMES))
        lines = [f"{t * period} {(t + 1) * period} s{state}" for t, state in states]
        labels += [f'"{path.stem}.lab"', *lines, "."]
    (folder / "train.scp").write_text("\n".join(script) + "\n")
    (folder / "train.mlf").write_text("\n".join(labels) + "\n")
    (folder / "state.list").write_text("".join(f"s{state}\n" for state in range(classes)))


def write_config(folder: Path, model: str) -> Path:
    sizes = LAYERS[model]
    write_corpus(folder, sizes[0] // CONTEXT, sizes[-1])
    path = folder / "train.cntk"
    layers = ":".join(map(str, sizes))
    path.write_text(CONFIG.format(folder=folder, sizes=layers, inputs=sizes[0], classes=sizes[-1]))
    return path


# The keys of each method, under the name that `tutti bench` gives it.
METHODS = {
    "32-bit": ("DataParallelSGD", ""),
    "32-bit late": ("DataParallelSGD", "useBufferedAsyncGradientAggregation=true"),
    "bf16": ("DataParallelSGD", "gradientBits=16"),
    "8-bit": ("DataParallelSGD", "gradientBits=8"),
    "1-bit": ("DataParallelSGD", "gradientBits=1"),
    "threshold": ("DataParallelSGD", "compression=threshold"),
    "PowerSGD": ("DataParallelSGD", "compression=powerSGD"),
    "block momentum": ("BlockMomentumSGD", ""),
}


def override(minibatch: int, steps: int, method: str = "32-bit", block: int = 0) -> str:
    """One epoch of so many steps. A block has so many samples of each worker, or the default."""
    name, keys = METHODS[method]
    if block and name == "BlockMomentumSGD":
        keys = f"blockSizePerWorker={block}"
    parallel = f"ParallelTrain=[parallelizationMethod={name};{name}=[{keys}]]"
    return f"train=[SGD=[minibatchSize={minibatch};epochSize={minibatch * steps};{parallel}]]"
