"""The editor, and results as tables, JSON, graphs and profiles."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.integration.harness import ROOT, DqlClient, run_hopgraph, wait_until

PREFIX = "PREFIX : <http://example.org/>\n"
SUSHI = (ROOT / "examples" / "sushi.rq").read_text()
ALICE_AND_NEIGHBOURS = {
    "Alice",
    "Bob",
    "Carol",
    "Erin",
    "Person",
    "San Francisco",
    "sushi",
    "tacos",
}


def product(size):
    """A pattern with 45 ** size rows."""
    return " . ".join(f"?s{n} ?p{n} ?o{n}" for n in range(size))


def test_each_form_of_sparql(console, people):
    console.run(SUSHI)
    console.expect_rows(["Alice"], ["Erin"])
    console.expect_text("2 rows")
    console.run(
        PREFIX + 'CONSTRUCT { :bob :is ?age; :says "a \\"b\\"\\\\n"@en } { :bob :age ?age }'
    )
    console.expect_rows([":bob", ":is", "41integer"], [":bob", ":says", 'a "b"\\n@en'])
    console.run(PREFIX + "ASK { :bob :eats :sushi }")
    expect(console.page.locator(".verdict")).to_have_text("false")
    console.run(PREFIX + "# SELECT\nINSERT DATA { :bob :eats :sushi }")
    console.expect_text("The update is committed")
    assert people.client.ask(PREFIX + "ASK { :bob :eats :sushi }")
    console.run(SUSHI)
    console.view("JSON")
    expect(console.page.get_by_role("textbox", name="JSON")).to_contain_text('"value": "Bob"')


def test_each_form_of_dql(console):
    console.run("ALTER name: string @index(exact) . friend: [uid] @reverse . big: int .")
    console.expect_text("The schema change is committed")
    console.run("""{ set { <0x1> <name> "Ann" . <0x1> <big> "9007199254740993" .
        <0x1> <friend> <0x2> . <0x2> <name> "Bo" . <0x3> <friend> <0x2> . <0x3> <name> "Cy" .
    } }""")
    console.expect_text("Success")
    console.run('{ q(func: eq(name, "Ann")) { name big friend { name } } }')
    console.expect_rows(["Ann", "9007199254740993", "1 item"])
    console.page.get_by_text("1 item").click()
    console.expect_rows(["Bo"], within=console.page.locator("details"))
    console.view("JSON")
    expect(console.page.get_by_role("textbox", name="JSON")).to_contain_text("9007199254740993")
    console.view("Graph")
    console.expect_graph({"Ann", "Bo"}, edges=1)
    console.click_node("Bo")
    console.expect_graph({"Ann", "Bo", "Cy"}, edges=2)


def test_nodes_expand_on_click(console):
    console.run(PREFIX + "SELECT ?friend ?p ?who { ?who ?p ?friend VALUES ?friend { :bob } }")
    console.view("Graph")
    console.expect_graph({"Alice", "Bob"}, edges=1)
    console.click_node("Alice")
    console.expect_graph(ALICE_AND_NEIGHBOURS, edges=7)
    expect(console.page.locator("aside dl")).to_contain_text("age34")

    console.run("{ q(func: eq(<http://example.org/age>, 34)) { <http://example.org/name> } }")
    console.expect_graph({"Alice"}, edges=0)
    console.click_node("Alice")
    expect(console.page.locator(".size")).to_have_text("8 nodes, 7 edges")


def test_graphs_know_of_predicates_that_others_have_added(console, people):
    console.run(PREFIX + "SELECT ?who { ?who :age 34 }")
    console.view("Graph")
    console.expect_graph({"Alice"}, edges=0)
    people.client.add('<urn:rex> <urn:title> "Rex" ; <urn:guards> <http://example.org/alice> .')
    console.click_node("Alice")
    console.expect_graph({*ALICE_AND_NEIGHBOURS, "Rex"}, edges=8)

    console.run("{ q(func: has(<urn:guards>)) { <urn:title> } }")
    console.expect_graph({"Rex"}, edges=0)
    people.client.add("<urn:rex> <urn:tricks> 7 .")
    console.click_node("Rex")
    expect(console.page.locator("aside dl")).to_contain_text("tricks7")


def test_a_graph_says_when_it_cannot_read_the_schema(console):
    console.page.route(
        "**/query?*",
        lambda route: (
            route.abort() if route.request.post_data == "schema {}" else route.continue_()
        ),
    )
    console.page.reload()
    console.run("{ q(func: eq(<http://example.org/age>, 34)) { <http://example.org/name> } }")
    console.view("Graph")
    console.expect_graph({"Alice"}, edges=0)
    console.click_node("Alice")
    expect(console.alert).to_have_text("The server does not answer.")


def test_a_graph_that_arrives_out_of_sight_is_arranged_when_shown(console):
    console.run(PREFIX + "SELECT DISTINCT ?food { ?who :eats ?food }")
    expect(console.rows.first).to_be_visible()
    release = console.hold("**/sparql*")
    console.view("Graph")
    console.view("Table")
    release()
    expect(console.page.locator(".size")).to_contain_text("nodes, 0 edges")
    console.view("Graph")
    console.expect_nodes_apart()


def test_an_iri_leads_to_its_node(console):
    console.run(PREFIX + "SELECT ?who { ?who :age 34 }")
    console.follow(":alice")
    console.expect_graph(ALICE_AND_NEIGHBOURS, edges=7)
    console.page.go_back()
    console.expect_rows([":alice"])


def test_completion(console, people):
    def complete(text, typed, option):
        console.write(text)
        console.editor.press_sequentially(typed)
        menu = console.page.locator(".cm-tooltip:not(.cm-tooltip-autocomplete-disabled)")
        menu.get_by_role("option", name=option, exact=True).click()
        return console.text()

    DqlClient(people.client).alter("nickname: string .")
    console.page.reload()
    assert complete("# a\n", "sele", "SELECT") == "# a\nSELECT"
    assert complete("PREFIX ", "foa", "foaf: <http://xmlns.com/foaf/0.1/>").endswith("0.1/>")
    assert complete(PREFIX + "ASK { ?s ", ":liv", ":livesIn") == PREFIX + "ASK { ?s :livesIn"
    assert complete("ASK { ?subject ?p ", "?su", "?subject") == "ASK { ?subject ?p ?subject"
    assert (
        complete("ASK { ?s ", "lives", "example:livesIn")
        == "PREFIX example: <http://example.org/>\nASK { ?s example:livesIn"
    )
    assert complete("{ q(func: ", "anyoft", "anyofterms") == "{ q(func: anyofterms"
    assert complete("{ q(func: uid(1)) { ", "nick", "nicknamestring").endswith("{ nickname")

    DqlClient(people.client).alter("surname: string .")
    console.run("ASK {}")
    console.expect_text("1 answer")
    assert complete("{ q(func: uid(1)) { ", "surn", "surnamestring").endswith("{ surname")


def test_errors_are_marked_in_place(console):
    mark = console.page.locator(".cm-lintRange-error")
    console.run('SELECT * { ?s ?p\n "😀😀😀" ?extra }')
    expect(console.alert).to_contain_text("line 2, column 8: expected")
    expect(mark).to_have_text("?extra")
    console.editor.press("x")
    expect(mark).to_have_count(0)
    console.run("\nALTER age: integer .")
    expect(mark).to_have_text("integer")
    console.run("{ q(func: uid(1), colour: 1) { uid } }")
    expect(console.alert).to_contain_text("colour")
    expect(mark).to_have_count(1)


def test_a_large_result_is_cut_with_a_notice(console, people):
    console.run(f"SELECT * {{ {product(6)} }}")
    console.expect_text("The result passes 4 MiB, so it is cut after")
    expect(console.rows).to_have_count(200)
    console.press("Show more")
    expect(console.rows).to_have_count(400)

    people.client.add("".join(f'<urn:s{n}> <urn:text> "{"é" * 20_000}" .' for n in range(160)))
    console.run("CONSTRUCT WHERE { ?s <urn:text> ?o }")
    console.expect_text("so it is cut after 104 triples")
    console.run("{ q(func: has(<urn:text>)) { <urn:text> } }")
    console.expect_text("The answer passes 4 MiB, so it is cut there")
    console.run("SELECT (GROUP_CONCAT(?o) AS ?all) { ?s <urn:text> ?o }")
    console.expect_text("so it is cut after 0 rows")
    console.run("SELECT ?s { ?s <urn:text> ?o }")
    console.view("Graph")
    console.expect_text("The graph is cut to at most 150 nodes")
    expect(console.page.locator(".size")).to_have_text("150 nodes, 0 edges")


def test_escape_cancels_on_the_server(console, people):
    def running():
        return "?s7" in run_hopgraph("requests", "--server", people.grpc).stdout

    objects = ", ".join(f"STR(?o{n})" for n in range(8))
    with console.page.expect_request("**/sparql*"):
        console.run(f"ASK {{ {product(8)} FILTER(STRLEN(CONCAT({objects})) = 0) }}")
    wait_until(running, "the query to start")
    console.editor.press("Escape")
    console.expect_text("Cancelled.")
    wait_until(lambda: not running(), "the query to end")
    expect(console.page.get_by_role("button", name="Cancel")).to_be_disabled()


def test_a_profile_draws_the_steps_and_writes_nothing(console, people):
    console.profile(PREFIX + "SELECT * { { ?a :knows ?b } UNION { ?a :eats ?b } }")
    expect(console.page.locator(".lane")).to_have_text(["coordinator", "storage, in this process"])
    steps = console.page.locator(".step code, .caption")
    expect(steps).to_have_text(["union", "match ?a :knows ?b", "or", "match ?a :eats ?b"])
    expect(console.page.locator(".arrow")).to_have_text(["hop 1 · 1 call", "15 rows"])

    console.profile("DELETE WHERE { ?s ?p ?o }")
    console.expect_text("This update was only planned")
    console.profile("""upsert { query { v as q(func: has(<http://example.org/age>)) { uid } }
        mutation { delete { uid(v) <http://example.org/age> * . } } }""")
    console.expect_text("This mutation was only planned")
    assert people.client.count("?s ?p ?o") == 45


def test_a_link_fills_the_editor_and_runs_nothing(people, visit):
    console = visit(people.url, f"query?text={quote('DROP ALL')}")
    expect(console.editor).to_have_text("DROP ALL")
    console.run("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
    console.expect_rows(["45integer"])


def test_the_draft_history_and_theme_outlast_a_reload(people, visit):
    console = visit(people.url, color_scheme="dark")
    root = console.page.locator("html")
    expect(root).to_have_css("color-scheme", "dark")
    console.press("Use the light theme")
    console.run("ASK {}")
    console.write("unfinished")
    console.page.reload()
    expect(root).to_have_css("color-scheme", "light")
    expect(console.editor).to_have_text("unfinished")
    console.page.get_by_label("History and examples").select_option("ASK {}")
    expect(console.editor).to_have_text("ASK {}")


def test_a_server_that_is_away(console, people):
    people.kill()
    console.run("ASK {}")
    expect(console.alert).to_have_text("The server does not answer.")
    console.run("DROP ALL")
    expect(console.alert).to_contain_text("The write may have taken effect.")
