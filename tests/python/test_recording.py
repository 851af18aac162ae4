"""A script keeps the record that the command keeps."""

import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import harness
import tutti
from launching import launch
from networks import Classifier, rows
from tutti import learners

# Sleep counts as compute, and is so long that a busy machine changes no verdict.
LATE_WORKERS = """
import time
import tutti
from networks import Classifier, rows

for name, is_late in {"one": lambda step: 1, "in_turn": lambda step: step % 2}.items():
    with tutti.Record(f"{name}/model") as record:
        trainer = Classifier().trainer(progress=record)
        for step in range(26):
            trainer.step(rows(8, step))
            time.sleep(0.1 * (tutti.rank() == is_late(step)))
"""

FAILURE = """
import tutti
from networks import Classifier, rows

trainer = Classifier().trainer(progress=tutti.Record("model"))
trainer.step(rows(8))
raise ValueError("no lexicon")
"""


def test_steps_are_recorded_and_a_restore_takes_them_back(tmp_path):
    network, model = Classifier(), tmp_path / "model"
    learner = learners.sgd(network.parameters, lr_per_sample=0.008, warmup_steps=4)
    with tutti.Record(model, tensorboard=tmp_path / "board", tensorboard_every=2) as record:
        trainer = network.trainer(learner, progress=record)
        losses = [trainer.step(rows(8, seed)).loss for seed in range(4)]
        trainer.end_epoch()
        trainer.save_checkpoint(tmp_path / "saved")
        for seed in range(5):
            trainer.step(rows(8, 10 + seed))
        trainer.restore(tmp_path / "saved")
        losses += [trainer.step(rows(8, 20 + seed)).loss for seed in range(2)]
    trainer.step(rows(8))
    points = harness.read_record(model, "progress")
    assert [point["loss"] for point in points] == pytest.approx(losses)
    rates = [0.002, 0.004, 0.006, 0.008, 0.008, 0.008]
    assert [point["learning_rate"] for point in points] == pytest.approx(rates)
    assert harness.read_record(model)[-1]["event"] == "done"
    scalars = EventAccumulator(str(tmp_path / "board")).Reload().Scalars("progress/loss")
    assert [scalar.step for scalar in scalars] == [2, 4, 6]
    assert scalars[-1].value == pytest.approx(sum(losses[-2:]) / 2)


def test_fit_is_recorded_with_its_validation_and_resumes(tmp_path):
    model = tmp_path / "model"
    for epochs in (2, 3):
        with tutti.Record(model) as record:
            trainer = Classifier().trainer(progress=record, minibatch_size=16)
            trainer.fit(rows(64), epochs=epochs, validation=rows(16, 1), path=model)
    assert [line["epoch"] for line in harness.read_record(model, "validation")] == [1, 2, 3]
    assert [line["step"] for line in harness.read_record(model, "progress")] == list(range(1, 13))
    page = harness.tutti("report", model, "-o", "-").stdout
    assert "Validation loss" in page and 'class="network"' in page


def test_a_record_says_what_it_cannot_do(tmp_path):
    with pytest.raises(tutti.UsageError, match="needs the model's path"):
        tutti.Record()
    (tmp_path / "file").touch()
    record = tutti.Record(tmp_path / "file" / "model")
    Classifier().trainer(progress=record).step(rows(8))
    with pytest.raises(tutti.UsageError, match="a file of that name is in the way"):
        record.close()


def test_what_limits_a_run_is_named_before_any_epoch_ends(tmp_path):
    (tmp_path / "late.py").write_text(LATE_WORKERS)
    launch(2, "late.py", cwd=tmp_path)
    with tutti.Record(tmp_path / "alone" / "model") as record:
        trainer = Classifier().trainer(progress=record)
        for step in range(26):
            trainer.step(rows(8, step))
            time.sleep(0.02)
    for name, verdict in (
        ("one", "One slow worker limits this run.</b> Worker 1 computes"),
        ("in_turn", "The exchange limits this run."),
        ("alone", "Compute limits this run."),
    ):
        page = harness.tutti("report", tmp_path / name, "-o", "-").stdout
        assert verdict in page and ">finished<" in page


def test_an_exception_is_the_records_last_line(tmp_path):
    (tmp_path / "fails.py").write_text(FAILURE)
    launch(None, "fails.py", cwd=tmp_path, status=1)
    last = harness.read_record(tmp_path / "model")[-1]
    assert (last["event"], last["message"]) == ("failed", "no lexicon")
