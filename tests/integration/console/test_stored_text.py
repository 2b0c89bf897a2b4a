"""Stored text that looks like markup or a script stays text, wherever it is shown."""

import pytest
from playwright.sync_api import expect

from tests.integration.harness import DqlClient

MARKUP = "<img src=x onerror=ran=1>"
SCRIPT = "javascript:ran=1"


@pytest.fixture
def console(people, visit):
    people.client.add(f"""@prefix : <http://example.org/> .
        <{SCRIPT}> a <{SCRIPT}/class> ; :name "{MARKUP}" ; :motto "{MARKUP}" ;
            <{SCRIPT}/edge> :bob .
        :alice :livesIn <{SCRIPT}> .""")
    console = visit(people.url)
    yield console
    assert console.page.locator("main img").count() == 0
    assert console.page.locator("main a:not([href^='#'])").count() == 0
    assert console.page.evaluate("typeof ran") == "undefined"


def test_in_results(console):
    console.run(f'SELECT ?s ?o {{ ?s <http://example.org/motto> ?o FILTER(?o = "{MARKUP}") }}')
    console.expect_rows([SCRIPT, MARKUP])
    console.view("JSON")
    expect(console.page.get_by_role("textbox", name="JSON")).to_contain_text(MARKUP)
    console.view("Graph")
    console.expect_graph({MARKUP}, edges=0)
    console.view("Table")
    console.follow(SCRIPT)
    console.expect_graph({MARKUP, "Alice", "Bob", "class"}, edges=3)
    expect(console.page.locator("aside:visible h3")).to_have_text(MARKUP)


def test_in_dql_plans_and_errors(console, people):
    DqlClient(people.client).mutate({"set": {"note": MARKUP}})
    console.run("{ q(func: has(note)) { note } }")
    console.expect_rows([MARKUP])
    console.profile(f'ASK {{ ?s <http://example.org/name> "{MARKUP}" }}')
    expect(console.page.locator(".diagram")).to_contain_text(MARKUP)
    console.run(f'ASK "{MARKUP}"')
    expect(console.alert).to_contain_text(MARKUP)
    console.page.locator(".cm-lintRange-error").hover()
    expect(console.page.locator(".cm-diagnostic")).to_contain_text(MARKUP)


def test_in_the_schema_and_tablets(console):
    console.follow("Schema")
    console.press(f"{SCRIPT}/class")
    console.expect_rows([SCRIPT], within=console.page.locator("aside"))
    console.press("http://example.org/motto")
    console.expect_text(MARKUP)
    console.follow("Cluster")
    console.expect_text(f"{SCRIPT}/edge")


def test_an_address_cannot_add_to_a_query(console):
    console.open("node?iri=urn:a> ?p ?o } %23")
    expect(console.alert).to_contain_text("is not an absolute IRI")


def test_in_answers_to_keywords(console):
    console.follow("Ask")
    console.ask("person")
    console.choose("Facets", MARKUP)
    console.expect_results("Alice")
    expect(console.page.get_by_label("Undo")).to_contain_text(MARKUP)
    console.choose("Pivots", "lives in")
    console.expect_text("2 results")
    console.follow(MARKUP)
    expect(console.page.locator("aside:visible h3")).to_have_text(MARKUP)
