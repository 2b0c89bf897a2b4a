"""Deployments with every protection on, and the users who call them."""

import base64
import secrets
import ssl
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import grpc
import pydgraph

from .client import Client
from .commands import run_hopgraph
from .deployment import Cluster, Deployment
from .dql import DqlClient
from .objects import ObjectsClient
from .streams import Events

ROOT_PASSWORD = "the root's pass:word"


class Authority:
    """A certificate authority, and one certificate that it has signed for both ends of loopback."""

    def __init__(self, folder: Path, name: str) -> None:
        self.ca, self.cert, self.key = (
            str(folder / f"{name}-{part}.pem") for part in ("ca", "cert", "key")
        )
        ca_key = str(folder / f"{name}-ca-key.pem")
        self._issue(f"{name} authority", self.ca, ca_key)
        self._issue(
            name,
            self.cert,
            self.key,
            *("-CA", self.ca, "-CAkey", ca_key),
            *("-addext", "basicConstraints=CA:FALSE"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
        )

    def options(self, prefix: str) -> list[str]:
        """--PREFIX-cert and --PREFIX-key."""
        return [f"--{prefix}-cert", self.cert, f"--{prefix}-key", self.key]

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca)

    def grpc_credentials(self, identity: "Authority | None" = None) -> Any:
        files = [self.ca, identity.key, identity.cert] if identity else [self.ca]
        return grpc.ssl_channel_credentials(*(Path(file).read_bytes() for file in files))

    @staticmethod
    def _issue(name: str, cert: str, key: str, *more: str) -> None:
        command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        subprocess.run(
            [*command, "-out", cert, "-keyout", key, *more], check=True, capture_output=True
        )


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class Secured:
    """Turns on users and TLS for a deployment that has not started, and mutual TLS in a cluster."""

    def __init__(self, deployment: Deployment, *options: str) -> None:
        self.deployment = deployment
        self.folder = deployment.folder
        self.public = Authority(self.folder, "public")
        self.nodes = Authority(self.folder, "nodes")
        self.cleanup = ExitStack()
        self.key = secrets.token_hex(32)
        self.node_options = [*self.nodes.options("node"), "--node-ca", self.nodes.ca]
        self.server_options = [
            *("--access-key-file", self.file_of(self.key)),
            *("--root-password-file", self.file_of(ROOT_PASSWORD)),
            *self.public.options("tls"),
            *options,
        ]
        deployment.processes[-1].command += self.server_options
        if isinstance(deployment, Cluster):
            self._secure_members(deployment)
        self.root = self.user("groot", ROOT_PASSWORD)
        deployment.client = self.root.http

    def close(self) -> None:
        self.cleanup.close()
        self.deployment.kill()

    def file_of(self, text: str, suffix: str = "") -> str:
        path = self.folder / f"{secrets.token_hex(8)}{suffix}"
        path.write_text(text + "\n")
        return str(path)

    def user(self, name: str, password: str = "", at: tuple[str, str] | None = None) -> "User":
        """`at` is a server's HTTP and gRPC address. Without a name, the caller gives nothing."""
        addresses = at or (self.deployment.http, self.deployment.grpc)
        return User(self, name, password or f"secret of {name}", *addresses)

    def add_user(self, name: str, *grants: str) -> "User":
        """Creates a user in a group of the same name. A grant is "RIGHTS PREDICATE…"."""
        user = self.user(name)
        self.root.access("add-group", name)
        self.root.access("add-user", name, name, "--new-password-file", user.password_file)
        for grant in grants:
            self.root.access("grant", name, *grant.split())
        return user

    def add_namespace(self) -> "User":
        """Returns its first user."""
        password = secrets.token_hex(8)
        number = self.root.access("add-namespace", "--new-password-file", self.file_of(password))
        return self.user(f"{int(number)}/groot", password)

    def _secure_members(self, cluster: Cluster) -> None:
        plain, secure = (f"{scheme}://{cluster.etcd_address}" for scheme in ("http", "https"))
        cluster.etcd.command = [str(word).replace(plain, secure) for word in cluster.etcd.command]
        cluster.etcd.command += [f"--cert-file={self.nodes.cert}", f"--key-file={self.nodes.key}"]
        cluster.etcd.command += ["--client-cert-auth", f"--trusted-ca-file={self.nodes.ca}"]
        for process in (*cluster.storage, cluster.server):
            process.command += self.node_options


class User:
    """One caller, over HTTP, through pydgraph and on the command line."""

    def __init__(self, site: Secured, name: str, password: str, http: str, server: str) -> None:
        self.name, self.password, self.server, self.site = name, password, server, site
        self.file_of = site.file_of
        self.password_file = site.file_of(password)
        self._headers = basic(name, password) if name else {}
        self.authorization = self._headers.get("Authorization", "")
        client = Client(http, 60, site.public.trust(), self._headers)
        self.http = site.cleanup.enter_context(closing(client))
        self.dql = DqlClient(self.http)

    def channel(self) -> grpc.Channel:
        return grpc.secure_channel(self.server, self.site.public.grpc_credentials())

    def subscribe(self, **parameters: str) -> Events:
        return Events(self.http.address, parameters, self.site.public.trust(), self._headers)

    def dgraph(self) -> Any:
        """A new client, which has logged in."""
        stub = pydgraph.DgraphClientStub(self.server, self.site.public.grpc_credentials())
        client = pydgraph.DgraphClient(self.site.cleanup.enter_context(closing(stub)))
        space, _, user = self.name.rpartition("/")
        if user:
            client.login_into_namespace(user, self.password, int(space or 0))
        return client

    def objects(self) -> ObjectsClient:
        """A new client."""
        headers = basic(self.name, self.password) if self.name else {}
        client = ObjectsClient(self.server, 60, self.site.public.grpc_credentials(), headers)
        return self.site.cleanup.enter_context(closing(client))

    def options(self) -> list[str]:
        """Those by which a command reaches the server as this user."""
        options = ["--server", self.server, "--tls-ca", self.site.public.ca]
        if self.name:
            options += ["--user", self.name, "--password-file", self.password_file]
        return options

    def run(self, command: str, *arguments: str | Path, stdin: str = "") -> str:
        """Raises ChildProcessError if the command fails."""
        return run_hopgraph(command, *self.options(), *arguments, stdin=stdin, timeout=60).stdout

    def access(self, *arguments: str) -> str:
        return self.run("access", *arguments)
