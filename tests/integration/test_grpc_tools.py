"""The native API as grpcurl meets it: by reflection, with no .proto at hand."""

import grpc
import pytest

from tests.integration.harness import Cluster, wait_until
from tests.integration.harness.reflection import Curl
from tests.integration.harness.secured import basic

HEALTH = "grpc.health.v1.Health"


def plain(deployment):
    return grpc.insecure_channel(deployment.grpc, [("grpc.enable_http_proxy", 0)])


def signed_in(site, user):
    header = [("authorization", basic(user.name, user.password)["Authorization"])]
    login = grpc.metadata_call_credentials(lambda _, give: give(header, None))
    credentials = grpc.composite_channel_credentials(site.public.grpc_credentials(), login)
    return grpc.secure_channel(site.deployment.grpc, credentials)


def test_reflection_describes_the_public_services_and_no_others(server):
    with plain(server) as channel:
        curl = Curl(channel)
        services = set(curl.database.get_services())
        assert {"api.Dgraph", "hopgraph.v1.Hopgraph", HEALTH} <= services
        assert all(curl.pool.FindServiceByName(name).methods for name in services)
        with pytest.raises(KeyError):
            curl.pool.FindFileByName("proto/internode.proto")


def test_parameters_take_each_kind_of_term(server):
    terms = [{"iri": "urn:i"}, {"text": "t"}, {"integer": -1}, {"real": 0.5}, {"boolean": False}]
    terms += [{"text": "l", "language": "en"}, {"text": "d", "datatype": "urn:d"}, {}]
    text = "INSERT { <urn:s> <urn:p> ?o } WHERE { VALUES ?o { $o } }"
    with plain(server) as channel:
        curl = Curl(channel)
        curl.call("Sparql", text=text, parameters={"o": {"terms": terms}})
        for wrong in (
            {"iri": "urn:i", "language": "en"},
            {"text": "t", "language": "en", "datatype": "urn:d"},
            {"iri": "no iri"},
        ):
            refusal = curl.refusal("Sparql", text=text, parameters={"o": {"terms": [wrong]}})
            assert refusal == "INVALID_ARGUMENT"
        assert curl.refusal("Sparql", text="DROP ALL", transaction={}) == "INVALID_ARGUMENT"
    assert server.client.count("?s ?p ?o") == 7
    assert server.client.ask("ASK { ?s ?p <urn:i>, 't', -1, false, 'l'@en, 'd'^^<urn:d> }")


def test_a_transaction_belongs_to_the_user_who_began_it(site):
    other = site.add_user("other", "read,write *")
    with signed_in(site, site.root) as own_channel, signed_in(site, other) as other_channel:
        owner, intruder = Curl(own_channel), Curl(other_channel)
        (begun,) = owner.call("Begin")
        owner.call("Sparql", text="INSERT DATA { <urn:s> <urn:p> 1 }", transaction=begun)
        for caller, shown in ((intruder, begun), (owner, {"id": begun["id"]})):
            refusals = {
                caller.refusal("Sparql", text="ASK {}", transaction=shown),
                caller.refusal("Sparql", text="CLEAR NAMED", transaction=shown),
                caller.refusal("Dql", text="{ q(func: uid(1)) { uid } }", transaction=shown),
                caller.refusal("Commit", **shown),
                caller.refusal("Abort", **shown),
            }
            assert refusals == {"PERMISSION_DENIED"}
        owner.call("Abort", **begun)
        assert owner.refusal("Commit", **begun) == "ABORTED"


def test_health_is_open_to_strangers_and_reflection_is_not(site):
    with grpc.secure_channel(site.deployment.grpc, site.public.grpc_credentials()) as channel:
        assert channel.unary_unary(f"/{HEALTH}/Check")(b"", timeout=60) == b"\x08\x01"  # SERVING
        with pytest.raises(grpc.RpcError) as error:
            Curl(channel).database.get_services()
        assert error.value.code().name == "UNAUTHENTICATED"


def test_health_follows_readiness(tmp_path):
    cluster = Cluster(tmp_path, nodes=1)
    try:
        cluster.etcd.start()
        cluster.server.start()
        wait_until(lambda: "serving HTTP" in cluster.server.log_tail(), "the coordinator")
        with plain(cluster) as channel:
            curl = Curl(channel)
            assert curl.call("Check", HEALTH) == [{"status": "NOT_SERVING"}]
            cluster.start()
            assert curl.call("Check", HEALTH) == [{"status": "SERVING"}]
            assert curl.refusal("Check", HEALTH, service="nope") == "NOT_FOUND"
    finally:
        cluster.kill()
