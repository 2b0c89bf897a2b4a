"""Clients that trickle, stall or only take up room do not keep it from others."""

import resource
import socket
import time
from contextlib import ExitStack, suppress
from threading import Event
from urllib.parse import quote

import grpc
import pytest

from tests.integration.harness import SingleProcess, run_hopgraph, wait_until
from tests.integration.harness.secured import ROOT_PASSWORD, basic
from tests.integration.harness.wire import API, field

DIGITS = "".join(f"VALUES ?v{n} {{ {' '.join(map(str, range(100)))} }} " for n in range(6))
ENDLESS_REPLY = f"SELECT * {{ {DIGITS} }}"
UPLOAD = "POST /store HTTP/1.1\r\nContent-Type: text/turtle\r\nContent-Length: {}"
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
MANY = 1100


class Caller:
    """Opens connections to a deployment, which is `site`'s if that is given."""

    def __init__(self, stack, deployment, site=None):
        self.stack, self.deployment, self.site = stack, deployment, site
        self.credentials = basic("groot", ROOT_PASSWORD) if site else {}
        self.metadata = [(name.lower(), value) for name, value in self.credentials.items()]
        self.channel = stack.enter_context(
            grpc.secure_channel(deployment.grpc, site.public.grpc_credentials())
            if site
            else grpc.insecure_channel(deployment.grpc)
        )

    def connect(self, address, start=b""):
        host, port = address.split(":")
        connection = socket.create_connection((host, int(port)), 60)
        if self.site:
            connection = self.site.public.trust().wrap_socket(connection, server_hostname=host)
        self.stack.enter_context(connection).sendall(start)
        return connection

    def http(self, head):
        fields = "".join(f"{name}: {value}\r\n" for name, value in self.credentials.items())
        return self.connect(self.deployment.http, f"{head}\r\n{fields}\r\n".encode())

    def begin_load(self):
        """The call, and the event on which it commits."""
        commit = Event()
        self.stack.callback(commit.set)

        def steps():
            yield field(1, b"")
            commit.wait(120)
            yield field(3, b"")

        load = self.channel.stream_unary(f"{API}/Load")
        return load.future(steps(), metadata=self.metadata), commit

    def stall(self):
        """Returns an upload and a reply that go no further, over HTTP and over gRPC."""
        query = self.channel.unary_stream(f"{API}/Sparql")
        reply = query(field(1, ENDLESS_REPLY.encode()), metadata=self.metadata)
        next(reply)
        download = self.http(f"GET /sparql?query={quote(ENDLESS_REPLY)} HTTP/1.1")
        assert download.recv(12) == b"HTTP/1.1 200"
        return self.http(UPLOAD.format(10_000)), download, self.begin_load()[0], reply

    def requests(self, *options):
        server = self.site.root.options() if self.site else ["--server", self.deployment.grpc]
        return run_hopgraph("requests", *server, *options).stdout.splitlines()


@pytest.fixture
def stack():
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as opened:
        yield opened


@pytest.fixture(params=["plain", "tls"])
def caller_of(request, launch, secure, stack):
    def start(*options):
        if request.param == "plain":
            return Caller(stack, launch(SingleProcess, options))
        site = secure(SingleProcess, *options)
        return Caller(stack, site.deployment, site)

    return start


def test_slow_clients_are_cut_off_and_a_steady_one_is_not(caller_of):
    caller = caller_of("--client-timeout", "2")
    trickling, _, load, _unread_reply = caller.stall()
    pieces, piece = 50, b" " * 4096
    steady = caller.http(UPLOAD.format(pieces * len(piece)))
    for _ in range(pieces):
        steady.sendall(piece)
        with suppress(OSError):
            trickling.sendall(b" ")
        time.sleep(0.05)
    assert steady.recv(12) == b"HTTP/1.1 204"

    def all_have_ended():
        with suppress(OSError):
            trickling.sendall(b" ")
        return not caller.requests()

    wait_until(all_have_ended, "the slow requests to end", 30)
    assert trickling.recv(12) == b"HTTP/1.1 408"
    assert load.code() == grpc.StatusCode.CANCELLED
    assert caller.deployment.server.log_tail().count("see --client-timeout") == 2


def test_a_request_that_waits_for_its_client_can_be_killed(caller_of):
    caller = caller_of("--client-timeout", "600")
    upload, *_others = caller.stall()
    wait_until(lambda: len(caller.requests()) == 4, "the requests to start")
    for line in caller.requests():
        caller.requests("--kill", line.split()[0])
    wait_until(lambda: not caller.requests(), "the requests to end")
    assert b"cancelled" in upload.recv(4096)


def test_idle_grpc_connections_give_way_to_new_ones_and_busy_ones_do_not(launch, stack):
    caller = Caller(stack, launch(SingleProcess))
    load, commit = caller.begin_load()
    wait_until(caller.requests, "the load to start")
    idle = [caller.connect(caller.deployment.grpc, HTTP2_GREETING) for _ in range(MANY)]
    assert "Load" in caller.requests()[0]

    def is_open(connection):
        connection.setblocking(False)
        try:
            while connection.recv(4096):
                pass
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    assert 1000 < sum(map(is_open, idle)) < 1024
    commit.set()
    assert load.code() == grpc.StatusCode.OK


def test_unfinished_logins_give_way_to_users(launch, stack):
    caller = Caller(stack, launch(SingleProcess))
    for _ in range(MANY):
        caller.http("POST /login HTTP/1.1\r\nContent-Length: 100")
    wait_until(lambda: len(caller.requests()) > 1000, "the logins to start")
    assert caller.http("GET /sparql?query=ASK%7B%7D HTTP/1.1").recv(12) == b"HTTP/1.1 200"


def test_a_stranger_cannot_send_what_grows(secure, stack):
    site = secure(SingleProcess)
    login = Caller(stack, site.deployment, site).channel.unary_unary("/api.Dgraph/Login")
    with pytest.raises(grpc.RpcError, match="'gzip' is disabled"):
        login(bytes(1 << 20), compression=grpc.Compression.Gzip, timeout=60)
