import contextlib
import os
import shutil

import pytest

import evodrome
from evodrome.studio.app import Studio
from evodrome.studio.server import serving
from evodrome.studio.workbench import Workbench
from tests.studio.client import PATIENCE, Client


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    """Runs of a champion that laps, and of one that crashes."""
    folder = tmp_path_factory.mktemp("drivers")
    options = {"seed": 1, "threads": 1}
    return (
        evodrome.train("racing-classic", generations=15, out=folder / "good", **options),
        evodrome.train(
            "racing-classic", generations=1, population=2, out=folder / "bad", **options
        ),
    )


@pytest.fixture
def studio(tmp_path):
    """A client of a real server, whose runs are in `studio.folder`."""
    folder = tmp_path / "runs"
    with (
        serving(Studio(Workbench(folder, hardware={"threads": 1})), port=0) as address,
        contextlib.closing(Client(address)) as client,
    ):
        client.folder = folder
        yield client


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        # Without a graphics card, plain software drawing costs far less than an emulated one.
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page that must end with no error in its console."""
    page, errors = browser.new_page(viewport={"width": 1000, "height": 640}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    page.context.close()
    assert errors == []
