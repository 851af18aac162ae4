"""Calls that could do less than they seem to, without a word."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import networks
import tutti
from networks import Classifier, rows
from tutti import layers, learners


@pytest.fixture
def ctf(tmp_path):
    return networks.write_ctf(tmp_path / "a.ctf", 4)


def test_fit_after_steps_trains_all_its_epochs(ctf):
    trainer = Classifier().trainer()
    trainer.step(rows(4))
    epochs = trainer.fit(networks.ctf_reader(ctf, cache="none"), 2)
    assert [epoch.samples for epoch in epochs] == [20, 20]


def test_fit_refuses_a_generator_that_is_used_up():
    minibatches = iter([rows(4)])
    with pytest.raises(tutti.UsageError, match="no samples in epoch 2"):
        Classifier().trainer().fit(lambda: minibatches, 2)


def test_fit_checks_its_validation_and_path_before_it_trains(ctf):
    trainer = Classifier().trainer()
    with pytest.raises(tutti.UsageError, match="takes the shape"):
        trainer.fit(rows(4), validation=rows(4) | {"features": np.zeros((4, 6))})
    with pytest.raises(tutti.UsageError, match="cannot write"):
        trainer.fit(rows(4), path=ctf / "model")
    assert trainer.steps == 0


def test_no_samples_have_no_loss():
    assert math.isnan(Classifier().trainer().evaluate(rows(0)).loss)


def test_dropout_needs_both_a_node_and_a_rate():
    with pytest.warns(tutti.TrainingWarning, match="no node"):
        Classifier().trainer(dropout=0.5)
    with pytest.warns(tutti.TrainingWarning, match="no rate"):
        Classifier(tutti.dropout).trainer()


def test_an_activation_is_not_taken_for_the_op_of_its_name():
    def relu(node):
        return tutti.minimum(tutti.relu(node), 0.1)

    net, data = Classifier(), rows(9)
    z = layers.Dense(4, relu)(net.x)
    wanted = (data["features"] @ z.parameters[0].value.T).clip(0, 0.1)
    assert_allclose(z.eval(data), wanted, atol=1e-6)


def test_an_option_that_would_be_overridden_is_refused(ctf):
    net = Classifier()
    with pytest.raises(tutti.UsageError, match="use lr"):
        learners.sgd(net.parameters, lr=0.1, rate=7)
    with pytest.raises(tutti.UsageError, match="use path"):
        net.trainer().fit(networks.ctf_reader(ctf, cache="none"), model_path="model")


def test_batch_does_not_hide_inputs_of_different_lengths():
    net, data = Classifier(), rows(8)
    function = tutti.function([net.x, net.y], net.loss, None)
    with pytest.raises(tutti.UsageError, match="'features' has 8 and 'labels' has 6"):
        function(data["features"], data["labels"][:6], batch=4)


def test_a_reader_samples_by_class(ctf):
    sampling = {"kind": "weighted", "weights": [0, 0, 1]}
    reader = networks.ctf_reader(ctf, cache="none", frame_mode=True, sampling=sampling)
    assert set(next(reader.minibatches(20))["labels"].tolist()) == {2}
    assert (
        networks.ctf_reader(ctf, cache="none", frame_mode=True, sampling="balanced").samples == 20
    )
