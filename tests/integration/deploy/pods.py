"""Does for rendered objects what the kubelet, the controllers, DNS and the network plugin would."""

import base64
import http.client
import os
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import count, permutations
from pathlib import Path

from tests.integration.deploy.engine import Container, Engine, Mount
from tests.integration.deploy.kubernetes import NAMESPACE, Object, may_connect, of_kind, selects
from tests.integration.harness import Client, wait_until

# How long a headless Service's names, and a Service's routes, stay as they were.
_DNS_LAG = 1.0
_ROUTE_LAG = 0.3


def _expand(text: str, environment: dict[str, str]) -> str:
    """As Kubernetes treats $(NAME) and $$ in a command."""
    return re.sub(
        r"\$\$|\$\((\w+)\)", lambda at: environment.get(at[1], at[0]) if at[1] else "$", text
    )


@dataclass
class Pod:
    name: str
    labels: dict[str, str]
    spec: Object  # Of its only container.
    container: Container
    routed: bool = False

    @property
    def ports(self) -> dict[str, int]:
        return {each["name"]: each["containerPort"] for each in self.spec.get("ports", [])}

    def passes(self, probe_name: str) -> bool:
        self.container.process.check()
        probe, ip = self.spec[probe_name], self.container.ip
        try:
            if "tcpSocket" in probe:
                socket.create_connection((ip, self.ports[probe["tcpSocket"]["port"]]), 5).close()
                return True
            get = probe["httpGet"]
            # The kubelet checks no certificate.
            tls = ssl._create_unverified_context() if get.get("scheme") == "HTTPS" else None
            with closing(Client(f"{ip}:{self.ports[get['port']]}", 5, tls)) as client:
                return client.request("GET", get["path"]).status == 200
        except (OSError, http.client.HTTPException):
            return False

    def await_probe(self, probe_name: str) -> None:
        wait_until(lambda: self.passes(probe_name), f"{self.name}'s {probe_name}", pause=0.1)


class Release:
    """Different workloads may be started or rolled from different threads.

    The probes' delays and periods are not kept to: a pod is ready as soon as its probe passes.
    """

    def __init__(self, engine: Engine, objects: list[Object]) -> None:
        self.engine, self.objects = engine, objects
        self.pods: dict[str, Pod] = {}
        self._serial = count()
        self._lock = threading.Lock()

    def named(self, kind: str, component: str) -> Object:
        (found,) = (
            each
            for each in of_kind(self.objects, kind)
            if each["metadata"]["labels"]["app.kubernetes.io/component"] == component
        )
        return found

    def secret(self, component: str, key: str) -> str:
        return base64.b64decode(self.named("Secret", component)["data"][key]).decode()

    def pods_of(self, workload: Object) -> list[Pod]:
        selector = workload["spec"]["selector"]
        return [pod for pod in list(self.pods.values()) if selects(selector, pod.labels)]

    def start(self, workload: Object) -> list[Pod]:
        """Does not wait for the probes."""
        name, spec = workload["metadata"]["name"], workload["spec"]
        scalers = of_kind(self.objects, "HorizontalPodAutoscaler")
        pods = spec.get("replicas") or scalers[0]["spec"]["minReplicas"]
        started = [self._start(f"{name}-{number}", spec) for number in range(pods)]
        self._publish(started)
        return started

    def await_ready(self, pod: Pod) -> None:
        pod.await_probe("readinessProbe")
        pod.routed = True
        self._route()

    def roll(self, workload: Object, settle: Callable[[], None]) -> None:
        """Replaces each pod in turn by one that has another address.

        `settle` takes the place of the readiness probe's initial delay.
        """
        for old in reversed(self.pods_of(workload)):
            if workload["kind"] == "StatefulSet":
                self.delete(old)
                new = self._start(old.name, workload["spec"])
                time.sleep(_DNS_LAG)
                self._publish([new])
                self.await_ready(new)
                settle()
            else:
                self.await_ready(self._start(f"{old.name}-next", workload["spec"]))
                self.delete(old)

    def delete(self, pod: Pod) -> None:
        """Raises unless it stops cleanly."""
        pod.routed = False
        threading.Timer(_ROUTE_LAG, self._route).start()
        if "lifecycle" in pod.spec:
            assert pod.container.execute(pod.spec["lifecycle"]["preStop"]["exec"]["command"]) == 0
        status = pod.container.process.terminate()
        # etcd ends by raising the signal again.
        assert status == (-15 if pod.spec["command"] == ["etcd"] else 0), (pod.name, status)
        del self.pods[pod.name]
        self._apply_policies()

    def run_job(self, name: str, job_spec: Object) -> None:
        pod = self._create(f"{name}-{next(self._serial)}", job_spec)
        pod.container.run_to_end()
        del self.pods[pod.name]

    def _start(self, name: str, spec: Object) -> Pod:
        pod = self._create(name, spec)
        pod.container.process.start()
        return pod

    def _create(self, name: str, spec: Object) -> Pod:
        pod_spec = spec["template"]["spec"]
        assert "{runAsUser}:{runAsGroup}".format(**pod_spec["securityContext"]) == self.engine.user
        (container,) = pod_spec["containers"]
        fields = {"metadata.name": name}
        environment = {
            each["name"]: fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
            for each in container.get("env", [])
        }
        words = container["command"] + container.get("args", [])
        volumes = {
            claim["metadata"]["name"]: self.engine.volume(f"{claim['metadata']['name']}-{name}")
            for claim in spec.get("volumeClaimTemplates", [])
        }
        group = pod_spec["securityContext"]["fsGroup"]
        volumes |= {each["name"]: self._volume(each, group) for each in pod_spec["volumes"]}
        mounts = [
            Mount(volumes[each["name"]], each["mountPath"], each.get("readOnly", False))
            for each in container["volumeMounts"]
        ]
        command = [_expand(word, environment) for word in words]
        created = self.engine.create(name, command, environment, mounts)
        pod = Pod(name, spec["template"]["metadata"]["labels"], container, created)
        self.pods[name] = pod
        self._apply_policies()
        return pod

    def _volume(self, volume: Object, group: int) -> Path:
        if "persistentVolumeClaim" in volume:
            return self.engine.volume(volume["persistentVolumeClaim"]["claimName"])
        folder = self.engine.volume(f"{volume['name']}-{id(self)}-{next(self._serial)}")
        if secret := volume.get("secret"):
            (data,) = (
                each["data"]
                for each in of_kind(self.objects, "Secret")
                if each["metadata"]["name"] == secret["secretName"]
            )
            for item in secret["items"]:
                file = folder / item["path"]
                file.write_bytes(base64.b64decode(data[item["key"]]))
                file.chmod(secret["defaultMode"])
                os.chown(file, 0, group)
        return folder

    def _services(self, headless: bool) -> list[tuple[str, list[Pod]]]:
        """The name of each, and the pods that it selects."""
        return [
            (
                f"{each['metadata']['name']}.{NAMESPACE}.svc.cluster.local",
                self.pods_of({"spec": {"selector": {"matchLabels": each["spec"]["selector"]}}}),
            )
            for each in of_kind(self.objects, "Service")
            if each["spec"].get("publishNotReadyAddresses", False) == headless
        ]

    def _publish(self, new: list[Pod]) -> None:
        addresses = self.engine.names.addresses
        for name, pods in self._services(headless=True):
            for pod in (each for each in new if each in pods):
                addresses[f"{pod.name}.{name}"] = [pod.container.ip]
                addresses[name] = [each.container.ip for each in pods]

    def _route(self) -> None:
        """A Service has no address of its own here. Its name gives those of its ready pods."""
        with self._lock:
            for name, pods in self._services(headless=False):
                self.engine.names.addresses[name] = [p.container.ip for p in pods if p.routed]

    def _apply_policies(self) -> None:
        with self._lock:
            self.engine.allow_only(
                (caller.container.ip, callee.container.ip, port)
                for caller, callee in permutations(list(self.pods.values()), 2)
                for port in callee.ports.values()
                if may_connect(self.objects, caller.labels, callee.labels, port)
            )
