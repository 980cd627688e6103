"""Real servers, and real Chromium."""

import shutil

import pytest
from browsing import serving, watched_page
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def site(wheel_build):
    with serving(wheel_build[0]) as address:
        yield address


@pytest.fixture(scope="session")
def small_site(small_world):
    with serving(small_world.db) as address:
        yield address


@pytest.fixture(scope="module")  # No longer: Playwright holds the event loop that the editor's tests need.
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # Playwright would turn off the cache from which people's browsers answer Back.
        yield playwright.chromium.launch(executable_path=CHROMIUM, ignore_default_args=["--disable-back-forward-cache"])


@pytest.fixture
def page(browser, site):
    """On the installed wheel, with no C++ sources."""
    with watched_page(browser, site) as page:
        yield page


@pytest.fixture
def small_page(browser, small_site):
    """On the made-up TensorFlow, which has them."""
    with watched_page(browser, small_site) as page:
        yield page
