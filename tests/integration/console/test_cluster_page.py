"""Nodes, tablets, replicas and lag; and hops between real nodes."""

import re

from playwright.sync_api import expect

from tests.integration.harness import Cluster, wait_until

NO_BALANCER = ["--balance-every", "0"]


def test_a_single_process(console):
    console.follow("Cluster")
    console.expect_text("1 node · 6 tablets · 1 replica of each")
    console.page.get_by_label("Filter by predicate").fill("knows")
    console.expect_rows(["http://example.org/knows", "all", "copy"])


def test_an_overdue_report_is_not_shown_as_current(console):
    console.follow("Cluster")
    console.expect_text("1 node")
    release = console.hold("**/cluster")
    warning = console.page.get_by_text("this may be out of date")
    expect(warning).to_be_visible()
    release()
    expect(warning).to_be_hidden()


def test_replicas_lag_and_a_lost_node(launch, visit):
    cluster = launch(Cluster, storage_options=["--replicas", "2", *NO_BALANCER])
    cluster.client.add("<urn:a> <urn:knows> <urn:b> . <urn:b> <urn:knows> <urn:c> .")
    cluster.admin.run("split", "urn:knows", "--at", "urn:b")
    wait_until(lambda: cluster.admin.status()["settled"], "the copies")
    holders = cluster.holders("urn:knows")
    console = visit(cluster.url, "cluster")
    console.page.get_by_label("Filter by predicate").fill("knows")

    def expect_pieces(lost=None):
        words = {node: "away" if node == lost else "copy" for node in (1, 2, 3)}
        console.expect_rows(
            *(
                ["urn:knows", start, *(words[node] if node in nodes else "" for node in words)]
                for start, nodes in zip(["before urn:b", "from urn:b"], holders, strict=True)
            )
        )

    expect_pieces()
    console.expect_text("2 replicas of each")

    # A real node that answers catches up before it can be seen behind.
    behind = cluster.admin.status()
    for node in behind["nodes"]:
        node["applied"] = 93 if node["id"] == 2 else 100
    console.page.route("**/cluster/status", lambda route: route.fulfill(json=behind))
    expect(console.region("Node 2")).to_contain_text("lag7 commits")
    expect(console.region("Node 1")).to_contain_text("lagnone")
    console.page.unroute("**/cluster/status")

    lost = next(n["id"] for n in behind["nodes"] if n["id"] in holders[0] and not n["sequencer"])
    cluster.node_process(lost).kill()
    expect(console.region(f"Node {lost}")).to_contain_text("down")
    console.expect_text("not settled")
    expect_pieces(lost)


def test_a_profile_has_a_lane_for_each_node(launch, visit):
    cluster = launch(Cluster, storage_options=NO_BALANCER)
    cluster.client.add("<urn:a> <urn:near> <urn:b> . <urn:b> <urn:far> 1, 2 .")
    near, far = cluster.storage_addresses[:2]
    cluster.admin.run("move", "urn:near", "--to", near)
    cluster.admin.run("move", "urn:far", "--to", far)
    console = visit(cluster.url)
    console.profile("SELECT ?n { <urn:a> <urn:near> ?b . ?b <urn:far> ?n }")
    expect(console.page.locator(".lane")).to_have_text(["coordinator", near, far])
    arrows = ["hop 1 · 1 call · .*B", "1 row · .*B", "hop 2 · 1 call · .*B", "2 rows · .*B"]
    expect(console.page.locator(".arrow")).to_have_text([re.compile(text) for text in arrows])
    for address, predicate in ((near, "urn:near"), (far, "urn:far")):
        lane = console.page.locator(".lane", has_text=address).bounding_box()
        step = console.page.locator(".step", has_text=predicate).bounding_box()
        assert lane["x"] <= step["x"] < step["x"] + step["width"] <= lane["x"] + lane["width"]
