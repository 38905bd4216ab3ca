"""Loads exported files from an object store into a table, exactly once.

    report = partingest.Pipeline("pipeline.json").run()

Start with `Pipeline`. The classes that its calls return are in `partingest.results`.
"""

from partingest import _native, results
from partingest._change import Change
from partingest._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
    UnimplementedError,
)
from partingest._pipeline import Pipeline, suggest

__version__: str = _native.VERSION
__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "CancelledError",
    "Change",
    "DataLossError",
    "Error",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "NotFoundError",
    "Pipeline",
    "ResourceExhaustedError",
    "UnavailableError",
    "UnimplementedError",
    "results",
    "suggest",
]
