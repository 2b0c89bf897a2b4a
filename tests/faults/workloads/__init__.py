"""What the clients do while faults strike, each with the checker of its history."""

from .append import Append
from .bank import Bank
from .base import Workload
from .changes import Changes
from .delete import Delete
from .grow_set import GrowSet
from .load import Load
from .long_fork import LongFork
from .objects import Objects
from .register import Register
from .upsert import Upsert

WORKLOADS: dict[str, type[Workload]] = {
    each.name: each
    for each in (Bank, GrowSet, Append, Upsert, Delete, LongFork, Register, Load, Objects, Changes)
}

__all__ = ["WORKLOADS", "Workload"]
