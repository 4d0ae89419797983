"""A headless Chromium that makes no requests of its own, and pages that may ask only for what is theirs."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pages.browsing import installed

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium", "chromium-browser")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page. By the test's end it must have asked for nothing beyond `home`, and broken no script or policy."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(TIMEOUT_MS)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))

    def opened(home, path="", *, may_also_ask=(), size=None):
        own = (home + "/" if home.startswith("http") else home, "blob:", "data:", *may_also_ask)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        if size:
            page.set_viewport_size(size)
        page.goto(home + path)
        return page

    yield opened
    assert page.evaluate("window.ran") is None
    page.close()
    assert faults == []
