"""The compose file's services, started while the name of etcd is still unknown."""

import json
import ssl
from contextlib import closing
from itertools import product
from typing import Any

import yaml

from tests.integration.deploy.engine import Container, Engine, Mount, image_instruction
from tests.integration.harness import ROOT, Client, wait_until
from tests.integration.harness.secured import basic

# For a name that is unknown, and one whose address is silent. With gRPC's own pauses, so many
# lookups would take longer than wait_until allows.
_LOOKUPS = {"etcd": 10, "moved": 7}


def _create(engine: Engine, name: str, service: dict[str, Any]) -> Container:
    entrypoint = service.get("entrypoint", json.loads(image_instruction("ENTRYPOINT")))
    mounts = [
        Mount(engine.volume(volume), target, read_only=mode == ["ro"])
        for volume, target, *mode in (each.split(":") for each in service["volumes"])
    ]
    command = entrypoint + service["command"]
    return engine.create(name, command, service.get("environment", {}), mounts)


def run(engine: Engine) -> None:
    services = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())["services"]
    containers = {name: _create(engine, name, each) for name, each in services.items()}
    maker, secrets = containers.pop("secrets"), engine.volume("secrets")
    maker.run_to_end()
    made = {file: file.read_bytes() for file in secrets.glob("*/*")}
    maker.run_to_end()
    assert {file: file.read_bytes() for file in secrets.glob("*/*")} == made
    assert all(file.stat().st_mode & 0o077 == 0 for file in made)

    names = engine.names
    names.addresses = {name: [each.ip] for name, each in containers.items() if name != "etcd"}
    names.addresses["moved"] = [maker.ip]
    ips = [each.ip for each in containers.values()]
    engine.allow_only(product(ips, ips, (2379, 7080)))
    stray = services["coordinator"] | {"command": ["coordinator", "--etcd=moved:2379"]}
    askers = {"etcd": containers["storage-1"], "moved": _create(engine, "stray", stray)}
    for container in askers["moved"], *containers.values():
        container.process.start()
    for name, least in _LOOKUPS.items():
        names.await_lookups(askers[name].ip, name, least)
    coordinator, probe = containers["coordinator"], services["coordinator"]["healthcheck"]["test"]
    assert coordinator.execute(probe[1:]) != 0
    names.addresses["etcd"] = [containers["etcd"].ip]
    wait_until(lambda: coordinator.execute(probe[1:]) == 0, "the health check", pause=0.2)

    trust = ssl.create_default_context(cafile=secrets / "server-tls" / "ca.crt")
    password = (secrets / "credentials" / "root-password").read_text().strip()
    with closing(Client("coordinator:8080", 60, trust)) as stranger:
        assert stranger.request("GET", "/cluster").status == 401
    with closing(Client("coordinator:8080", 60, trust, basic("groot", password))) as client:
        client.add((ROOT / "examples" / "people.ttl").read_text())
        assert client.values((ROOT / "examples" / "sushi.rq").read_text()) == ["Alice", "Erin"]
        wait_until(
            lambda: len(client.request("GET", "/cluster").checked().json()["servers"]) == 3,
            "every node to join",
        )
