"""What the end-to-end tests share: the command, a generated corpus, and a reader of models."""

import json
import os
import re
import signal
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TUTTI = Path(os.environ.get("TUTTI", ROOT / "build" / "tutti")).resolve()

# The tests are of the CPU, also where there is a GPU, unless they say otherwise.
os.environ["CUDA_VISIBLE_DEVICES"] = ""

# Lets a plain mpiexec run anywhere, and keeps it to shared memory and loopback.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
}


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def objects(self):
        """Standard output, which must be strict JSON on every line."""

        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        return [json.loads(line, parse_constant=refuse) for line in self.stdout.splitlines()]

    def events(self, kind):
        return [event for event in self.objects if event["event"] == kind]

    def column(self, kind, field):
        return [event[field] for event in self.events(kind)]

    @property
    def error(self):
        """The one error message, without its prefix."""
        prefixes = ("EXCEPTION occurred: ", "tutti: ")
        lines = self.stderr.splitlines()
        found = [line.split(": ", 1)[1] for line in lines if line.startswith(prefixes)]
        assert len(found) == 1, self.stderr
        return found[0]


def start(command, cwd=None, env=None, **streams):
    """Starts a command in a process group of its own."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        **streams,
    )


def finish(process, status=0, timeout=120):
    """Waits for a started command, and checks its exit status unless that is None."""
    try:
        streams = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGTERM)
        raise
    result = Result(process.returncode, *((s or b"").decode(errors="replace") for s in streams))
    assert status in (None, result.status), f"exit status {result.status}\n{result.stderr}"
    return result


def tutti(*arguments, status=0, cwd=None, env=None, timeout=120):
    """Runs the command, and checks its exit status unless that is None."""
    return finish(start([TUTTI, *arguments], cwd, env), status, timeout)


def run(config, *arguments, workers=1, **options):
    """`tutti run CONFIG ... --json`."""
    return tutti("run", config, *arguments, "-n", workers, "--json", **options)


def launcher():
    """The mpiexec that the build chose."""
    cache = (TUTTI.parent / "CMakeCache.txt").read_text()
    return re.search(r"^TUTTI_MPIEXEC:\w+=(.*)$", cache, re.MULTILINE)[1]


def start_mpiexec(*words, env=None):
    """Calls it as a user would."""
    return start([launcher(), *words], env={**MPI_ENVIRONMENT, **(env or {})})


def mpiexec(*words, status=0, env=None):
    return finish(start_mpiexec(*words, env=env), status)


def read_safetensors(path):
    """Returns a file's arrays by name, and its metadata."""
    content = Path(path).read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    header = json.loads(content[8 : 8 + length])
    metadata = header.pop("__metadata__", {})
    types = {"F32": "<f4", "F64": "<f8", "I64": "<i8", "U64": "<u8", "U8": "u1"}
    body = content[8 + length :]
    arrays = {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], types[entry["dtype"]]).reshape(
            entry["shape"]
        )
        for name, entry in header.items()
    }
    return arrays, metadata


def read_record(model, kind=None):
    found = map(json.loads, Path(f"{model}.events.jsonl").read_text().splitlines())
    return [line for line in found if kind in (None, line["event"])]


def saved_files(model):
    """The models and checkpoints in its folder, without the run's record."""
    return [path for path in model.parent.iterdir() if path.suffix not in (".jsonl", ".cntk")]


def write_htk(path, frames):
    n_frames, dim = frames.shape
    header = struct.pack(">iihh", n_frames, 100000, 4 * dim, 9)
    Path(path).write_bytes(header + frames.astype(">f4").tobytes())


def read_htk(path):
    content = Path(path).read_bytes()
    n_frames, _, frame_bytes, _ = struct.unpack_from(">iihh", content)
    return np.frombuffer(content, ">f4", offset=12).reshape(n_frames, frame_bytes // 4)


READER = """[
        readerType = "HTKMLFReader"
        randomize = "auto"
        features = [
            dim = 24
            type = "real"
            scpFile = "$DataDir$/{part}.scp"
        ]
        labels = [
            mlfFile = "$DataDir$/{part}.mlf"
            labelMappingFile = "$DataDir$/state.list"
            labelDim = 5
            labelType = "category"
        ]
    ]"""

CONFIG = """DataDir = "{folder}"
OutputDir = "{folder}/out"
command = train:test
modelPath = "$OutputDir$/model.dnn"
traceLevel = 1

train = [
    action = "train"
    SimpleNetworkBuilder = [
        layerSizes = 24:16:5
        layerTypes = "Sigmoid"
        trainingCriterion = "CrossEntropyWithSoftmax"
        evalCriterion = "ClassificationError"
        applyMeanVarNorm = true
        needPrior = true
    ]
    SGD = [
        epochSize = 0
        minibatchSize = 64
        learningRatesPerMB = 0.8
        momentumPerMB = 0.5
        maxEpochs = 3
        numMBsToShowResult = 10
    ]
    reader = {train}
    cvReader = {dev}
]

test = [
    action = "test"
    reader = {test}
]
"""


class Corpus:
    """A small HTK corpus in `folder`, with a config that trains on it and tests, in milliseconds.

    The parts are train, dev and test, each with PART.scp and PART.mlf. A frame has 8 values, and
    the network sees 3 frames. `utterances[part]` maps a key to its frames and its labels.
    """

    dim = 8
    n_states = 5

    def __init__(self, folder, seed=0):
        self.folder = Path(folder)
        self.config = self.folder / "small.cntk"
        self.model = self.folder / "out" / "model.dnn"
        (self.folder / "features").mkdir(parents=True)
        (self.folder / "state.list").write_text("".join(f"s{i}\n" for i in range(self.n_states)))
        rng = np.random.default_rng(seed)
        self.means = rng.normal(size=(self.n_states, self.dim))
        sizes = {"train": 40, "dev": 6, "test": 9}
        self.utterances = {part: self.write_part(part, n, rng) for part, n in sizes.items()}
        readers = {part: READER.format(part=part) for part in sizes}
        self.config.write_text(CONFIG.format(folder=self.folder, **readers))

    def features_path(self, key):
        return self.folder / "features" / f"{key}.fbk"

    def n_frames(self, part):
        return sum(len(labels) for _, labels in self.utterances[part].values())

    def write_part(self, part, n_utterances, rng):
        utterances, scp, mlf = {}, [], ["#!MLF!#"]
        for key in (f"{part}{i:02}" for i in range(n_utterances)):
            states, lengths = rng.integers(self.n_states, size=8), rng.integers(3, 12, size=8)
            labels = np.repeat(states, lengths)
            frames = (self.means[labels] + rng.normal(size=(len(labels), self.dim))).astype("f4")
            utterances[key] = frames, labels
            write_htk(self.features_path(key), frames)
            scp.append(f"{key}.fbk={self.features_path(key)}[0,{len(labels) - 1}]")
            mlf.append(f'"{key}.lab"')
            for state, length, end in zip(states, lengths, np.cumsum(lengths), strict=True):
                mlf.append(f"{(end - length) * 100000} {end * 100000} s{state}")
            mlf.append(".")
        (self.folder / f"{part}.scp").write_text("\n".join(scp) + "\n")
        (self.folder / f"{part}.mlf").write_text("\n".join(mlf) + "\n")
        return utterances
