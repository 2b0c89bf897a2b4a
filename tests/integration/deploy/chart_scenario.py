"""The life of a release: it starts, is rolled under load, is backed up, lost and restored."""

import json
import os
import re
import shutil
import ssl
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from tests.integration.deploy.engine import Engine
from tests.integration.deploy.kubernetes import CHART, NAMESPACE, Object, Tools, of_kind
from tests.integration.deploy.pods import Release
from tests.integration.harness import Client, wait_until
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.secured import basic

_SERVICE = f"db-hopgraph.{NAMESPACE}.svc.cluster.local"
_BOTH = "?s <urn:p> ?n ; <urn:q> ?n"
_VALUES: Object = {
    # No cgroup limits the memory here.
    "storage": {"settings": {"memory": "512M", "split-size": 100_000_000}},
    "coordinator": {"settings": {"memory": "512M"}, "unrouteSeconds": 2},
    "networkPolicy": {"scrapers": [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]},
    "monitoring": {"podMonitors": True},
}


def _connect(release: Release, password: str) -> closing[Client]:
    trust = ssl.create_default_context(cadata=release.secret("server-tls", "ca.crt"))
    return closing(Client(f"{_SERVICE}:8080", 60, trust, basic("groot", password)))


def _start(release: Release) -> list[Object]:
    """Returns the workloads."""
    early = [release.named("Deployment", "coordinator"), release.named("StatefulSet", "storage")]
    for pod in [pod for workload in early for pod in release.start(workload)]:
        pod.await_probe("startupProbe")
        assert pod.passes("livenessProbe"), f"{pod.name} would be restarted for lack of etcd"
    etcd = release.named("StatefulSet", "etcd")
    release.start(etcd)
    for pod in release.pods.values():
        release.await_ready(pod)
        assert pod.passes("startupProbe") and pod.passes("livenessProbe"), pod.name
    return [*early, etcd]


def _roll_under_load(release: Release, workloads: list[Object], password: str) -> int:
    """No request may fail, and no read may miss a write. Returns the number of writes."""
    written = 0

    def write(client: Client) -> None:
        nonlocal written
        client.update(f"INSERT DATA {{ [] <urn:p> {written} ; <urn:q> {written} }}")
        written += 1

    def read(client: Client) -> None:
        least = written
        assert least <= client.count(_BOTH) <= written + 1

    def repeat(request: Callable[[Client], None]) -> None:
        times = []
        while not all(rollout.done() for rollout in rollouts):
            began = time.monotonic()
            with _connect(release, password) as client:
                request(client)
            times.append(time.monotonic() - began)
            time.sleep(0.02)
        print(f"{len(times)} {request.__name__}s, of which the slowest took {max(times):.1f} s")

    def all_reached() -> bool:
        with _connect(release, password) as client:
            return Metrics(client)("hopgraph_node_up") == 3

    settle = partial(wait_until, all_reached, "every node to be reached", pause=0.2)
    with ThreadPoolExecutor(len(workloads) + 2) as pool:
        # An upgrade rolls them all at once.
        rollouts = [pool.submit(release.roll, workload, settle) for workload in workloads]
        clients = [pool.submit(repeat, request) for request in (write, read)]
    for each in rollouts + clients:
        each.result()
    return written


def _scrape(release: Release) -> set[str]:
    """The names of the series that Prometheus would get by following the PodMonitors."""
    names = set()
    for component in "coordinator", "storage":
        monitor = release.named("PodMonitor", component)
        (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
        tls, token = endpoint["tlsConfig"], endpoint["authorization"]["credentials"]
        authority, bearer = (
            release.secret(ref["name"].removeprefix("db-hopgraph-"), ref["key"])
            for ref in (tls["ca"]["secret"], token)
        )
        trust = ssl.create_default_context(cadata=authority)
        address = f"{tls['serverName']}:{release.pods_of(monitor)[0].ports[endpoint['port']]}"
        with closing(Client(address, 60, trust)) as stranger:
            assert stranger.request("GET", "/metrics").status == 401
        with closing(Client(address, 60, trust, {"Authorization": f"Bearer {bearer}"})) as client:
            names |= set(re.findall(r"^\w+", Metrics(client).text, re.MULTILINE))
    return names


def _check_monitoring(release: Release) -> None:
    dashboard = json.loads(release.named("ConfigMap", "dashboard")["data"]["hopgraph.json"])
    queries = json.dumps([dashboard["templating"], dashboard["panels"]])
    served = _scrape(release)
    for text in queries, (CHART / "files" / "alerts.yml").read_text():
        used = set(re.findall(r"\b(?:hopgraph|process)_\w+", text))
        assert used and used <= served, used - served


def _back_up(release: Release) -> str:
    """Returns the week's folder."""
    backups = release.engine.volume("db-hopgraph-backup")
    kept = ["2001-W50", "2001-W51", "2002-W01"]
    for week in "2001-W49", *kept:
        (backups / week).mkdir()
        (backups / week / "a backup").touch()
        os.chown(backups / week, backups.stat().st_uid, -1)
    (backups / "2002-W02").mkdir()
    release.run_job("backup", release.named("CronJob", "backup")["spec"]["jobTemplate"]["spec"])
    *older, week = sorted(folder.name for folder in backups.glob("*-W*"))
    assert older == kept, older
    return week


def run(engine: Engine) -> None:
    tools = Tools(engine.folder)
    release = Release(engine, tools.render(_VALUES))
    password = release.secret("credentials", "root-password")
    workloads = _start(release)
    release.run_job("claim", release.named("Job", "backup")["spec"])
    with _connect(release, "a wrong guess") as stranger:
        assert stranger.request("GET", "/cluster").status == 401

    written = _roll_under_load(release, workloads, password)
    with _connect(release, password) as client:
        assert client.count(_BOTH) == written > 0
        nodes = client.request("GET", "/cluster").checked().json()["servers"]
    assert [node["id"] for node in nodes] == [1, 2, 3], "a node has lost its identity"
    _check_monitoring(release)
    week = _back_up(release)

    engine.check()
    for pod in release.pods.values():
        pod.container.process.kill()
    for volume in (engine.folder / "volumes").glob("data-*"):
        shutil.rmtree(volume)
    engine.names.addresses.clear()
    small = {"storage": _VALUES["storage"] | {"nodes": 1, "replicas": 1}, "etcd": {"members": 1}}
    successor = Release(engine, tools.render(_VALUES | small | {"backup": {"restoreFrom": week}}))
    assert of_kind(successor.objects, "CronJob")[0]["spec"]["suspend"]
    _start(successor)
    successor.run_job("restore", successor.named("Job", "backup")["spec"])
    with _connect(successor, password) as client:
        assert client.count(_BOTH) == written
