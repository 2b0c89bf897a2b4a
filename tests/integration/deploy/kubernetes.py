"""helm, kubectl and kube-apiserver, kept away from any cluster that the machine knows."""

import json
import os
import secrets
import subprocess
from pathlib import Path
from typing import Any

import yaml

from tests.integration.harness import ROOT, Process, free_address, wait_until
from tests.integration.harness.deployment import lone_etcd
from tests.integration.harness.secured import Authority

CHART = ROOT / "deploy" / "helm" / "hopgraph"
# Where scripts/test.sh installs them.
TOOLS = ROOT / ".cache" / "kubernetes" / "bin"
NAMESPACE = "graph"

Object = dict[str, Any]


class Tools:
    """The clients, with a kubeconfig in `folder` that at first names no cluster."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.touch(0o600)

    def run(self, tool: str, *arguments: str | Path, stdin: str = "") -> str:
        """Raises ChildProcessError if it fails."""
        result = subprocess.run(
            [TOOLS / tool, "--kubeconfig", self.kubeconfig, "--namespace", NAMESPACE, *arguments],
            env={"HOME": str(self.folder), "PATH": os.defpath},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if result.returncode != 0:
            raise ChildProcessError(result.stdout + result.stderr)
        return result.stdout

    def helm(self, *arguments: str, values: Object) -> str:
        """Runs a command whose last argument is the chart."""
        return self.run("helm", *arguments, CHART, "--values=-", stdin=json.dumps(values))

    def render(self, values: Object) -> list[Object]:
        text = self.helm("template", "db", values=values)
        return [each for each in yaml.safe_load_all(text) if each]


class ApiServer:
    """It stores and validates objects. No controller or kubelet acts on them."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        folder, token = tools.folder, secrets.token_hex(16)
        etcd, address = free_address(), free_address()
        authority = Authority(folder, "api")
        (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        command: list[str | Path] = [
            TOOLS / "kube-apiserver",
            f"--etcd-servers=http://{etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={address.partition(':')[2]}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/24",
            f"--tls-cert-file={authority.cert}",
            f"--tls-private-key-file={authority.key}",
            f"--token-auth-file={folder / 'tokens.csv'}",
            "--service-account-issuer=test",
            f"--service-account-key-file={authority.cert}",
            f"--service-account-signing-key-file={authority.key}",
        ]
        self.processes = [
            Process("etcd", lone_etcd(folder / "etcd", etcd), folder),
            Process("kube-apiserver", command, folder),
        ]
        cluster = {"server": f"https://{address}", "certificate-authority": authority.ca}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        tools.kubeconfig.write_text(json.dumps(config))

    def start(self) -> None:
        for process in self.processes:
            process.start()
        wait_until(self._ready, "kube-apiserver", 180, pause=0.5)

    def close(self) -> None:
        for process in reversed(self.processes):
            process.kill()

    def _ready(self) -> bool:
        for process in self.processes:
            process.check()
        try:
            return self._tools.run("kubectl", "get", "--raw=/readyz") == "ok"
        except ChildProcessError:
            return False


def of_kind(objects: list[Object], *kinds: str) -> list[Object]:
    return [each for each in objects if each["kind"] in kinds]


def selects(selector: Object, labels: dict[str, str]) -> bool:
    return bool(selector.get("matchLabels", {}).items() <= labels.items())


def may_connect(
    objects: list[Object], caller: dict[str, str], callee: dict[str, str], port: int
) -> bool:
    """What the network policies say of two pods in the release's namespace, by their labels."""

    def lets(pod: dict[str, str], direction: str, side: str, peer: dict[str, str]) -> bool:
        policies = [
            policy["spec"]
            for policy in of_kind(objects, "NetworkPolicy")
            if selects(policy["spec"]["podSelector"], pod)
        ]
        return not policies or any(
            port in (each["port"] for each in rule["ports"])
            and (not rule.get(side) or any(selects(p["podSelector"], peer) for p in rule[side]))
            for policy in policies
            for rule in policy.get(direction, [])
        )

    return lets(caller, "egress", "to", callee) and lets(callee, "ingress", "from", caller)
