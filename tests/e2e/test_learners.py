"""Every rule, rate convention, schedule and kind of clipping, from a config. PyTorch's optimisers
judge those that it has, and the formulas in double precision judge the rest."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import optim
from torch.nn.utils import clip_grad_norm_, clip_grad_value_

from harness import run
from test_actions import CRITERIA, logits, samples, weights

M = 512  # leaves each epoch a short last minibatch
EPOCHS = 2
RULES = {
    "None": "learningRatesPerMB=0.8",
    "AdaGrad": "learningRatesPerMB=0.8",
    "RmsProp": "learningRatesPerMB=0.8",
    "FSAdaGrad": "learningRatesPerMB=0.1",
    "Adam": "learningRatesPerMB=0.01",
    "AdamW": "learningRatesPerMB=0.01",
    "AdaDelta": "learningRatesPerMB=1",
}


@dataclass
class Moment:
    step: int
    epochs: float
    n: int


def train(corpus, keys, *arguments, epochs=EPOCHS, **options):
    sgd = f"minibatchSize={M}; maxEpochs={epochs}; momentumPerMB=default; {keys}"
    override = f"train=[SGD=[{sgd}]; reader=[randomize=none]]"
    return run(corpus.config, "command=train", override, *arguments, **options)


def minibatches(corpus):
    total, step = corpus.n_frames("train"), 0
    assert total % M > 0
    for epoch in range(EPOCHS):
        for first in range(0, total, M):
            n = min(M, total - first)
            yield slice(first, first + n), Moment(step, epoch + first / total, n)
            step += 1


def check(corpus, keys, judge, precision="double"):
    """`judge` takes the parameters, and gives a function that applies their summed gradients."""
    result = train(corpus, keys, f"precision={precision}")
    assert "no effect" not in result.stderr
    parameters = {k: w.requires_grad_() for k, w in weights(f"{corpus.model}.0").items()}
    update, labels = judge(list(parameters.values())), samples(corpus, "train")[1]
    for rows, moment in minibatches(corpus):
        z = logits(corpus, "train", parameters)[rows]
        CRITERIA["CrossEntropyWithSoftmax"](z, labels[rows]).backward()
        with torch.no_grad():
            update(moment)
        for w in parameters.values():
            w.grad = None
    tolerance = {"double": 1e-9, "float": 2e-5}[precision]
    for name, found in weights(corpus.model).items():
        np.testing.assert_allclose(found, parameters[name].detach(), 0, tolerance, err_msg=name)
    return result


def pytorch(optimizer, mean=True, before=None, **options):
    """An option that is a function is set anew for each moment."""
    varying = {key: value for key, value in options.items() if callable(value)}

    def judge(parameters):
        built = optimizer(parameters, **{**options, **dict.fromkeys(varying, 0.5)})

        def update(moment):
            built.param_groups[0].update({key: value(moment) for key, value in varying.items()})
            for w in parameters:
                w.grad /= moment.n if mean else 1
            if before:
                before(parameters, moment, built)
            built.step()

        return update

    return judge


def by_formula(rule, **options):
    """`rule` gives the step of one tensor, and keeps its state in a dict."""

    def judge(parameters):
        states = [{} for _ in parameters]

        def update(moment):
            for w, state in zip(parameters, states, strict=True):
                w -= rule(w.grad, state, moment.n, **options)

        return update

    return judge


def adagrad(g, state, n, rate, epsilon=1e-16):
    state["s"] = state.get("s", 0) + g * g
    a = (state["s"] + epsilon).rsqrt()
    return rate * a * g / a.mean()


def rmsprop(g, state, n, rate, gamma=0.99, inc=1.2, dec=0.75, least=0.1, most=10):
    s = gamma * state.get("s", g * g) + (1 - gamma) * g * g
    z = state.get("z", torch.full_like(g, 0.02))
    z = torch.where(g * state.get("g", 0) > 0, (z * inc).clamp(max=most), (z * dec).clamp(least))
    state.update(s=s, z=z, g=g)
    a = z / (s + 1e-6).sqrt()
    return rate * a * g / a.mean()


def fsadagrad(g, state, n, rate, momentum, constant=720000, target=1, unit_gain=True):
    mu, beta = float(np.float32(momentum)) ** (n / M), math.exp(-n / constant)
    c = beta * state.get("c", 0) + (1 - beta) * n
    s = beta * state.get("s", 0) + (1 - beta) * g * g
    h = g * (target * (c / s).sqrt()).clamp(max=10)
    state.update(c=c, s=s, v=mu * state.get("v", 0) + (1 - mu if unit_gain else 1) * h)
    return rate * state["v"]


def adam_in_samples(g, state, n, rate, momentum, constant):
    """Each moment is the mean of all gradients so far, weighted by what is left of each."""
    state.setdefault("seen", []).append((g / n, n))

    def mean(power, per_sample):
        total, mass, left = 0, 0, 1
        for gradient, count in reversed(state["seen"]):
            weight = left * (1 - per_sample**count)
            total, mass, left = total + weight * gradient**power, mass + weight, left - weight
        return total / mass

    return rate * mean(1, momentum ** (1 / M)) / (mean(2, math.exp(-1 / constant)).sqrt() + 1e-8)


def start_from_the_first_square(parameters, moment, optimizer):
    for w in parameters if moment.step == 0 else []:
        optimizer.state[w] = {"step": torch.tensor(0.0), "square_avg": w.grad**2}


DEFAULTS = {
    "AdaGrad": by_formula(adagrad, rate=0.8 / M),
    "RmsProp": by_formula(rmsprop, rate=0.8 / M),
    "FSAdaGrad": by_formula(fsadagrad, rate=0.1 / M, momentum=0.9),
    "Adam": pytorch(optim.Adam, lr=0.01),
    "AdamW": pytorch(optim.AdamW, lr=0.01),
    "AdaDelta": pytorch(optim.Adadelta),
}


@pytest.mark.parametrize("precision", ["double", "float"])
@pytest.mark.parametrize("rule", DEFAULTS)
def test_a_rule_with_only_a_rate(corpus, rule, precision):
    check(corpus, f"gradUpdateType={rule}; {RULES[rule]}", DEFAULTS[rule], precision)


ADAM = "gradUpdateType=Adam; learningRatesPerMB=0.01"
AS_PYTORCH = "rateConvention=meanGradient; learningRatesPerMB=0.05"
SETTINGS = {
    "momentum without unit gain": (
        f"{AS_PYTORCH}; momentumPerStep=0.9; unitGain=false; L2RegWeight=0.01",
        pytorch(optim.SGD, lr=0.05, momentum=0.9, weight_decay=0.01),
    ),
    "Nesterov with unit gain": (
        f"{AS_PYTORCH}; momentumPerStep=0.8; useNAG=true",
        pytorch(optim.SGD, lr=0.05 * 0.2, momentum=0.8, nesterov=True),
    ),
    "momentum per minibatch": (
        f"{AS_PYTORCH}; momentumPerMB=0.5; unitGain=false",
        pytorch(optim.SGD, lr=0.05, momentum=lambda at: 0.5 ** (at.n / M)),
    ),
    "momentum per sample": (
        f"{AS_PYTORCH}; momentumPerSample={1 - 2**-9}; unitGain=false",
        pytorch(optim.SGD, lr=0.05, momentum=lambda at: (1 - 2**-9) ** at.n),
    ),
    "momentum as a time constant": (
        f"{AS_PYTORCH}; momentumAsTimeConstant={-1 / math.log(1 - 2**-9)}; unitGain=false",
        pytorch(optim.SGD, lr=0.05, momentum=lambda at: (1 - 2**-9) ** at.n),
    ),
    "plain AdaGrad": (
        f"{AS_PYTORCH}; useAdagrad=true; normWithAveMultiplier=false",
        pytorch(optim.Adagrad, lr=0.05, eps=0, initial_accumulator_value=1e-16),
    ),
    "AdaGrad's epsilon": (
        "gradUpdateType=adagrad; epsilon=0.5",
        by_formula(adagrad, rate=0.8 / M, epsilon=0.5),
    ),
    "plain RMSProp": (
        f"""{AS_PYTORCH}; gradUpdateType=RmsProp; normWithAveMultiplier=false; epsilon=1e-30
        rms_gamma=0.9; rms_wgt_min=1; rms_wgt_max=1""",
        pytorch(optim.RMSprop, before=start_from_the_first_square, lr=0.05, alpha=0.9, eps=0),
    ),
    "RMSProp's factor": (
        """gradUpdateType=RmsProp
        rms_wgt_inc=2; rms_wgt_dec=0.5; rms_wgt_min=0.004; rms_wgt_max=0.1""",
        by_formula(rmsprop, rate=0.8 / M, inc=2, dec=0.5, least=0.004, most=0.1),
    ),
    "FSAdaGrad's keys": (
        """gradUpdateType=FSAdaGrad; momentumPerMB=0.5; unitGain=false
        varianceTimeConstant=2000; fsAdagradTargetAvDenom=0.05""",
        by_formula(
            fsadagrad, rate=0.8 / M, momentum=0.5, constant=2000, target=0.05, unit_gain=False
        ),
    ),
    "Adam's keys": (
        f"{ADAM}; momentumPerStep=0.8; variancePerStep=0.95; epsilon=1e-3; L2RegWeight=0.1",
        pytorch(optim.Adam, lr=0.01, betas=(0.8, 0.95), eps=1e-3, weight_decay=0.1),
    ),
    "Adam without momentum": (
        f"{ADAM}; momentumPerMB=0",
        pytorch(optim.Adam, lr=0.01, betas=(0.0, 0.999)),
    ),
    "Adam with momentum in samples": (
        f"{ADAM}; momentumPerMB=0.9; varianceTimeConstant=5000",
        by_formula(adam_in_samples, rate=0.01, momentum=0.9, constant=5000),
    ),
    "AdamW's decay": (
        f"{ADAM}; gradUpdateType=AdamW; weightDecay=0.5; learningRatesPerMB=0.02:0.01",
        pytorch(optim.AdamW, lr=lambda at: 0.02 if at.epochs < 1 else 0.01, weight_decay=0.5),
    ),
    "AdamW without decay": (
        f"{ADAM}; gradUpdateType=AdamW; weightDecay=0",
        pytorch(optim.AdamW, lr=0.01, weight_decay=0),
    ),
    "AdaDelta's keys": (
        "gradUpdateType=AdaDelta; variancePerStep=0.95; epsilon=1e-4",
        pytorch(optim.Adadelta, lr=0.8, rho=0.95, eps=1e-4),
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_settings(corpus, name):
    check(corpus, *SETTINGS[name])


@pytest.mark.parametrize(
    ("rule", "optimizer"), [("None; momentumPerMB=0", optim.SGD), ("Adam", optim.Adam)]
)
@pytest.mark.parametrize(
    ("keys", "mean", "rate"),
    [
        ('learningRatesPerMB=""; learningRatesPerSample=1e-4', False, lambda at: 1e-4),
        ("rateConvention=configuredMB", False, lambda at: 0.0512 / M),
        ("rateConvention=actualMB", False, lambda at: 0.0512 / at.n),
        ("rateConvention=meanGradient", True, lambda at: 0.0512),
    ],
)
def test_rate_conventions(corpus, rule, optimizer, keys, mean, rate):
    def decay(at):
        return 0.01 * (1 if mean else at.n)

    keys = f"gradUpdateType={rule}; L2RegWeight=0.01; learningRatesPerMB=0.0512; {keys}"
    result = check(corpus, keys, pytorch(optimizer, mean, lr=rate, weight_decay=decay))
    assert result.column("epoch", "learning_rate") == pytest.approx([1e-4] * EPOCHS)


def test_warm_up_and_cosine_follow_pytorchs_schedulers(corpus):
    def scheduled(scheduler, steps, **options):
        optimizer = optim.SGD([torch.zeros(1)], lr=1)
        built = scheduler(optimizer, **options)
        for _ in range(steps):
            optimizer.step()
            built.step()
        return built.get_last_lr()[0]

    def rate(at):
        total, schedulers = corpus.n_frames("train"), optim.lr_scheduler
        rise = scheduled(schedulers.LinearLR, at.step, start_factor=1 / 7, total_iters=6)
        seen = min(round(at.epochs * total), 1.5 * total)
        fall = scheduled(schedulers.CosineAnnealingLR, int(2 * seen), T_max=3 * total, eta_min=0.1)
        return 0.01 * rise * fall

    rates = {at.step: rate(at) for _, at in minibatches(corpus)}
    keys = f"{ADAM}; gradUpdateType=AdamW; warmupSteps=7; cosineEpochs=1.5; cosineFloor=0.1"
    result = check(corpus, keys, pytorch(optim.AdamW, lr=lambda at: rates[at.step]))
    at_starts = [rates[0] / M, rates[len(rates) // EPOCHS] / M]
    assert result.column("epoch", "learning_rate") == pytest.approx(at_starts)


def clip_exactly(tensors, limit):
    """PyTorch adds 1e-6 to the norm, which is made small here by scaling."""
    for w in tensors:
        w.grad *= 2.0**30
    norm = clip_grad_norm_(tensors, limit * 2.0**30)
    for w in tensors:
        w.grad /= 2.0**30
    return norm > limit * 2.0**30


@pytest.mark.parametrize("mean", [False, True])
@pytest.mark.parametrize("form", ["values", "tensors", "global"])
def test_clipping(corpus, form, mean):
    keys, limit = {
        "values": ("clippingThresholdPerSample", 0.01),
        "tensors": ("gradientClippingWithTruncation=false; clippingThresholdPerSample", 0.1),
        "global": ("clipGlobalNorm", 0.25),
    }[form]
    clipped = set()

    def clip(parameters, at, _):
        scaled = limit * (1 if mean else at.n)
        if form == "values":
            clipped.update(bool(w.grad.abs().max() > scaled) for w in parameters)
            clip_grad_value_(parameters, scaled)
            return
        for tensors in [parameters] if form == "global" else [[w] for w in parameters]:
            clipped.add(bool(clip_exactly(tensors, scaled)))

    convention = "meanGradient" if mean else "configuredMB"
    keys = f"{keys}={limit}; momentumPerMB=0; rateConvention={convention}"
    check(corpus, keys, pytorch(optim.SGD, mean, clip, lr=0.8 if mean else 0.8 / M))
    assert clipped == {False, True}


@pytest.mark.parametrize("rule", RULES)
def test_a_resumed_run_has_the_same_bits_on_any_threads(corpus, rule):
    keys = f"""gradUpdateType={rule}; {RULES[rule]}
        warmupSteps=8; cosineEpochs=3; clipGlobalNorm=0.5"""
    wide = "train=[SimpleNetworkBuilder=[layerSizes=24:800:5]]"  # enough for a team of threads
    straight = train(corpus, keys, wide, "--threads", 1, epochs=3)
    train(corpus, keys, wide, "--threads", 2, "modelPath=$OutputDir$/other", epochs=1)
    resumed = train(corpus, keys, wide, "--threads", 2, "modelPath=$OutputDir$/other", epochs=3)
    assert resumed.column("epoch", "params_hash") == straight.column("epoch", "params_hash")[1:]


def test_a_search_finds_adam_a_rate(corpus):
    keys = "gradUpdateType=Adam; learningRatesPerMB=default; AutoAdjust=[autoAdjustLR=before]"
    first, *_, last = train(corpus, keys, epochs=4).column("epoch", "loss")
    assert last < 0.8 * first
