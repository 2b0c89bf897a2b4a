"""The schema browser."""

from playwright.sync_api import expect

from tests.integration.harness import DqlClient


def test_lists_filters_and_samples(console, people):
    dql = DqlClient(people.client)
    dql.alter("pet: [uid] @reverse @count . <ns:pet%>: string @index(term) . type Owner { pet }")
    dql.set("<0x1> <pet> <0x2>", '<0x1> <dgraph.type> "Owner"')
    people.client.add("<urn:pets> { <urn:a> <urn:b> 1, 2 }")
    console.follow("Schema")
    console.expect_rows(["http://example.org/Person", "6"], within=console.region("RDF classes"))

    console.press("http://example.org/livesIn")
    console.expect_text("6 statements")
    console.page.get_by_label("Filter by name").fill("PET")
    console.expect_rows(
        ["ns:pet%", "string", "@index(term)"],
        ["pet", "[uid]", "@reverse@count"],
        within=console.region("Predicates"),
    )
    console.press("urn:pets")
    console.expect_text("2 statements")
    console.page.get_by_label("Filter by name").fill("owner")
    console.press("Owner")
    console.expect_rows(["urn:hopgraph:node:0x1"], within=console.page.locator("aside"))
    console.press("pet")
    console.expect_text("1 statement")
    console.follow("Open in the editor")
    expect(console.editor).to_contain_text("?subject <urn:hopgraph:predicate:pet> ?object")


def test_classes_that_cannot_be_counted_again_are_not_listed(console, people):
    people.client.add("<urn:pets> { <urn:a> <urn:b> 1 }")
    console.follow("Schema")
    expect(console.region("RDF classes")).to_be_visible()
    console.follow("Query")
    console.page.route(
        "**/sparql*",
        lambda route: route.abort() if "?type" in route.request.post_data else route.continue_(),
    )
    console.follow("Schema")
    expect(console.alert).to_have_text("The server does not answer.")
    expect(console.region("Named graphs")).to_contain_text("urn:pets")
    expect(console.region("RDF classes")).to_have_count(0)
