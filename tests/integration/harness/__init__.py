"""Starts real hopgraph processes on free loopback ports, and talks to them over HTTP."""

from .client import Client, Reply, RequestError, Row, parse_rows
from .commands import ROOT, Admin, binary, run_hopgraph
from .deployment import Cluster, Deployment, SingleProcess
from .dql import DqlClient, DqlError
from .process import Process, free_address, free_port_run, wait_until

__all__ = [
    "ROOT",
    "Admin",
    "Client",
    "Cluster",
    "Deployment",
    "DqlClient",
    "DqlError",
    "Process",
    "Reply",
    "RequestError",
    "Row",
    "SingleProcess",
    "binary",
    "free_address",
    "free_port_run",
    "parse_rows",
    "run_hopgraph",
    "wait_until",
]
