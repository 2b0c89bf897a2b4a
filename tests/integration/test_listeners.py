"""What a listener lets in: addresses, web origins, certificates, and only so many requests."""

import http.client
import resource
import signal
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

import grpc
import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    SingleProcess,
    free_address,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.secured import ROOT_PASSWORD, Authority, Secured, basic

ASK = "/sparql?query=ASK%7B%7D"
DIGITS = "".join(f"VALUES ?v{n} {{ {' '.join(map(str, range(100)))} }} " for n in range(6))
ENDLESS = f"ASK {{ {DIGITS} FILTER({' + '.join(f'?v{n}' for n in range(6))} < 0) }}"


def wide(address):
    """A spelling that hopgraph does not know for loopback, so that a test opens nothing."""
    return address.replace("127.0.0.1", "127.1")


def refusal(*arguments):
    result = run_hopgraph(*arguments, check=False, timeout=60)
    assert result.returncode in (1, 2)
    return result.stderr


def test_listening_wider_takes_users_and_tls(tmp_path):
    site = Secured(SingleProcess(tmp_path))
    users, tls = site.server_options[:4], site.server_options[4:]
    near, far = free_address(), wide(free_address())
    for role in (["serve", "--data", tmp_path / "new"], ["coordinator", "--etcd", free_address()]):
        for addresses in (["--http", far, "--grpc", near], ["--http", near, "--grpc", far]):
            for protection in ([], users, tls):
                assert "or else --insecure" in refusal(*role, *addresses, *protection)
    storage = ["storage", "--data", tmp_path / "new", "--etcd", near, "--listen", far]
    assert "needs --node-cert" in refusal(*storage)
    assert "requires --node-ca" in refusal(*storage, *site.nodes.options("node"))
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("protected", [True, False])
def test_a_wider_listener_serves(tmp_path, protected):
    deployment = SingleProcess(tmp_path, [] if protected else ["--insecure"])
    command = deployment.server.command
    command[command.index(deployment.http)] = wide(deployment.http)
    if protected:
        Secured(deployment)
    with deployment:
        assert deployment.client.request("GET", ASK, headers={"Host": "db.example"}).status == 200
        assert ("can read and change all data" in deployment.server.log_tail()) != protected


def test_mistaken_options_start_nothing(tmp_path):
    site = Secured(SingleProcess(tmp_path))
    serve = ["serve", "--data", tmp_path / "new", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0"]
    cert, key = site.public.cert, site.public.key
    for options, cause in [
        (["--access-key-file", site.file_of("short")], "at least 32 bytes"),
        (["--access-key-file", site.file_of(site.key)], "no users yet"),
        (["--access-key-file", ""], "is empty"),
        (["--root-password-file", site.file_of("unused")], "requires --access-key-file"),
        (["--tls-cert", cert], "requires --tls-key"),
        (["--tls-cert", key, "--tls-key", key], "no certificate"),
        (["--tls-cert", cert, "--tls-key", cert], "no unencrypted private key"),
        (["--tls-cert", cert, "--tls-key", site.nodes.key], "not that of the certificate"),
        (["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", site.file_of("")], "is empty"),
        *((["--cors-origin", each], "not an origin") for each in ("*", "null", "http://a/", "")),
    ]:
        assert cause in refusal(*serve, *options)
    login = ["--user", "groot", "--password-file", site.root.password_file]
    assert "in the clear" in refusal("query", "--server", wide(free_address()), *login, "ASK {}")


def test_only_listed_origins_are_let_in(secure):
    site = secure(SingleProcess, "--cors-origin", "https://App.example:443,http://localhost:3000")
    question = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    answer = site.user("").http.request("OPTIONS", "/sparql", headers=question)
    assert answer.status == 204
    assert answer.headers["Access-Control-Allow-Origin"] == "https://app.example"
    assert "Authorization" in answer.headers["Access-Control-Allow-Headers"]
    for user, status in [(site.root, 200), (site.user(""), 401)]:
        reply = user.http.request("GET", ASK, headers={"Origin": "http://localhost:3000"})
        assert reply.status == status
        assert reply.headers["Access-Control-Allow-Origin"] == "http://localhost:3000"
        assert "Origin" in reply.headers.get_all("Vary")
    # A browser sends the password that it remembers, whichever page asks.
    for origin in ("http://app.example", "https://app.example.evil.example", "null"):
        for method in ("GET", "OPTIONS"):
            reply = site.root.http.request(method, ASK, headers={**question, "Origin": origin})
            assert reply.status == 403
            assert "Access-Control-Allow-Origin" not in reply.headers


def test_tls_carries_large_bodies_and_nothing_plain(secure):
    site = secure(SingleProcess)
    deployment = site.deployment
    lines = [f'<urn:s{n}> <urn:p> "{"x" * (n % 500)}" .' for n in range(20_000)]
    site.root.http.add("\n".join(lines))
    assert sorted(site.root.http.request("GET", "/store").text.splitlines()) == sorted(lines)
    assert "<https://" in site.root.http.request("GET", "/sparql").text
    assert site.user("").http.request("POST", "/store", "\n".join(lines)).status == 401

    # An HTTP/1.0 stream ends with the connection, so only TLS can say that it is whole.
    host, port = deployment.http.split(":")
    plain = socket.create_connection((host, int(port)))
    trust = site.public.trust()
    with trust.wrap_socket(plain, server_hostname=host, suppress_ragged_eofs=False) as stream:
        credentials = basic("groot", ROOT_PASSWORD)["Authorization"]
        stream.sendall(f"GET /store HTTP/1.0\r\nAuthorization: {credentials}\r\n\r\n".encode())
        assert b"".join(iter(lambda: stream.recv(1 << 16), b"")).count(b"<urn:p>") == len(lines)

    with pytest.raises((OSError, http.client.HTTPException)):
        Client(deployment.http).request("GET", "/health")
    query = ["query", "--server", deployment.grpc, "ASK {}"]
    assert "without TLS" in refusal(*query)
    for distrustful in (["--tls"], ["--tls-ca", site.nodes.ca]):
        assert "under TLS" in refusal(*query, *distrustful)
    with socket.create_connection((host, int(port))):  # A handshake that never comes.
        assert deployment.server.terminate() == 0


def test_a_server_can_ask_for_client_certificates(tmp_path):
    own, foreign = Authority(tmp_path, "own"), Authority(tmp_path, "foreign")

    def client_with(identity):
        context = own.trust()
        if identity:
            context.load_cert_chain(identity.cert, identity.key)
        return Client(deployment.http, tls=context)

    deployment = SingleProcess(tmp_path, [*own.options("tls"), "--tls-client-ca", own.ca])
    deployment.client = client_with(own)
    query = ["query", "--server", deployment.grpc, "--tls-ca", own.ca, "ASK {}"]
    with deployment:
        assert run_hopgraph(*query, *own.options("tls")).stdout == "true\n"
        for identity in (None, foreign):
            with pytest.raises((ssl.SSLError, ConnectionError)):
                client_with(identity).request("GET", "/health")
            assert "under TLS" in refusal(*query, *(identity.options("tls") if identity else []))


def test_a_storage_node_admits_only_the_clusters_certificates(secure):
    site = secure(Cluster)
    address = site.deployment.storage_addresses[0]

    def outcome(channel):
        with closing(channel), pytest.raises(grpc.RpcError) as error:
            channel.unary_unary("/no.Such/Call")(b"", timeout=60)
        return error.value.code().name

    def with_certificate(identity):
        return outcome(grpc.secure_channel(address, site.nodes.grpc_credentials(identity)))

    assert with_certificate(site.nodes) == "UNIMPLEMENTED"
    assert with_certificate(site.public) == with_certificate(None) == "UNAVAILABLE"
    assert outcome(grpc.insecure_channel(address)) == "UNAVAILABLE"


def test_a_full_server_sheds_load_and_a_guardian_can_kill_a_request(secure):
    site = secure(SingleProcess, "--max-requests", "1")
    tenant = site.add_namespace()
    hog = site.add_user("hog")
    with ThreadPoolExecutor(1) as pool:
        query = "PREFIX : <urn:x> # 'private'\n" + ENDLESS
        headers = {"Content-Type": "application/sparql-query"}
        running = pool.submit(hog.http.request, "POST", "/sparql?timeout=60", query, headers)
        wait_until(lambda: "PREFIX" in site.root.run("requests"), "the query to start")
        number, _, *rest = site.root.run("requests").rstrip("\n").split("\t")
        assert rest == ["0", "hog", "PREFIX : <urn:x> #"]

        shed = site.root.http.request("GET", ASK)
        assert (shed.status, shed.headers["Retry-After"]) == (503, "1")
        with pytest.raises(ChildProcessError, match="limit of 1 running requests"):
            site.root.run("query", "ASK {}")
        assert site.user("").http.request("GET", "/health").status == 200

        assert tenant.run("requests") == ""
        with pytest.raises(ChildProcessError, match="no request"):
            tenant.run("requests", "--kill", number)
        site.root.run("requests", "--kill", number)
        assert "cancelled" in running.result().text
    wait_until(lambda: site.root.http.request("GET", ASK).status == 200, "there to be room")


def test_a_stranger_who_is_slow_to_log_in_takes_nobodys_room(secure):
    site = secure(SingleProcess, "--max-requests", "1")
    done = Event()

    def body():
        yield b"{"
        done.wait(60)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(site.user("").http.request, "POST", "/login", body())
        wait_until(lambda: "/login" in site.root.run("requests"), "the login to start")
        status = site.root.http.request("GET", ASK).status
        done.set()
    assert status == 200


def test_idle_connections_give_way_to_new_ones_and_busy_ones_do_not(launch):
    deployment = launch(SingleProcess)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    host, port = deployment.http.split(":")
    with ExitStack() as stack:

        def connect(start):
            connection = stack.enter_context(socket.create_connection((host, int(port)), 30))
            connection.sendall(start)
            return connection

        head = b"POST /store HTTP/1.1\r\nContent-Type: text/turtle\r\nContent-Length: 1\r\n\r\n"
        busy = connect(head)
        listing = ["requests", "--server", deployment.grpc]
        wait_until(lambda: "/store" in run_hopgraph(*listing).stdout, "the upload to start")
        idle = [connect(b"GET /hea") for _ in range(1100)]
        assert connect(b"GET /health HTTP/1.0\r\n\r\n").recv(12) == b"HTTP/1.1 200"
        assert idle[0].recv(1) == b""
        busy.sendall(b" ")
        assert busy.recv(12) == b"HTTP/1.1 204"


def test_sigterm_lets_a_running_request_finish(launch):
    deployment = launch(SingleProcess, ["--drain-time", "60"])
    draining = Event()

    def body():
        yield b"<urn:s> <urn:p> 1 .\n"
        draining.wait(60)
        yield b"<urn:s> <urn:p> 2 .\n"

    with ThreadPoolExecutor(1) as pool, closing(Client(deployment.http)) as uploader:
        upload = pool.submit(uploader.add, body())
        listing = ["requests", "--server", deployment.grpc]
        wait_until(lambda: "/store" in run_hopgraph(*listing).stdout, "the upload to start")
        deployment.server.signal(signal.SIGTERM)
        wait_until(lambda: deployment.client.request("GET", "/health").status == 503, "the drain")
        assert "shutting down" in deployment.client.request("GET", ASK).text
        draining.set()
        assert upload.result().status == 204
    wait_until(lambda: deployment.server.exit_status == 0, "the server to exit")
    deployment.server.kill()
    deployment.start()
    assert deployment.client.count("?s ?p ?o") == 2
