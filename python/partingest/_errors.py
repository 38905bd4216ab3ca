"""An exception for each code of include/partingest/errors.h."""


class Error(Exception):
    """Any error of the library. `code` is the one in the command's JSON.

    A code with no class of its own, such as "PERMISSION_DENIED", is raised as this class.
    """

    code = "UNKNOWN"


class UnavailableError(Error):
    """A transient fault. Repeat the call."""

    code = "UNAVAILABLE"


class ResourceExhaustedError(Error):
    """Throttled, or out of disk space or descriptors. Slow down, then repeat the call."""

    code = "RESOURCE_EXHAUSTED"


class AbortedError(Error):
    """Another worker got there first. Look again."""

    code = "ABORTED"


class NotFoundError(Error):
    """There is no such object, bucket, folder or table."""

    code = "NOT_FOUND"


class AlreadyExistsError(Error):
    """The key, or another worker's lease, exists."""

    code = "ALREADY_EXISTS"


class DataLossError(Error):
    """Stored content is bad, and reading it again will not help."""

    code = "DATA_LOSS"


class InvalidArgumentError(Error):
    """A setting or an argument is wrong. The message names it."""

    code = "INVALID_ARGUMENT"


class FailedPreconditionError(Error):
    """The call contradicts the ledger or the table. The message names the way out."""

    code = "FAILED_PRECONDITION"


class UnimplementedError(Error):
    """This sink, store or build cannot do that."""

    code = "UNIMPLEMENTED"


class CancelledError(Error):
    """`stop` was set during a call that has no partial result."""

    code = "CANCELLED"


_CLASSES = {kind.code: kind for kind in Error.__subclasses__()}
for _kind in (Error, *_CLASSES.values()):
    _kind.__module__ = "partingest"  # So that a traceback shows the name to catch.


def from_status(code: str, message: str) -> Error:
    error = _CLASSES.get(code, Error)(message)
    error.code = code
    return error
