"""How the workers agree on a learner's parameters. docs/methods.md helps to choose.

Under all methods but `gradients`, each worker trains a model of its own for a *block*. Its length
is `block_size` (samples over all workers), `block_size_per_worker` or `block_steps`. By default it
suits the method.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._options import Options, Schedule, one_of


@dataclass(frozen=True)
class Method:
    """What the functions of this module return, for a learner's `sync`."""

    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        Options("tutti_sync_options", self.options)


def gradients(*, bits: Schedule | None = None, buffered: bool = False, **options: Any) -> Method:
    """Adds up the gradients at every step, which trains the model of one worker.

    `bits` of 1, 2, 4, 8 or 16 compress them, and so does `compression="threshold"` or
    `"power_sgd"`. `buffered` applies them one step late, to hide their journey. Further options are
    the fields of `tutti_gradient_options`.
    """
    return Method({"gradients": {"bits": bits, "buffered": buffered, **options}})


def _in_blocks(method: str, part: str, block_size: Schedule | None, own: dict[str, Any]) -> Method:
    units = {
        "block_size": "samples",
        "block_size_per_worker": "samples_per_worker",
        "block_steps": "steps",
    }
    key, size = one_of(
        block_size=block_size,
        block_size_per_worker=own.pop("block_size_per_worker", None),
        block_steps=own.pop("block_steps", None),
    )
    unit = key and units[key]
    return Method({"method": method, "block_size": size, "block_unit": unit, part: own})


def model_averaging(block_size: Schedule | None = None, **options: Any) -> Method:
    """Averages the models, weighted by each worker's samples unless `equal_weights` is set."""
    return _in_blocks("model_averaging", "averaging", block_size, options)


def block_momentum(
    block_size: Schedule | None = None,
    *,
    momentum: Schedule | None = None,
    time_constant: Schedule | None = None,
    rate: float | None = None,
    form: Literal["cntk_nesterov", "classical", "two_models"] = "cntk_nesterov",
    **options: Any,
) -> Method:
    """Filters the sum of the workers' changes through a momentum (BMUF).

    That is `momentum` per block, 1 - 1/workers by default, or has a `time_constant` in samples.
    Each block clears the learner's state, unless `keep_learner_state` is set.
    """
    key, value = one_of(momentum=momentum, time_constant=time_constant)
    own = {"momentum": value, "as_time_constant": key == "time_constant", "rate": rate}
    return _in_blocks(
        "block_momentum", "block_momentum", block_size, own | options | {"form": form}
    )


def elastic(
    block_size: Schedule | None = None, *, rate: float | None = None, **options: Any
) -> Method:
    """Ties each model to a centre, which is the result. `rate` is 0.9/workers by default."""
    return _in_blocks("elastic", "elastic", block_size, {"rate": rate, **options})


def async_elastic(
    block_size: Schedule | None = None, *, rate: float | None = None, **options: Any
) -> Method:
    """As `elastic`, but no worker waits for another."""
    return _in_blocks("async_elastic", "elastic", block_size, {"rate": rate, **options})


def asgd(block_size: Schedule | None = None, **options: Any) -> Method:
    """Each worker adds its change to a central model whenever it is ready.

    The options are the fields of `tutti_asgd_options`.
    """
    return _in_blocks("asgd", "asgd", block_size, options)
