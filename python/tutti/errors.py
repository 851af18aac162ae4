"""The exceptions. Each is a `tutti.Error`, and also the nearest of Python's own."""


class Error(Exception):
    """Any failure that tutti reports."""


class UsageError(Error, ValueError):
    """A bad argument or setting."""


class UnsupportedError(Error, NotImplementedError):
    """A feature that tutti, or this build of it, does not have."""


class DataError(Error, ValueError):
    """An input is missing, damaged or inconsistent."""


class ResourceError(Error, OSError):
    """The system refused: a failed write, no thread."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class WorkersError(Error, RuntimeError):
    """A worker is lost, or the workers disagree."""


class DivergedError(Error, FloatingPointError):
    """The loss is no longer finite."""


class Stopped(Error):
    """No failure: the call gave way to `request_stop` or to a signal, and the job can go on.

    If nothing catches it, the process exits with status 75, as the command does.
    """


class TrainingWarning(UserWarning):
    """Something that the library goes on with, but that is probably a mistake."""
