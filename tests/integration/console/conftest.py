"""One headless Chromium for all the console's tests.

visit     visit(URL) opens a tab; a fault in it, such as a request elsewhere, fails the test
people    a server of the test's own, with examples/people.ttl
console   a tab on that server's query page
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.integration.console.driver import Console
from tests.integration.harness import ROOT, SingleProcess

PATIENCE_MS = 60_000


# Playwright keeps an event loop running, which must end before the tests that use asyncio.
@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    chromium = shutil.which("chromium")
    assert chromium, "scripts/test.sh installs chromium"
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", only_loopback]
        )


@pytest.fixture
def visit(browser):
    consoles = []

    def open_tab(url, fragment="", **options):
        context = browser.new_context(locale="en", **options)
        context.set_default_timeout(PATIENCE_MS)
        consoles.append(Console(context.new_page(), url))
        consoles[-1].open(fragment)
        return consoles[-1]

    yield open_tab
    for each in consoles:
        each.page.context.close()
    assert [fault for each in consoles for fault in each.faults] == []


@pytest.fixture
def people(launch):
    server = launch(SingleProcess)
    server.client.add((ROOT / "examples" / "people.ttl").read_text())
    return server


@pytest.fixture
def console(people, visit):
    return visit(people.url)
