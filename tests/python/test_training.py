"""The trainer on one worker."""

import array
import gc
import re
import sys
import threading
import wave
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import harness
import networks
import tutti
from networks import Classifier, rows
from tutti import layers, learners, readers


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("TUTTI_CACHE", "none")


@pytest.mark.parametrize(
    ("options", "first_step", "second_step"),
    [
        ({"lr_per_sample": 0.01}, 0.08, 0.08),
        ({"lr": 0.1}, 0.1, 0.1),
        ({"lr_per_minibatch": 0.4}, 0.2, 0.2),
        ({"lr": [0.1, 0.3]}, 0.1, 0.3),
        ({"lr": 0.1, "momentum": 0.5}, 0.05, 0.075),
        ({"lr": 0.1, "momentum": 0.5, "unit_gain": False}, 0.1, 0.15),
        ({"lr": 0.1, "momentum_per_minibatch": 0.25}, 0.05, 0.075),
        ({"lr": 0.1, "momentum_time_constant": 8 / np.log(2)}, 0.05, 0.075),
        ({"lr": 0.1, "clip_per_sample": 0.5}, 0.05, 0.05),
    ],
)
def test_rates_and_momenta_have_their_units(options, first_step, second_step):
    x, w = tutti.input(1), tutti.parameter(1)
    learner = learners.sgd(w, **options)
    trainer = tutti.Trainer(x * w, -x * w, learners=learner, minibatch_size=16, progress=[])
    for wanted in (first_step, first_step + second_step):
        trainer.step({x: np.ones(8)})
        trainer.end_epoch()
        assert w.value.item() == pytest.approx(wanted)


@pytest.mark.parametrize("rule", ["adam", "adamw", "adadelta", "adagrad", "rmsprop", "fsadagrad"])
def test_every_rule_learns(rule):
    net = Classifier()
    learner = getattr(learners, rule)(net.parameters, lr=1 if rule == "adadelta" else 0.03)
    first, *_, last = net.trainer(learner, minibatch_size=16).fit(rows(128), epochs=6)
    assert last.loss < first.loss - 0.01


def test_a_step_reports_the_figures_before_its_update():
    net, data = Classifier(), rows(9)
    logits = net.z.eval(data).astype(float)
    losses = np.log(np.exp(logits).sum(axis=1)) - logits[range(9), data["labels"]]
    result = net.trainer().step(data)
    assert (result.samples, result.step) == (9, 1)
    assert result.loss == pytest.approx(losses.mean())
    assert result.metric == pytest.approx(np.mean(logits.argmax(axis=1) != data["labels"]))
    assert result.scores == {"loss": result.loss, "metric": result.metric}


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def test_every_kind_of_array_trains_alike(tmp_path):
    features, labels = np.round(rows(6)["features"] * 4), rows(6)["labels"]
    np.save(tmp_path / "features.npy", features)
    forms = [
        (features, labels),
        (features.tolist(), labels.tolist()),
        (features.astype(">f8"), labels.astype("u1")),
        (np.asfortranarray(features), np.eye(3, dtype=int)[labels]),
        (np.repeat(features.astype("i2"), 2, axis=0)[::2], np.eye(3, dtype=bool)[labels]),
        (memoryview(features), array.array("h", labels)),
        (OnlyDLPack(features), OnlyDLPack(labels[:, None])),
        (np.load(tmp_path / "features.npy", mmap_mode="r"), labels),
        (np.frombuffer(b"-" + features.tobytes(), "f4", offset=1).reshape(6, 5), labels),
    ]
    results = []
    for x, y in forms:
        net = Classifier()
        net.trainer().step({net.x: x, net.y: y})
        results.append(net.values())
    assert_allclose(results, [results[0]] * len(forms), atol=1e-6)


def test_steps_on_arrays_of_one_form_read_each_anew():
    results = []
    for convert in (np.array, np.ndarray.tolist, np.asfortranarray):
        net = Classifier()
        trainer = net.trainer()
        for seed, n in enumerate([4, 4, 4, 5, 4]):
            trainer.step({name: convert(values) for name, values in rows(n, seed).items()})
        results.append(net.values())
    assert_array_equal(results[1:], [results[0]] * 2)


def test_fit_takes_each_sample_once_in_an_epoch():
    seen = []
    spy = tutti.custom_op("spy", lambda x: seen.append(x[:, 0].tolist()) or x)
    x, w = tutti.input(1), tutti.parameter(1)
    trainer = tutti.Trainer(
        x, spy(x) * w, learners=learners.sgd(w, lr=0.1), minibatch_size=4, progress=[]
    )
    assert [epoch.samples for epoch in trainer.fit({x: np.arange(10)}, 2)] == [10, 10]
    assert [len(minibatch) for minibatch in seen] == [4, 4, 2] * 2
    first, second = np.concatenate(seen).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second


@pytest.mark.parametrize("kind", ["arrays", "reader"])
def test_a_stopped_fit_resumes_exactly(kind, tmp_path):
    ctf = networks.write_ctf(tmp_path / "train.ctf", 20)

    def fit(path, stop_at=None):
        class Stopper(tutti.ProgressPrinter):
            def __call__(self, event):
                if event.kind == "progress" and event.step == stop_at:
                    tutti.request_stop()

        net = Classifier(layers.LSTM(4), sequence=True)
        learner = learners.adam(net.parameters, lr=0.01)
        trainer = net.trainer(learner, minibatch_size=20, progress=Stopper(freq=1))
        data = networks.sequences(25) if kind == "arrays" else networks.ctf_reader(ctf)
        return trainer.fit(data, 3, path=tmp_path / path)

    whole = fit("whole")
    with pytest.raises(tutti.Stopped):
        fit("stopped", stop_at=7)
    assert fit("stopped") == whole[1:]
    models = [harness.read_safetensors(tmp_path / name)[0] for name in ("whole", "stopped")]
    assert_array_equal(models[0]["lstm1.H"], models[1]["lstm1.H"])


def test_a_checkpoint_restores_into_a_network_that_is_built_again(tmp_path):
    def build():
        net = Classifier()
        return net, net.trainer(learners.adam(net.parameters, lr=0.01))

    (net, trainer), (other_net, other) = build(), build()
    trainer.step(rows(8))
    trainer.save_checkpoint(tmp_path / "a b" / "é.ckp")
    other.restore(tmp_path / "a b" / "é.ckp")
    assert (other.steps, other.samples) == (1, 8)
    assert other.step(rows(8, 1)) == trainer.step(rows(8, 1))
    assert_array_equal(other_net.values(), net.values())


def test_fit_measures_statistics_and_validates():
    data, events = rows(64), []
    data["features"] = 10 + 3 * data["features"]
    normalize = layers.Normalize()
    net = Classifier(normalize)
    trainer = net.trainer(progress=events.append)
    with pytest.raises(tutti.UsageError, match="measure"):
        trainer.step(data)
    trainer.fit(data, 2, validation=data)
    normalized = normalize(net.x).eval(data)
    assert_allclose([normalized.mean(axis=0), normalized.std(axis=0) - 1], 0, atol=1e-5)
    validations = [event for event in events if event.kind == "validation"]
    assert [event.epoch for event in validations] == [1, 2]
    assert validations[-1].loss == trainer.evaluate(data).loss


def test_a_model_of_the_command_is_evaluated_and_trained_on(tmp_path):
    corpus = harness.Corpus(tmp_path / "corpus")
    (tested,) = harness.run(corpus.config).events("eval")
    model = tutti.load(corpus.model)
    streams = {
        "features": readers.htk(corpus.folder / "test.scp", 8, context=1),
        "labels": readers.mlf(corpus.folder / "test.mlf", 5, corpus.folder / "state.list"),
    }
    reader = readers.Reader(streams, frame_mode=True)
    assert reader.dim("features") == 24
    found = model.evaluate(reader)
    assert (found.samples, found.loss) == (tested["samples"], pytest.approx(tested["loss"]))
    (everything,) = readers.Reader(streams).minibatches(10**6)
    assert model.evaluate(everything).metric == pytest.approx(tested["metric"])
    learner = learners.sgd(model.parameters, lr=0.5)
    trainer = tutti.Trainer(model.outputs, model.loss, learners=learner, progress=[])
    trainer.fit(reader, 2)
    trainer.fit(reader.minibatches(64))
    assert trainer.epochs == 3
    assert model.evaluate(reader).loss < found.loss


def test_a_network_without_sequences_takes_a_readers_frames_as_rows(tmp_path):
    reader = networks.ctf_reader(networks.write_ctf(tmp_path / "train.ctf", 8))
    results = []
    for sequence, source in [(True, reader), (False, reader), (False, reader.minibatches(10))]:
        net = Classifier(sequence=sequence)
        net.trainer(minibatch_size=10).fit(source)
        results.append(net.values())
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-6)


def test_a_reader_of_npy_files(tmp_path):
    data, tokens = rows(7), np.array([2, 0], np.int32)
    streams = {}
    for name, values in (data | {"tokens": tokens}).items():
        np.save(tmp_path / f"{name}.npy", values)
        streams[name] = tmp_path / f"{name}.scp"
        streams[name].write_text(f"one {tmp_path / name}.npy\n")
    streams["features"] = readers.table(streams["features"], 5, cmvn={"kind": "mean"})
    streams["labels"] = readers.table_labels(streams["labels"], 3)
    streams["tokens"] = readers.table_tokens(streams["tokens"], 3)
    (found,) = readers.Reader(streams).minibatches(100)
    assert_allclose(
        found["features"], [data["features"] - data["features"].mean(axis=0)], atol=1e-6
    )
    assert_array_equal(found["labels"], [data["labels"]])
    assert_array_equal(found["tokens"], [tokens])


def test_a_reader_of_audio_hears_the_pitch(tmp_path):
    for name, hertz in [("low", 300), ("high", 5000)]:
        tone = 9000 * np.sin(2 * np.pi * hertz * np.arange(1600) / 16000)
        (tmp_path / name).mkdir()
        with wave.open(str(tmp_path / name / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(tone.astype("<i2").tobytes())
    reader = readers.Reader({"x": readers.audio(tmp_path, "--num-mel-bins=10")}, shuffle=False)
    ((high, low),) = (minibatch["x"] for minibatch in reader.minibatches(100))
    assert high.shape == low.shape == (8, reader.dim("x")) == (8, 10)
    assert low.mean(axis=0).argmax() < 3 < 7 < high.mean(axis=0).argmax()


def test_the_progress_printer_has_cntks_lines(capsys):
    printer = tutti.ProgressPrinter(freq=2, tag="Training", num_epochs=4)
    trainer = Classifier().trainer(progress=printer)
    steps = [trainer.step(rows(5, seed)) for seed in range(2)]
    whole = trainer.summarize()
    assert whole.loss == pytest.approx(np.mean([step.loss for step in steps]))
    figures = re.escape(f"loss = {whole.loss:.6f} * 10, metric = {100 * whole.metric:.2f}% * 10")
    assert re.fullmatch(
        rf" Minibatch\[   1-   2\]: {figures};\n"
        rf"Finished Epoch\[1 of 4\]: \[Training\] {figures} [\d.]+s \( *[\d.]+ samples/s\);\n",
        capsys.readouterr().out,
    )


def test_other_threads_run_during_a_step():
    """With switching off, the main thread runs on only if the library lets go of the GIL."""
    net = Classifier(layers.Sequential([layers.Dense(512), layers.Dense(512)]))
    trainer, data, seen = net.trainer(learners.sgd(net.parameters, lr=0)), rows(256), []
    thread = threading.Thread(target=lambda: [trainer.step(data) for _ in range(200) if not seen])
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        while thread.is_alive() and not seen:
            if sys._current_frames()[thread.ident].f_code.co_name == "step":
                seen.append(True)
            thread.join(0.001)
    finally:
        sys.setswitchinterval(usual)
    thread.join()
    assert seen


def test_dropping_a_trainer_frees_it_without_the_cycle_collector():
    net = Classifier()
    gc.collect()
    gc.disable()
    try:
        trainer = net.trainer()
        trainer.fit(rows(8))
        trained, handle = net.values(), weakref.ref(trainer._handle)
        del trainer
        assert handle() is None
        assert_array_equal(net.values(), trained)
    finally:
        gc.enable()
