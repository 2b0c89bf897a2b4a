"""Keywords, with their readings, facets, sorting and pivots."""

import pytest
from playwright.sync_api import expect

from tests.integration.harness import ROOT, SingleProcess


@pytest.fixture
def library(launch):
    server = launch(SingleProcess)
    server.client.add((ROOT / "examples" / "library.ttl").read_text())
    return server


@pytest.fixture
def console(library, visit):
    return visit(library.url, "ask")


def test_another_reading_and_its_sparql(console):
    console.ask("tom hanks movies")
    console.expect_text("6 results")
    console.choose("Readings", "director")
    console.expect_results("That Thing You Do!")
    expect(console.region("Readings").locator("[aria-current]")).to_contain_text("director")
    console.page.get_by_text("SPARQL", exact=True).click()
    console.follow("Open in the editor")
    console.press("Run")
    expect(console.rows).to_contain_text(["thatThing"])


def test_facets_sorting_and_pivots_can_be_undone(console):
    console.ask("presidents")
    console.choose("Facets", "Democratic Party")
    console.expect_text("3 results")
    console.page.get_by_label("Sort by").select_option(label="height")
    console.expect_results("John F. Kennedy", "Barack Obama", "Bill Clinton")
    console.press("↑ Ascending")
    console.expect_results("Bill Clinton", "Barack Obama", "John F. Kennedy")
    expect(console.region("Results").locator("li b")).to_have_text(["1.88", "1.87", "1.83"])

    console.choose("Pivots", "school")
    console.expect_text("4 results")
    console.page.reload()
    console.expect_text("University of Oxford")
    console.page.get_by_label("Undo").last.click()
    console.expect_text("3 results")
    console.page.get_by_label("Undo").click()
    console.expect_text("6 results")
    console.page.go_back()
    console.expect_text("3 results")


def test_pages_of_results(console, library):
    library.client.add(
        "@prefix : <http://example.org/> ."
        + "".join(f':c{n} a :Comet ; :name "C{n}" ; :period {n} .' for n in range(22))
    )
    console.ask("comets")
    console.page.get_by_label("Sort by").select_option(label="period")
    expect(console.page.get_by_role("button", name="Ascending")).to_be_visible()
    console.follow("Next")
    console.expect_results("C20", "C21")
    console.follow("Previous")
    console.expect_results(*(f"C{n}" for n in range(20)))


def test_pivots_that_were_left_out_can_be_counted(console, library):
    edges = " ; ".join(f":orbit{n} :planet{n}" for n in range(120))
    library.client.add(f"@prefix : <http://example.org/> . :halley a :Comet ; {edges} .")
    console.ask("comets")
    notice = console.page.get_by_text("that take long to count are left out")
    expect(notice).to_be_visible()
    console.follow("Count them")
    expect(notice).to_be_hidden()
    expect(console.region("Pivots")).to_be_visible()


def test_words_that_lead_nowhere(console):
    console.ask("xyzzy")
    console.expect_text("Nothing in the graph matches these words.")
    console.ask("presidents xyzzy")
    console.expect_text("The best reading leaves out: xyzzy")
    console.open("ask?q=presidents&step=nonsense")
    expect(console.alert).to_be_visible()
