"""The chart, as helm renders it and as a real kube-apiserver takes it."""

import base64
import json
import re
import subprocess
from contextlib import closing

import pytest
import yaml

from tests.integration.deploy.kubernetes import (
    CHART,
    NAMESPACE,
    ApiServer,
    Tools,
    may_connect,
    of_kind,
)
from tests.integration.harness import run_hopgraph

pytestmark = pytest.mark.usefixtures("kubernetes_tools")

SCRAPER = {"app": "prometheus"}
SCRAPED = {"networkPolicy": {"scrapers": [{"podSelector": {"matchLabels": SCRAPER}}]}}
PLACED = {
    "nodeSelector": {"disk": "ssd"},
    "tolerations": [{"key": "database", "operator": "Exists"}],
    "priorityClassName": "high",
    "podAnnotations": {"note": 'a "quoted": text'},
}
VARIANTS = {
    "default": {},
    "bring your own": {
        "image": {"repository": "example.org/hopgraph", "tag": "1", "pullSecrets": ["pull"]},
        "secrets": {"credentials": "a", "serverTls": "b", "nodeTls": "c"},
        "etcd": {"external": ["e1.example.org:2379", "[fd00::1]:2379"]},
        "backup": {"existingClaim": "backups", "restoreFrom": "2026-W09", **PLACED},
        "storage": {"volume": {"storageClass": "fast"}, "antiAffinity": "preferred", **PLACED},
        "coordinator": {
            "antiAffinity": "required",
            "service": {"type": "LoadBalancer", "annotations": {"internal": "true"}},
            **PLACED,
        },
        **SCRAPED,
    },
    "least": {
        "storage": {"nodes": 1, "replicas": 1},
        "coordinator": {"pods": 1, "autoscaler": {"enabled": False}},
        "etcd": {"members": 1},
        "networkPolicy": {"enabled": False},
        "backup": {"enabled": False},
        "monitoring": {"dashboard": False},
    },
}


@pytest.fixture
def offline(tmp_path):
    return Tools(tmp_path)


@pytest.fixture(scope="module")
def online(tmp_path_factory):
    tools = Tools(tmp_path_factory.mktemp("kubernetes"))
    with closing(ApiServer(tools)) as server:
        server.start()
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        metadata = {"name": NAMESPACE, "labels": labels}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        tools.run("kubectl", "create", "-f-", stdin=json.dumps(namespace))
        yield tools


@pytest.mark.parametrize("values", VARIANTS.values(), ids=VARIANTS)
def test_lint_and_a_dry_run_under_the_restricted_pod_security_standard(online, values):
    assert "0 chart(s) failed" in online.helm("lint", "--strict", values=values)
    manifest = online.helm(
        "template", "the-longest-name-that-hopgraph-can-be-given0", values=values
    )
    options = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    created = online.run("kubectl", "create", *options, "-f-", stdin=manifest)
    assert created.count("(server dry run)") == manifest.count("\nkind: ")


def test_an_upgrade_keeps_the_secrets_and_issues_a_certificate_only_when_it_must(online):
    def secrets():
        found = online.run("kubectl", "get", "secrets", "-l=app.kubernetes.io/name", "-ojson")
        return {each["metadata"]["name"]: each["data"] for each in json.loads(found)["items"]}

    def changes(command, values):
        nonlocal known
        online.helm(command, "hopgraph", values=values)
        before, known = known, secrets()
        return {name for name in known if known[name] != before.get(name)}

    known = {}
    assert len(changes("install", {})) == 5
    assert changes("upgrade", {"storage": {"nodes": 5}, "image": {"tag": "next"}}) == set()
    names = {"certificates": {"extraNames": ["db.example.org", "192.0.2.1"]}}
    assert changes("upgrade", names) == {"hopgraph-server-tls"}
    for file, text in known["hopgraph-server-tls"].items():
        (online.folder / file).write_bytes(base64.b64decode(text))
    verify = "verify -x509_strict -CAfile ca.crt -verify_hostname db.example.org"
    verify += " -verify_ip 192.0.2.1 tls.crt"
    assert subprocess.run(["openssl", *verify.split()], cwd=online.folder).returncode == 0

    with pytest.raises(ChildProcessError, match="etcd.members must stay 3"):
        online.helm("upgrade", "hopgraph", values={"etcd": {"members": 1}})
    online.run("helm", "uninstall", "hopgraph")
    assert changes("install", {}) == {"hopgraph-server-tls", "hopgraph-node-tls"}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"storage": {"node": 5}}, "'node' not allowed"),
        ({"storage": {"nodes": 2}}, "storage.replicas is larger than storage.nodes"),
        ({"storage": {"resources": {"limits": {"memory": None}}}}, "missing property 'memory'"),
        ({"coordinator": {"settings": {"insecure": True}}}, "insecure"),
        ({"coordinator": {"pods": 9}}, "larger than coordinator.autoscaler.maxPods"),
        ({"etcd": {"members": 2}}, "/etcd/members"),
        ({"etcd": {"external": ["https://e1:2379"]}}, "/etcd/external"),
        ({"etcd": {"external": ["e1:2379"]}}, "etcd.external needs secrets.nodeTls"),
        ({"backup": {"keepWeeks": 0}}, "/backup/keepWeeks"),
        ({"monitoring": {"podMonitors": True}}, "needs networkPolicy.scrapers"),
    ],
)
def test_wrong_values_are_refused(offline, values, complaint):
    with pytest.raises(ChildProcessError, match=re.escape(complaint)):
        offline.render(values)


def test_the_policies_open_only_what_each_peer_needs(offline):
    def open_to(caller, values):
        objects = offline.render(values)
        return {
            (container["name"], port["containerPort"])
            for workload in of_kind(objects, "StatefulSet", "Deployment")
            for template in [workload["spec"]["template"]]
            for container in template["spec"]["containers"]
            for port in container["ports"]
            if may_connect(objects, caller, template["metadata"]["labels"], port["containerPort"])
        }

    assert open_to({}, {}) == {("coordinator", 8080), ("coordinator", 9080)}
    closed = {"networkPolicy": SCRAPED["networkPolicy"] | {"clients": []}}
    assert open_to({}, closed) == set()
    assert open_to(SCRAPER, closed) == {("coordinator", 8080), ("storage", 8080), ("etcd", 2381)}


def test_settings_reach_the_command_as_they_were_written(offline):
    settings = {"cors-origin": ["https://a", "$(POD_NAME)"], "max-requests": 1_000_000}
    (workload,) = of_kind(offline.render({"coordinator": {"settings": settings}}), "Deployment")
    assert workload["spec"]["template"]["spec"]["containers"][0]["args"][-3:] == [
        "--cors-origin=https://a",
        "--cors-origin=$$(POD_NAME)",
        "--max-requests=1000000",
    ]


def test_the_rule_object_holds_the_alerts(offline):
    (rules,) = of_kind(offline.render({"monitoring": {"alerts": True}}), "PrometheusRule")
    assert rules["spec"] == yaml.safe_load((CHART / "files" / "alerts.yml").read_text())


def test_the_chart_and_the_compose_file_name_this_release():
    version = run_hopgraph("--version").stdout.split()[-1]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert f"image: hopgraph:{version}\n" in (CHART.parents[1] / "compose.yaml").read_text()
