from grpc import StatusCode


class Error(Exception):
    """A request failed. Unless this is an UnknownOutcome, it wrote nothing."""

    def __init__(self, message: str, code: StatusCode = StatusCode.UNKNOWN) -> None:
        super().__init__(message)
        self.code = code


class UnknownOutcome(Error):
    """A write may or may not have taken effect. Read before you make it again."""


class Aborted(Error):
    """The transaction conflicted or was lost, and can be run again from its start."""


class Unavailable(Error):
    """No coordinator could serve the request."""


class DeadlineExceeded(Error):
    """The request's time ran out."""


class InvalidArgument(Error):
    """The request is malformed, or breaks the schema."""


class Unauthenticated(Error):
    """The credentials are missing, wrong or expired."""


class PermissionDenied(Error):
    """The user lacks a right."""


class NotFound(Error):
    """There is no such graph or object."""


class OutOfRange(Error):
    """The position of a stream is no longer kept."""


class ResourceExhausted(Error):
    """The server's memory budget or its log is full."""


_CLASSES = {
    StatusCode.ABORTED: Aborted,
    StatusCode.DEADLINE_EXCEEDED: DeadlineExceeded,
    StatusCode.INVALID_ARGUMENT: InvalidArgument,
    StatusCode.NOT_FOUND: NotFound,
    StatusCode.OUT_OF_RANGE: OutOfRange,
    StatusCode.PERMISSION_DENIED: PermissionDenied,
    StatusCode.RESOURCE_EXHAUSTED: ResourceExhausted,
    StatusCode.UNAUTHENTICATED: Unauthenticated,
    StatusCode.UNAVAILABLE: Unavailable,
}


def error_of(code: StatusCode, message: str) -> Error:
    """The error of a request that is known to have written nothing."""
    return _CLASSES.get(code, Error)(message, code)
