import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import FIXTURES, SOURCES
from hypothesis import HealthCheck, settings

import recast
from recast.storage.cache import cache_folder

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models():
    """The user's own folder of parser models, so that they are fetched once."""
    cache_folder("models").mkdir(parents=True, exist_ok=True)
    return cache_folder("models")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory, models):
    """One for all the processes of a run, so that each fixture is parsed and encoded once."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "cache"
    folder.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        (folder / "models").symlink_to(models)
    os.environ["RECAST_CACHE"] = str(folder)


@pytest.fixture
def empty_cache(tmp_path, models, monkeypatch):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/models").symlink_to(models)
    monkeypatch.setenv("RECAST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The dataset of a task's fixture, built once. Tests must not change it."""
    root = tmp_path_factory.mktemp("built")

    def dataset(task):
        if not (root / task).exists():
            recast.build(task, FIXTURES / SOURCES[task], root / task)
        return root / task

    return dataset


@pytest.fixture
def copy_of(built, tmp_path):
    return lambda task: Path(shutil.copytree(built(task), tmp_path / task))


@pytest.fixture(scope="session")
def corpora():
    if not Path(os.environ.get("RECAST_CORPORA", "unset")).is_dir():
        pytest.skip("RECAST_CORPORA does not name the folder of corpora")
    return Path(os.environ["RECAST_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def wordnet(corpora):
    import nltk

    nltk.data.path.append(str(corpora / "nltk_data"))


@pytest.fixture(scope="session")
def window():
    """One for all tests, since a new tab costs half as much as a new window."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-gpu"]
        window = playwright.chromium.launch(executable_path=chromium, args=flags).new_context()
        window.new_page()  # The window would close with its last tab.
        yield window


@pytest.fixture
def page(window):
    opened, errors = window.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.close()
    assert not errors
