"""Kill training runs with SIGKILL at random moments, restart each with the same command, and check
that it ends with the bits of an undisturbed run."""

import argparse
import contextlib
import itertools
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass

from harness import TUTTI, Corpus, run, start
from jobs import descendants


def sgd(keys):
    return f"train=[SGD=[{keys}]]"


def method(name, keys="", more=""):
    return sgd(f"ParallelTrain=[parallelizationMethod={name}; {name}=[{keys}]; {more}]")


def gradients(keys):
    return method("DataParallelSGD", keys)


ADAM = sgd("gradUpdateType=Adam; learningRatesPerMB=0.01; warmupSteps=50")
DROPOUT = "train=[SimpleNetworkBuilder=[addDropoutNodes=true]; SGD=[dropoutRate=0.1]]"
LSTM = "train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=24:8:5; forgetGateInitVal=1]]"
WHOLE = (LSTM, "frameMode=false; nbruttsineachrecurrentiter=2")
TRUNCATED = (
    LSTM,
    "frameMode=false; nbruttsineachrecurrentiter=8; truncated=true",
    sgd("minibatchSize=7"),
)
GOES_BACK = (
    "AutoAdjust=[autoAdjustLR=adjustAfterEpoch; increaseLearnRateIfImproveMoreThan=0; "
    "learnRateIncreaseFactor=30; learnRateDecreaseFactor=0.1]"
)
SEARCHES = "AutoAdjust=[autoAdjustLR=searchBeforeEpoch; numMiniBatch4LRSearch=3]"
BLOCKS = "blockSteps=7"

# The counts of workers that a run takes in turn, and its arguments.
SCENARIOS = {
    "Adam, dropout": ([1], [ADAM, DROPOUT]),
    "whole sequences": ([1], [ADAM, DROPOUT, *WHOLE]),
    "truncated": ([2], [ADAM, DROPOUT, *TRUNCATED]),
    "going back": ([1], [DROPOUT, sgd(GOES_BACK)]),
    "rate search": ([1], [DROPOUT, sgd(SEARCHES)]),
    "bf16 gradients": ([2], [ADAM, DROPOUT, gradients("gradientBits=16")]),
    "4-bit": ([2], [ADAM, DROPOUT, gradients("gradientBits=4")]),
    "1-bit, truncated": ([3], [ADAM, DROPOUT, *TRUNCATED, gradients("gradientBits=1")]),
    "1-bit, late": (
        [2],
        [DROPOUT, gradients("gradientBits=1; useBufferedAsyncGradientAggregation=true")],
    ),
    "threshold": ([2], [ADAM, DROPOUT, gradients("compression=threshold; density=0.1")]),
    "PowerSGD": ([2], [ADAM, DROPOUT, gradients("compression=powerSGD; rank=1")]),
    "model averaging, truncated": (
        [2],
        [ADAM, DROPOUT, *TRUNCATED, method("ModelAveragingSGD", BLOCKS)],
    ),
    "block momentum, warm start, going back": (
        [2],
        [
            DROPOUT,
            sgd(GOES_BACK),
            method("BlockMomentumSGD", BLOCKS, "parallelizationStartEpoch=2"),
        ],
    ),
    "elastic averaging": ([2], [ADAM, DROPOUT, method("ElasticAveragingSGD", BLOCKS)]),
    "reproducible, 4 to 2 to 3 workers": (
        [4, 2, 3],
        [ADAM, DROPOUT, *TRUNCATED, "reproducible=true"],
    ),
}


def kill_family(pid):
    """Youngest first, so that no worker hears of the others' end and saves."""
    for member in reversed([pid, *descendants(pid)]):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def figures(event):
    return tuple(event[key] for key in ("epoch", "step", "samples", "loss", "params_hash"))


@dataclass
class Tally:
    kills: int = 0
    during_saves: int = 0
    runs: int = 0


class Soak:
    """One scenario, on one corpus."""

    def __init__(self, corpus, name, seed, epochs=4):
        counts, arguments = SCENARIOS[name]
        self.corpus, self.random, self.tally = corpus, random.Random(f"{seed} {name}"), Tally()
        self.counts = itertools.cycle(counts)
        self.arguments = ["command=train", "parallelTrain=true", *arguments, "--threads", 1]
        self.arguments.append(sgd(f"maxEpochs={epochs}; numMBsToShowResult=1"))
        started = time.monotonic()
        undisturbed = run(corpus.config, *self.arguments, workers=counts[0])
        self.seconds = time.monotonic() - started
        self.n_lines = len(undisturbed.objects)
        self.epochs = {figures(event) for event in undisturbed.events("epoch")}
        self.model = corpus.model.read_bytes()
        self.arguments.append(sgd(f"checkpointEverySteps={self.random.randint(3, 9)}"))
        shutil.rmtree(corpus.model.parent)

    def await_a_random_moment(self, process):
        """Now and then by the clock, which also hits the start; else after some event."""
        if self.random.random() < 0.15:
            time.sleep(self.random.uniform(0, self.seconds))
            return []
        lines = list(itertools.islice(process.stdout, self.random.randint(2, self.n_lines // 3)))
        time.sleep(self.random.uniform(0, 0.003))
        return lines

    def attempt(self, kills):
        """Returns whether the run came to its end."""
        command = [TUTTI, "run", self.corpus.config, *self.arguments, "--json"]
        with start([*command, "-n", next(self.counts)], stderr=subprocess.STDOUT) as process:
            lines = self.await_a_random_moment(process) if kills else []
            if kills:
                kill_family(process.pid)
            lines += process.stdout
        log = b"".join(lines).decode()
        assert "EXCEPTION" not in log, log
        assert not re.search("WARNING.*ckp", log), log
        for line in log.splitlines():
            if line.startswith('{"event": "epoch"') and line.endswith("}"):
                assert figures(json.loads(line)) in self.epochs, log
        assert kills or process.returncode == 0, log
        return process.returncode == 0 or "COMPLETED" in log

    def check_the_end(self):
        assert self.corpus.model.read_bytes() == self.model
        assert not list(self.corpus.model.parent.glob("*.tmp*"))
        self.tally.runs += 1
        shutil.rmtree(self.corpus.model.parent)

    def kill(self, n_kills):
        """Goes on with fresh runs until so many kills have landed, and finishes the last."""
        while self.tally.kills < n_kills:
            if self.attempt(kills=True):
                self.check_the_end()
                continue
            self.tally.kills += 1
            self.tally.during_saves += any(self.corpus.model.parent.glob("*.ckp*.tmp*"))
        self.attempt(kills=False)
        self.check_the_end()
        return self.tally


def main():
    parser = argparse.ArgumentParser(prog="./run soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=8, help="in each scenario")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenarios", nargs="+", choices=list(SCENARIOS), default=list(SCENARIOS))
    args = parser.parse_args()
    print("| scenario | kills | of them during a save | runs ended, all with the same bits |")
    print("|---|---|---|---|", flush=True)
    for name in args.scenarios:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TUTTI_CACHE"] = f"{folder}/cache"
            tally = Soak(Corpus(folder), name, args.seed).kill(args.kills)
        print(f"| {name} | {tally.kills} | {tally.during_saves} | {tally.runs} |", flush=True)


if __name__ == "__main__":
    main()
