"""What the tests run on each worker. Starting workers is slow, so one launch holds many.

scenarios.py NAME...    leaves each worker's results in the working directory
"""

import contextlib
import io
import os
import pickle
import runpy
import sys
import time
import warnings
from pathlib import Path

import numpy as np

import networks
import tutti
from networks import Classifier
from tutti import layers, learners, sync

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted(path.stem for path in (ROOT / "examples" / "python").glob("*.py"))
METHODS = {
    "gradients": sync.gradients(),
    "one_bit": sync.gradients(bits=1),
    "averaging": sync.model_averaging(block_steps=4),
    "block_momentum": sync.block_momentum(block_steps=4),
    "elastic": sync.elastic(block_steps=4),
    "async_elastic": sync.async_elastic(block_steps=4),
    "asgd": sync.asgd(block_steps=4),
}


def printed_by(call):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        call()
    return output.getvalue()


def run_example(name):
    tutti.seed(0)
    return printed_by(lambda: runpy.run_path(str(ROOT / "examples" / "python" / f"{name}.py")))


def first():
    return run_example("first")


def examples():
    return {name: run_example(name) for name in EXAMPLES if name != "first"}


def function_outputs():
    net, data = Classifier(), networks.rows(256)
    outputs = [net.loss, *((net.z, how) for how in ("sum", "min", "max", "gather"))]
    function = tutti.function([net.x, net.y], outputs + tutti.gradients(net.loss, net.parameters))
    results = {slices: function(data, num_slices=slices) for slices in (1, 5)}
    return results | {"two rows": function(data, batch=[200, 7])}


def unlike_draws():
    """Worker 0 makes a parameter that the others do not."""
    tutti.seed(0)
    spare = tutti.parameter((2, 2)) if tutti.rank() == 0 else None
    x, w = tutti.input(2), tutti.parameter((2, 2))
    tutti.function([x], w @ x)
    return w.value, spare and spare.value


def evaluations():
    """The metric is a mean over tokens, and the loss over frames."""
    x, words = tutti.input(5, sequence=True), tutti.input(3, axis="text")
    z = layers.Dense(4)(x)
    scores = tutti.ctc(z, words), tutti.edit_distance(z, words, ctc=True)
    trainer = tutti.Trainer(z, *scores, learners=learners.sgd(z.parameters, lr=1), progress=[])
    frames = [networks.rows(9 - i, i)["features"] for i in range(3)]
    texts = [np.arange(1 + i) for i in range(3)]
    parts = [{x: [own], words: [text]} for own, text in zip(frames, texts, strict=True)]
    found = [
        trainer.evaluate({x: frames, words: texts}),
        trainer.evaluate(parts),
        trainer.evaluate(iter(parts[tutti.rank() :: tutti.workers()]), local=True),
    ]
    return [(own.samples, own.loss, own.metric) for own in found]


def unlike_values():
    x, w = tutti.input(2), tutti.parameter((2, 2))
    functions = [tutti.function([x], w @ x) for _ in range(2)]
    w.value = tutti.rank()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        functions[0](np.eye(2))
        tutti.broadcast(w)
        functions[1](np.eye(2))
    return [str(warning.message) for warning in caught]


def collectives():
    rank, net = tutti.rank(), Classifier()
    bias = net.parameters[1]
    bias.value = rank
    tutti.all_reduce(net.parameters)
    averaged = bias.value
    bias.value = rank + 5
    stacked = tutti.gather(bias)
    tutti.broadcast(bias)
    loads = []
    table = tutti.shared(lambda: loads.append(rank) or np.arange(12, dtype="i2").reshape(3, 4))
    return {
        "broadcast": tutti.broadcast(np.eye(2, dtype="u1") if rank == 0 else None),
        "reduced": {op: tutti.all_reduce([rank + 1, -rank], op) for op in ("mean", "sum", "max")},
        "gather": tutti.gather(np.full((rank, 2), rank)),
        "scatter": tutti.scatter(np.arange(14.0).reshape(7, 2) if rank == 0 else None),
        "parameters": (averaged, stacked, bias.value),
        "shared": (table.copy(), loads),
    }


def fits():
    path = f"fit{tutti.rank()}.ctf"
    sources = {
        "reader": networks.ctf_reader(networks.write_ctf(path, 40)),
        "arrays": networks.sequences(30),
        "generator": lambda: (networks.sequences(4, seed) for seed in range(6)),
    }
    results = {}
    for name, source in sources.items():
        net = Classifier(layers.Sequential([layers.LSTM(4), tutti.dropout]), sequence=True)
        trainer = net.trainer(minibatch_size=20, dropout=0.2)
        epochs = trainer.fit(source, 2)
        tested = trainer.evaluate(networks.sequences(5, 99))
        results[name] = [*(epoch.loss for epoch in epochs), tested.loss, *net.values()]
    return results


def mistakes():
    rank, trainer = tutti.rank(), Classifier().trainer()
    refusal = None
    try:
        trainer.step(networks.rows(8, seed=rank))
    except tutti.WorkersError as error:
        refusal = str(error)
    trainer = Classifier().trainer()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(3):
            trainer.step(networks.rows(8), local=True)
        trainer.summarize()
    return refusal, [str(warning.message) for warning in caught]


def dropped_trainers():
    """Worker 0 keeps each trainer for longer than the others do."""
    kept = []
    for _ in range(6):
        trainer = Classifier().trainer()
        trainer.step(networks.rows(4, tutti.rank()), local=True)
        kept = [*kept[-1:], trainer] if tutti.rank() == 0 else []
    return len(tutti.trainer._Handle.unclosed)


def uneven_methods():
    """10, 10, 10 and 7 minibatches, and none at all on the last worker in a second epoch."""
    rank, results = tutti.rank(), {}
    for name, method in METHODS.items():
        net = Classifier()
        with net.trainer(learners.sgd(net.parameters, lr_per_sample=0.007, sync=method)) as trainer:
            samples = []
            for count in (7, 0) if rank == 3 else (10, 5):
                for i in range(count):
                    trainer.step(networks.rows(6, 4 * i + rank), local=True)
                samples.append(trainer.end_epoch().samples)
        results[name] = samples, net.values()
    return results


def idle_workers():
    """Only one worker has data, and the others go straight to the next collective call."""
    rank, first, second = tutti.rank(), Classifier().trainer(), Classifier().trainer()
    steps = []
    calls = [tutti.barrier, lambda: tutti.gather([0]), lambda: first.fit(networks.rows(4))]
    for busy, call in enumerate([*calls, first.close]):
        if rank == busy:
            second.step(networks.rows(4), local=True)
        call()
        steps.append(second.steps)
    second.close()
    return steps


def load_after_save():
    """Worker 0 writes its second file only when worker 1 has begun to load it."""
    net = Classifier()
    with net.trainer() as trainer:
        trainer.save("again.tutti")
        trainer.step(networks.rows(8))
        while tutti.rank() == 0 and not Path("loading1").exists():
            time.sleep(0.01)
        trainer.save("again.tutti")
        Path(f"loading{tutti.rank()}").touch()
        return tutti.load("again.tutti").parameters[0].value, net.parameters[0].value


def own_batches():
    """Must come last: the workers that have no 101st minibatch take their empty step at exit."""
    rank, workers = tutti.rank(), tutti.workers()
    trainer = Classifier().trainer()
    for i in range(101):
        if i % workers == rank:
            trainer.step(networks.rows(3 + i % 5, i), local=True)
    if rank == 0:
        trainer.save("own/model.tutti")


def _summaries(hidden, make_learners, restores=False):
    net = Classifier(hidden(), sequence=True)
    log = Path(f"log{tutti.rank()}.txt")
    given = make_learners(net.parameters)
    given[0].set_as_metric_aggregator()
    trainer = net.trainer(
        *given, minibatch_size=10, progress=tutti.ProgressPrinter(log_to_file=log)
    )
    reader = networks.ctf_reader(networks.write_ctf(f"p{tutti.rank()}.ctf"), shuffle=False)
    summaries = []
    for i, minibatch in enumerate(reader.minibatches(10, local=True)):
        trainer.step(minibatch, local=True)
        if i % 50 == 0:
            found = trainer.summarize()
            summaries.append((found.loss, found.metric, found.samples))
        if i == 0 and restores:
            trainer.save_checkpoint("p3.ckp")
            trainer.step(networks.sequences(3, 5 + tutti.rank()), local=True)
            trainer.restore("p3.ckp")
    trainer.close()
    return summaries, log.read_text().splitlines() if log.exists() else None


def properties():
    """Several learners in one trainer, on 101 minibatches of 10 frames."""

    def sgd(parameters):
        return learners.sgd(parameters, lr_per_sample=0.007, sync=sync.gradients())

    def split(parameters):
        return (
            [sgd(parameters)]
            if tutti.workers() == 1
            else [sgd(parameters[:3]), sgd(parameters[3:])]
        )

    def mixed(parameters):
        blocks = sync.block_momentum(200, time_constant=200)
        return [
            learners.sgd(
                parameters[:3], lr_per_minibatch=0.05, momentum_time_constant=100, sync=blocks
            ),
            learners.sgd(parameters[3:], lr_per_sample=0.007, momentum_time_constant=110),
        ]

    models = {"dense": lambda: layers.Dense(5), "lstm": lambda: layers.LSTM(5)}
    return {
        name: {
            "split": _summaries(hidden, split),
            "mixed": _summaries(hidden, mixed),
            "restored": _summaries(hidden, mixed, restores=True),
        }
        for name, hidden in models.items()
    }


if __name__ == "__main__":
    os.environ["TUTTI_CACHE"] = "none"
    found = {name: globals()[name]() for name in sys.argv[1:]}
    Path(f"worker{tutti.rank()}.pickle").write_bytes(pickle.dumps(found))
