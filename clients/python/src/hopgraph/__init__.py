"""The Python client of hopgraph. `Client` blocks, and `aio.Client` is the same under asyncio."""

from hopgraph import aio, objects
from hopgraph._blocking import Client, Stream, Transaction
from hopgraph._changes import Change, Edit
from hopgraph._connection import Tls
from hopgraph._dql import Mutated
from hopgraph._errors import (
    Aborted,
    DeadlineExceeded,
    Error,
    InvalidArgument,
    NotFound,
    OutOfRange,
    PermissionDenied,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
    UnknownOutcome,
)
from hopgraph._live import Live
from hopgraph._pipeline import (
    Condition,
    Groups,
    Pipeline,
    Query,
    between,
    contains,
    exists,
    ge,
    gt,
    le,
    lt,
    ne,
    one_of,
    starts_with,
)
from hopgraph._result import Result, Row
from hopgraph._terms import Literal, Node, Value

__all__ = [
    "Aborted",
    "Change",
    "Client",
    "Condition",
    "DeadlineExceeded",
    "Edit",
    "Error",
    "Groups",
    "InvalidArgument",
    "Literal",
    "Live",
    "Mutated",
    "Node",
    "NotFound",
    "OutOfRange",
    "PermissionDenied",
    "Pipeline",
    "Query",
    "ResourceExhausted",
    "Result",
    "Row",
    "Stream",
    "Tls",
    "Transaction",
    "Unauthenticated",
    "Unavailable",
    "UnknownOutcome",
    "Value",
    "aio",
    "between",
    "contains",
    "exists",
    "ge",
    "gt",
    "le",
    "lt",
    "ne",
    "objects",
    "one_of",
    "starts_with",
]
