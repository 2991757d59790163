"""Finding a spaCy model: a path, an installed package, or a pinned conda-forge package fetched into the cache."""

import asyncio
import importlib.util
import tempfile
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock

from recast.core.errors import InputError, first_line, unknown_name
from recast.core.progress import Progress, silent
from recast.storage.cache import cache_folder

ATTEMPTS = 3
INDEX_SECONDS = 90
SLOWEST_BYTES_A_SECOND = 100_000
DEFAULT_MODEL = "en_core_web_md"
_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro sl sv"
# The pipeline that each language gets by default.
PIPELINES = {"en": DEFAULT_MODEL} | {code: f"{code}_core_news_md" for code in _NEWS_LANGUAGES.split()}
PIPELINES["zh"] = "zh_core_web_md"
_ENGLISH_MODELS = ("en_core_web_sm", DEFAULT_MODEL, "en_core_web_lg", "en_core_web_trf")
PINNED = dict.fromkeys([*_ENGLISH_MODELS, *PIPELINES.values()], "3.8.0")


def _data_folder(root: Path) -> Path | None:
    return next((config.parent for config in sorted(root.rglob("config.cfg"))), None)


def model_folder(name: str, progress: Progress = silent) -> Path:
    """The folder that holds the model's config.cfg. A pinned model that is not installed is fetched."""
    if Path(name).is_dir() and (folder := _data_folder(Path(name))):
        return folder.resolve()
    package = importlib.util.find_spec(name) if name.isidentifier() else None
    if package and package.origin and (folder := _data_folder(Path(package.origin).parent)):
        return folder
    if name not in PINNED:
        others = ["an installed spaCy model or its folder", "or an installed parser such as stanza"]
        raise unknown_name("parser", name, [*_ENGLISH_MODELS, *others])
    target = cache_folder("models") / f"{name}-{PINNED[name]}"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{target.name}.lock")):
        if not target.exists():
            progress(f"Fetching {name}", 0, None)
            _fetch(name, target)
            progress(f"Fetching {name}", 1, 1)
    if not (folder := _data_folder(target)):
        raise InputError(f"{target}: the cached model is damaged; run `recast cache --clear models`")
    return folder


def _fetch(name: str, target: Path) -> None:
    from rattler import Gateway, package_streaming
    from rattler.networking import Client

    async def download(into: Path) -> None:
        gateway = Gateway(cache_dir=into.parent / "index")
        query = gateway.query(["conda-forge"], ["noarch"], [f"spacy-model-{name}=={PINNED[name]}"], recursive=False)
        found = await asyncio.wait_for(query, INDEX_SECONDS)
        package = max((record for records in found for record in records), key=lambda record: record.build_number)
        fetch = package_streaming.download_and_extract(Client(), package.url, into, package.sha256)
        await asyncio.wait_for(fetch, INDEX_SECONDS + (package.size or 0) / SLOWEST_BYTES_A_SECOND)

    for attempts_left in reversed(range(ATTEMPTS)):
        with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
            try:
                _run_apart(download(Path(scratch) / "model"))
            except Exception as error:  # The library's errors share no base class.
                if attempts_left:
                    continue
                advice = "install it with `python -m spacy download`, or pass its folder with --parser"
                raise InputError(f"cannot fetch the parser {name} ({first_line(error)[:80]}); {advice}") from error
            (Path(scratch) / "model").rename(target)
            return


def _run_apart(work: Any) -> None:
    """On a thread of its own, because a notebook's already runs an event loop. Ctrl-C cancels it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    running = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        running.result()
    finally:
        running.cancel()
        loop.call_soon_threadsafe(loop.call_later, 0.1, loop.stop)
