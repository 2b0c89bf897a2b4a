"""Drives the console in a browser, as a user would."""

import re
from collections.abc import Callable
from typing import Any

from playwright.sync_api import ConsoleMessage, Locator, Page, Route, expect


class Console:
    """One tab. `faults` gathers what no page may do, whatever the test."""

    def __init__(self, page: Page, url: str) -> None:
        self.page, self.url = page, url
        self.faults: list[str] = []
        self.editor = page.get_by_role("textbox", name="Query")
        self.rows = page.locator("tbody tr:visible")
        self.alert = page.get_by_role("alert")
        page.context.on("request", lambda request: self._check_origin(request.url))
        page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error}"))
        page.on("console", self._check_message)

    def open(self, fragment: str = "") -> None:
        self.page.goto(f"{self.url}/#{fragment}")

    def write(self, text: str) -> None:
        self.editor.press("Control+a")
        self.page.keyboard.insert_text(text)

    def run(self, text: str, keys: str = "Control+Enter") -> None:
        self.write(text)
        self.editor.press(keys)

    def profile(self, text: str) -> None:
        self.run(text, "Control+Shift+Enter")

    def text(self) -> str:
        return "\n".join(self.editor.locator(".cm-line").all_text_contents())

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name: str) -> None:
        self.page.get_by_role("link", name=name, exact=True).click()

    def view(self, name: str) -> None:
        self.page.get_by_role("tab", name=name).click()

    def region(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def ask(self, words: str) -> None:
        self.page.get_by_label("Keywords").fill(words)
        self.page.get_by_label("Keywords").press("Enter")

    def choose(self, region: str, text: str) -> None:
        self.region(region).get_by_role("link", name=text).first.click()

    def expect_results(self, *labels: str) -> None:
        expect(self.region("Results").locator("li bdi")).to_have_text(labels)

    def expect_text(self, text: str) -> None:
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def expect_rows(self, *rows: list[str], within: Locator | None = None) -> None:
        found = within.locator("tbody tr") if within else self.rows
        expect(found.locator("td")).to_have_text([cell for row in rows for cell in row])

    def expect_graph(self, labels: set[str], edges: int) -> None:
        size = f"^{len(labels)} nodes?, {edges} edges?$"
        expect(self.page.locator(".explorer:visible .size")).to_have_text(re.compile(size))
        assert set(self._drawn()) == labels

    def expect_nodes_apart(self) -> None:
        self.page.wait_for_function(
            """() => {
                 const nodes = document.querySelector(".canvas")._cyreg.cy.nodes();
                 const places = nodes.map(n => JSON.stringify(n.renderedPosition()));
                 return new Set(places).size === nodes.length;
               }"""
        )

    def hold(self, pattern: str) -> Callable[[], None]:
        """Keeps requests from the server until the result is called."""
        held: list[Route] = []
        released = False

        def intercept(route: Route) -> None:
            if released:
                route.continue_()
            else:
                held.append(route)

        def release() -> None:
            nonlocal released
            released = True
            for route in held:
                route.continue_()

        self.page.route(pattern, intercept)
        return release

    def click_node(self, label: str) -> None:
        self.page.get_by_role("img", name="Graph").click(position=self._drawn()[label])

    def _drawn(self) -> Any:
        """Where Cytoscape has drawn each label's node."""
        return self.page.get_by_role("img", name="Graph").evaluate(
            """canvas => Object.fromEntries(
                 canvas._cyreg.cy.nodes().map(n => [n.data("label"), n.renderedPosition()]))"""
        )

    def _check_origin(self, url: str) -> None:
        if not url.startswith(f"{self.url}/"):
            self.faults.append(f"a request for {url}")

    def _check_message(self, message: ConsoleMessage) -> None:
        """The browser reports each breach of the Content-Security-Policy as an error."""
        refused_request = message.text.startswith("Failed to load resource")
        # Chromium itself, in no script, tries to carry a selection's colour over to typed text.
        typed_over = "inline style" in message.text and "/console/" not in message.location["url"]
        if message.type == "error" and not refused_request and not typed_over:
            self.faults.append(message.text)
