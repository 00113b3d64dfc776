"""Fixtures for the pages. SPARRING_SCREENSHOTS names a folder to keep pictures in."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = {"width": 1200, "height": 860}, {"width": 390, "height": 740}
PATIENCE = 60_000  # milliseconds
SCREENSHOTS = os.environ.get("SPARRING_SCREENSHOTS")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The page pauses for people to follow a game.
_HURRY = "{ const wait = setTimeout; window.setTimeout = (work, time) => wait(work, time / 10); }"


@pytest.fixture(scope="module")
def browser():
    """Chromium, or with SPARRING_BROWSER=firefox the system's Firefox."""
    name = os.environ.get("SPARRING_BROWSER", "chromium")
    if not (program := shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if name == "firefox":
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def new_page(browser, site):
    """Each is of a browser of its own. An error in a script, or a request elsewhere, is a fault."""
    faults = []

    def new_page(address=site.address):
        context = contexts.enter_context(browser.new_context(base_url=address, viewport=PHONE))
        context.add_init_script(_HURRY)
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        return page

    with ExitStack() as contexts:
        yield new_page
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


def look(page, name):
    """Nothing sticks out sideways, at a desk or on a phone."""
    for size, scheme in [(DESKTOP, "light"), (PHONE, "dark")]:
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if SCREENSHOTS:
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(SCREENSHOTS, f"{name}-{size['width']}.png"), full_page=True)
