"""Scripts on 1 to 4 real workers. scenarios.py has what they run."""

import functools
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import networks
import scenarios
import tutti
from launching import launch

PLANS = {
    1: ["first", "function_outputs", "fits", "properties"],
    2: ["first", "unlike_values", "evaluations", "properties", "examples"],
    3: ["first", "function_outputs", "collectives", "fits", "mistakes", "dropped_trainers"],
    4: ["unlike_draws", "uneven_methods", "idle_workers", "load_after_save", "own_batches"],
}


class Launch:
    def __init__(self, folder, workers):
        self.folder = folder
        self.result = launch(workers, scenarios.__file__, *PLANS[workers], cwd=folder)
        files = [folder / f"worker{rank}.pickle" for rank in range(workers)]
        self.found = [pickle.loads(file.read_bytes()) for file in files]

    def __getitem__(self, scenario):
        """What each worker returned."""
        return [found[scenario] for found in self.found]


@pytest.fixture(scope="module")
def on(tmp_path_factory):
    return functools.cache(lambda workers: Launch(tmp_path_factory.mktemp("workers"), workers))


@pytest.mark.parametrize("workers", [2, 3])
def test_a_serial_script_prints_the_same_loss(on, workers):
    _, samples, loss = on(1)["first"][0].split()
    first, *others = on(workers)["first"]
    assert first.split()[:2] == [str(workers), samples]
    assert float(first.split()[2]) == pytest.approx(float(loss), abs=1e-5)
    assert float(loss) < 0.7
    assert others == [""] * (workers - 1)
    assert len(re.findall(f"^tutti .*: {workers} workers on", on(workers).result.stderr, re.M)) == 1


def test_own_batches_equal_one_worker_on_the_joined_ones(on):
    net = networks.Classifier()
    trainer = net.trainer()
    for start in range(0, 101, 4):
        parts = [networks.rows(3 + i % 5, i) for i in range(start, min(start + 4, 101))]
        trainer.step({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    (file,) = (on(4).folder / "own").iterdir()
    saved = np.concatenate([parameter.value.ravel() for parameter in tutti.load(file).parameters])
    assert_allclose(saved, net.values(), atol=1e-6)


@pytest.mark.parametrize("method", scenarios.METHODS)
def test_every_method_ends_when_the_data_runs_out_unevenly(on, method):
    start = networks.Classifier().values()
    found = [results[method] for results in on(4)["uneven_methods"]]
    for samples, values in found:
        assert samples == [37 * 6, 15 * 6]
        assert_array_equal(values, found[0][1])
        assert np.abs(values - start).max() > 0.01


def test_a_worker_without_a_step_waits_at_any_collective_call(on):
    assert on(4)["idle_workers"] == [[1, 2, 3, 4]] * 4


def test_load_waits_for_the_file_that_all_have_saved(on):
    for loaded, trained in on(4)["load_after_save"]:
        assert_array_equal(loaded, trained)


@pytest.mark.parametrize("case", [1, 5, "two rows"])
def test_a_function_does_not_depend_on_workers_or_slices(on, case):
    alone = on(1)["function_outputs"][0]
    for results in [alone, *on(3)["function_outputs"]]:
        for found, wanted in zip(results[case], alone[1 if case == 5 else case], strict=True):
            assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


def test_a_function_starts_from_the_draws_of_worker_0(on):
    (first, spare), *others = on(4)["unlike_draws"]
    assert not np.array_equal(first, spare)
    assert_array_equal([values for values, _ in others], [first] * 3)


def test_a_function_warns_of_different_parameters(on):
    (warning,), others = on(2)["unlike_values"]
    assert "tutti.broadcast" in warning
    assert not others


def test_minibatches_score_as_their_joined_data_does(on):
    for joined, *in_parts in on(2)["evaluations"]:
        assert joined[0] == 24
        assert_allclose(in_parts, [joined] * 2, rtol=1e-6)


def test_collectives(on):
    for rank, found in enumerate(on(3)["collectives"]):
        assert found["broadcast"].dtype == np.uint8
        assert found["broadcast"].tolist() == [[1, 0], [0, 1]]
        reduced = {op: values.tolist() for op, values in found["reduced"].items()}
        assert reduced == {"mean": [2, -1], "sum": [6, -3], "max": [3, 0]}
        assert found["gather"].tolist() == [[1, 1], [2, 2], [2, 2]]
        assert found["scatter"][:, 0].tolist() == [[0, 2], [4, 6], [8, 10, 12]][rank]
        assert [x[:, 0].tolist() for x in found["parameters"]] == [[1], [5, 6, 7], [5]]
        table, loads = found["shared"]
        assert_array_equal(table, np.arange(12).reshape(3, 4))
        assert loads == ([0] if rank == 0 else [])


@pytest.mark.parametrize("source", ["reader", "arrays", "generator"])
def test_fit_does_not_depend_on_the_workers(on, source):
    for results in on(3)["fits"]:
        assert_allclose(results[source], on(1)["fits"][0][source], atol=1e-5)


def test_wrongly_shared_data_is_noticed(on):
    refusals, warnings = zip(*on(3)["mistakes"], strict=True)
    assert all("different" in refusal and "local" in refusal for refusal in refusals)
    assert [len(found) for found in warnings] == [1, 0, 0]
    assert "same" in warnings[0][0]


def test_trainers_that_all_workers_have_dropped_are_freed(on):
    assert on(3)["dropped_trainers"] == [3, 3, 3]


@pytest.mark.parametrize("model", ["dense", "lstm"])
class TestSeveralLearners:
    def test_splitting_changes_nothing(self, on, model):
        alone, _ = on(1)["properties"][0][model]["split"]
        assert [samples for _, _, samples in alone] == [10, 500, 500]
        for results in on(2)["properties"]:
            assert_allclose(results[model]["split"][0], alone, atol=1e-6)

    def test_workers_agree_under_mixed_methods(self, on, model):
        (first, log), (second, no_log) = (found[model]["mixed"] for found in on(2)["properties"])
        assert first == second
        assert first[2][0] < first[1][0]
        assert no_log is None
        for number, (line, (loss, metric, n)) in enumerate(zip(log, first, strict=True), 1):
            figures = f"loss = {loss:.6f} * {n}, metric = {100 * metric:.2f}% * {n} "
            assert line.startswith(f"Finished Epoch[{number}]: {figures}")

    def test_a_checkpoint_is_transparent(self, on, model):
        for results in on(2)["properties"]:
            assert results[model]["restored"][0] == results[model]["mixed"][0]


def test_examples(on):
    printed, silent = on(2)["examples"]
    assert set(silent.values()) == {""}
    numbers = {
        name: [float(x) for x in re.findall(r"\d+\.\d+", text)] for name, text in printed.items()
    }
    assert set(printed) == {"rmsprop", "seq2seq", "two_methods", "vae"}
    assert printed["seq2seq"].count("Minibatch[") == 4
    assert printed["seq2seq"].endswith("0 1 4 2 reversed is 2 4 1 0\n")
    assert numbers["vae"][1] < numbers["vae"][0] / 10
    assert "codes (5, 4) copies (5, 2, 3, 4, 4, 1)" in printed["vae"]
    assert numbers["two_methods"][0] < 0.15
    assert max(numbers["rmsprop"]) < 0.1
    assert numbers["rmsprop"][0] != numbers["rmsprop"][1]
