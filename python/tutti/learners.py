"""Learners turn gradients into a change of parameters. docs/learners.md has the formulas.

Each takes exactly one rate:

    lr                 applies to the mean gradient, as in PyTorch and most papers
    lr_per_sample      applies to the summed gradient
    lr_per_minibatch   is `lr_per_sample` times the trainer's `minibatch_size`

Where the rule has a momentum, it is one of `momentum` (per step), `momentum_per_minibatch`,
`momentum_per_sample` and `momentum_time_constant`. That of the squared gradient is `variance`, with
the same endings. Each may be a list, with a value for each epoch.

Further options are the fields of `tutti_learner_options`, such as `l2`, `warmup_steps`,
`cosine_epochs`, `clip_per_sample` and `clipping="global_norm"`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ._options import Options, Schedule, one_of, refuse_fields
from .errors import UsageError
from .graph import Parameter
from .sync import Method, gradients

_RATE_UNITS = {
    "lr": "mean_gradient",
    "lr_per_sample": "per_sample",
    "lr_per_minibatch": "per_minibatch",
}
_MOMENTUM_UNITS = {
    "": "per_step",
    "_per_minibatch": "per_minibatch",
    "_per_sample": "per_sample",
    "_time_constant": "time_constant",
}
_SPELT_OTHERWISE = {
    "rate": "lr, lr_per_sample or lr_per_minibatch",
    "rate_unit": "lr, lr_per_sample or lr_per_minibatch",
    "momentum_unit": "a name such as momentum_per_sample",
    "variance_unit": "a name such as variance_per_sample",
    "betas": "momentum and variance",
}


def _take_with_unit(options: dict[str, Any], field: str, units: dict[str, str]) -> dict[str, Any]:
    key, value = one_of(**{key: options.pop(key, None) for key in units})
    return {field: value, f"{field}_unit": units[key]} if key else {}


class Learner:
    """A rule for some parameters, and how the workers agree on them. Its state is the trainer's."""

    def __init__(
        self, rule: str, parameters: Iterable[Parameter], sync: Method | None, **options: Any
    ) -> None:
        self.parameters = _check_parameters(parameters)
        if not isinstance(sync, (Method, type(None))):
            raise UsageError(f"`sync` takes a method such as sync.gradients(), not {sync!r}")
        refuse_fields(options, **_SPELT_OTHERWISE)
        rate = _take_with_unit(options, "rate", _RATE_UNITS)
        if not rate:
            raise UsageError("a learner needs a rate: lr, lr_per_sample or lr_per_minibatch")
        for field in ("momentum", "variance"):
            units = {field + ending: unit for ending, unit in _MOMENTUM_UNITS.items()}
            options |= _take_with_unit(options, field, units)
        self._options = options | rate | {"rule": rule, "sync": (sync or gradients()).options}
        Options("tutti_learner_options", self._options)

    def set_as_metric_aggregator(self) -> None:
        """Does nothing, and is there for CNTK's scripts. The trainer itself adds up the figures."""


def _check_parameters(parameters: Iterable[Parameter]) -> tuple[Parameter, ...]:
    found = tuple(parameters) if isinstance(parameters, Iterable) else (parameters,)
    for parameter in found:
        if not isinstance(parameter, Parameter):
            raise UsageError(f"{parameter!r} is no parameter; pass a node's `parameters`")
    if not found:
        raise UsageError("a learner needs at least one parameter")
    return found


def sgd(
    parameters: Iterable[Parameter],
    *,
    lr: Schedule | None = None,
    lr_per_sample: Schedule | None = None,
    momentum: Schedule | None = None,
    unit_gain: bool = True,
    nesterov: bool = False,
    sync: Method | None = None,
    **options: Any,
) -> Learner:
    """SGD, with or without momentum. PyTorch's has `unit_gain=False`."""
    refuse_fields(options, no_unit_gain="unit_gain")
    options |= {"momentum": momentum, "no_unit_gain": not unit_gain, "nesterov": nesterov}
    return Learner("sgd", parameters, sync, lr=lr, lr_per_sample=lr_per_sample, **options)


def adam(
    parameters: Iterable[Parameter],
    *,
    lr: Schedule | None = None,
    sync: Method | None = None,
    **options: Any,
) -> Learner:
    """PyTorch's Adam. Its betas are `momentum` (0.9) and `variance` (0.999)."""
    return Learner("adam", parameters, sync, lr=lr, **options)


def adamw(
    parameters: Iterable[Parameter],
    *,
    lr: Schedule | None = None,
    weight_decay: float = 0.01,
    sync: Method | None = None,
    **options: Any,
) -> Learner:
    """PyTorch's AdamW."""
    rule = "adamw" if weight_decay else "adam"  # to the library, 0 means the default
    return Learner(rule, parameters, sync, lr=lr, weight_decay=weight_decay, **options)


def adadelta(
    parameters: Iterable[Parameter],
    *,
    lr: Schedule | None = None,
    sync: Method | None = None,
    **options: Any,
) -> Learner:
    """PyTorch's Adadelta. Its rho is `variance` (0.9)."""
    return Learner("adadelta", parameters, sync, lr=lr, **options)


def adagrad(
    parameters: Iterable[Parameter], *, sync: Method | None = None, **options: Any
) -> Learner:
    """CNTK's AdaGrad. PyTorch's has `no_average_multiplier=True`."""
    return Learner("adagrad", parameters, sync, **options)


def rmsprop(
    parameters: Iterable[Parameter], *, sync: Method | None = None, **options: Any
) -> Learner:
    """CNTK's RMSProp. Its factors are in `rmsprop={"increase", "decrease", "least", "most"}`."""
    return Learner("rmsprop", parameters, sync, **options)


def fsadagrad(
    parameters: Iterable[Parameter], *, sync: Method | None = None, **options: Any
) -> Learner:
    """CNTK's FSAdaGrad."""
    return Learner("fsadagrad", parameters, sync, **options)
