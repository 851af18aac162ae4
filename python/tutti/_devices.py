"""A model's options, on the device that the caller names."""

from __future__ import annotations

from typing import Any

from ._c import check, ffi, lib
from ._options import Options
from .job import Job

# "cpu", "gpu", "auto", or a GPU's number.
Device = str | int


def _choose(job: Any, precision: str, device: Device) -> dict[str, Any]:
    fields = {"name": str(device), "precision": precision}
    options, chosen = Options("tutti_device_options", fields), ffi.new("tutti_device *")
    check(lib.tutti_device_choose(job, options.pointer, chosen))
    return {"is_gpu": chosen.is_gpu, "number": chosen.number}


def _options(precision: str, threads: int, device: dict[str, Any] | None) -> Options:
    fields = {"precision": precision, "threads": threads, "device": device}
    return Options("tutti_model_options", fields)


def lone_model_options(precision: str, device: Device, threads: int) -> Options:
    """For this worker alone."""
    chosen = None if device == "cpu" else _choose(ffi.NULL, precision, device)
    return _options(precision, threads, chosen)


def shared_model_options(job: Job, precision: str, device: Device) -> Options:
    """Collective, unless it is for the CPU."""
    if device == "cpu":
        return _options(precision, job.threads, None)
    with job.turn() as handle:
        return _options(precision, job.threads, _choose(handle, precision, device))
