"""What the manual leaves out around its fragments, and what in it cannot run here.

A fragment is found by its page and its first words, and takes the place of @BLOCK@.
"""

from dataclasses import dataclass

from workspace import RECOGNISER, TRAINING, WORD_READER

# Each of these commands gives way to one that copies its input. A `tutti ...` in it must still
# parse, and `./run` must have the subcommand.
EXCUSED = {
    "./run": "CI itself runs it, or it takes minutes",
    ".ci/run": "runs these tests",
    "sudo": "changes the machine",
    "pip install": "needs the network; ./run wheels does it",
    "examples/fsdd.sh": "downloads and trains; test_digits_example.py runs it",
    "cmake": "test_c_package.py installs, compiles and runs so",
    "cc": "as cmake",
    "mpiexec": "needs other hosts, or what cc made",
    "srun": "needs Slurm; ./run test-slurm has one",
    "sbatch": "as srun",
    "tutti bench": "times steps for many seconds; test_bench.py runs it",
    "tensorboard": "serves until it is stopped",
    "man": "CI lacks it; test_help.py formats the page",
    "kit/check": "needs a GPU",
    "build-fuzz/tests/fuzz/fuzz_mlf": "needs clang, and a finding",
    "ali-to-pdf": "needs Kaldi and a GMM; test_hybrid_decoding.py has them",
    "latgen-faster-mapped": "as ali-to-pdf",
}

# A recipe would give a corpus this small 200 epochs.
BRIEFLY = """
tutti() { if [[ $1 == run ]]; then set -- "$@" Epochs=2; fi; command tutti "$@"; }
@BLOCK@
"""

# Most shell blocks need nothing but the workspace.
SHELLS = {
    ("config.md", "tutti run"): "rm -r out\n@BLOCK@",
    ("README.md", "tutti init"): BRIEFLY,
    ("recipes.md", "tutti init ctc"): BRIEFLY,
    ("recipes.md", "tutti run am.cntk"): """
tutti init hybrid --train data/train --valid data/dev -o am.cntk
tutti run am.cntk Epochs=1
@BLOCK@
rm -r am.* am-run
""",
}


@dataclass
class Config:
    """Must run without a warning. Later blocks of its page find it under `name`."""

    text: str
    name: str = "fragment.cntk"
    arguments: tuple = ()
    verb: str = "run"


def in_train(text):
    return f"train = [\n{text}\n]\n"


def network(text):
    return in_train(f"BrainScriptNetworkBuilder = {{\n{text}\n}}")


def dnn(sizes):
    return in_train(f"""SimpleNetworkBuilder = [
        layerSizes = {sizes} ; needPrior = true
        trainingCriterion = CrossEntropyWithSoftmax ; evalCriterion = ClassificationError
    ]""")


FRAME_READER = in_train("""reader = [
    readerType = HTKMLFReader
    features = [ dim = 440 ; featureTable = data/train ]
    labels = [ labelDim = 60 ; labelTable = ali.ark ]
]""")
ON_FRAMES = TRAINING + FRAME_READER
ON_WORDS = TRAINING + WORD_READER
INPUTS = "features = Input {40} ; words = Input {10, dynamicAxis = 'text'}\n"
IN_SGD = ON_FRAMES + dnn("440:4:60") + in_train("@BLOCK@")

CONFIGS = {
    ("audio.md", "reader"): Config(TRAINING + dnn("880:4:3000") + in_train("@BLOCK@")),
    ("brainscript.md", "BrainScriptNetworkBuilder"): Config(ON_WORDS + in_train("@BLOCK@")),
    ("brainscript.md", "model"): Config(
        ON_WORDS + network(INPUTS + "@BLOCK@\nloss = CTCLoss (words, z, tag = 'criterion')")
    ),
    ("brainscript.md", "encoded"): Config(ON_WORDS + network(INPUTS + "@BLOCK@")),
    ("brainscript.md", "RNN"): Config(
        ON_WORDS + network(INPUTS + "@BLOCK@\ncriterionNodes = CTCLoss (words, RNN (features, 11))")
    ),
    ("brainscript.md", "Affine"): Config(
        ON_FRAMES + in_train("NDLNetworkBuilder = [ run = network ; network = [\n@BLOCK@\n] ]")
    ),
    ("config.md", "DataDir"): Config(
        "@BLOCK@", "speech.cntk", ("DataDir=corpus", "makeMode=false"), "check"
    ),
    ("gradient-exchange.md", "SGD"): Config(IN_SGD, arguments=("parallelTrain=true",)),
    ("kaldi.md", "reader"): Config(
        TRAINING + dnn("440:4:3480") + in_train("@BLOCK@"), "train.cntk", ("--allow-commands",)
    ),
    ("kaldi.md", "write"): Config("include=train.cntk\n@BLOCK@", "model.cntk", ("command=write",)),
    ("learners.md", "SGD"): Config(IN_SGD),
    ("model-exchange.md", "SGD"): Config(IN_SGD, arguments=("-n", 2), verb="check"),
    ("networks.md", "features"): Config(ON_WORDS + network("@BLOCK@")),
    ("transfer.md", "startFrom"): Config(ON_WORDS + RECOGNISER + in_train("@BLOCK@")),
    ("transfer.md", "picture"): Config(
        "modelPath = first/model.dnn\ncommand = picture:weights\n@BLOCK@"
    ),
}

# Files of programs/. Each must compile; main_… must also run, and exit with 0.
PROGRAMS = {
    ("CONTRIBUTING.md", "static tt_operand"): "op.c.in",
    ("CONTRIBUTING.md", "static tutti_status index_line"): "format.c.in",
    ("CONTRIBUTING.md", "static tutti_status average"): "method.c.in",
    ("c-api.md", "tutti_array"): "main_batch.c.in",
    ("c-api.md", "tutti_graph_apply"): "main_function.c.in",
    ("fuzzing.md", "/* NAME.c */"): "target.c.in",
    ("networks.md", "tutti_graph_input"): "main_network.c.in",
    ("reports.md", "tutti_record_options"): "main_record.c.in",
}


@dataclass
class Script:
    """All Python blocks of a page, which run as one, after its other blocks."""

    text: str = "@BLOCK@"
    workers: int | None = None


SCRIPTS = {
    "decoding.md": Script("import tutti\n@BLOCK@\nassert len(result.transcripts) == 3"),
    "export.md": Script("@BLOCK@\nassert np.allclose(np.concatenate(parts, 1), scores, atol=1e-4)"),
    "from-cntk.md": Script(workers=2),
    "from-distlearn.md": Script(workers=2),
    "from-synkhronos.md": Script(workers=2),
    "fuzzing.md": Script("@BLOCK@\nassert ACCEPTED and REFUSED"),
    "python.md": Script(workers=2),
    "reports.md": Script("""
import os, tutti
x, y = tutti.input(2), tutti.input(1)
z = tutti.layers.Dense(1)(x)
loss, learners = tutti.squared_error(z, y), [tutti.learners.sgd(z.parameters, lr=0.1)]
@BLOCK@
trainer.fit({x: [[1.0, 2.0]], y: [[3.0]]}, epochs=1)
record.close()
assert os.path.getsize("out/model.tutti.events.jsonl")
"""),
    "transfer.md": Script("""
import safetensors.torch
from torch import nn
layers = {"tdnn": nn.Conv1d(40, 8, 5), "lstm": nn.LSTM(8, 8), "out": nn.Linear(8, 11)}
module = nn.ModuleDict({"model": nn.ModuleDict(layers)})
@BLOCK@
assert weights.keys() - module.state_dict().keys() == set(extra) < weights.keys()
assert all(name.startswith("model.norm.") for name in extra)
"""),
}
