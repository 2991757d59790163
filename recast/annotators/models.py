"""The pretrained models that annotators ask: each is loaded once, only when needed, and its answers are cached."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from recast.core.identity import Stage, identity_of
from recast.models.checkpoints import Checkpoint, ModelUnavailable
from recast.models.encoder import DeviceOptions
from recast.models.pinned import pinned
from recast.storage.cache import remembered
from recast.tasks.task import Item

NO_MODEL = "none"
_RETRY_SECONDS = 300  # Offline, each attempt can take as long as a time-out.
_failures: dict[str, tuple[float, ModelUnavailable]] = {}


@dataclass(frozen=True)
class AskedModel:
    """A model as an annotator names it. Two are equal if they would give the same answers, so one is a key for what
    it loads.

    Attributes:
        name: what the user called it.
        source: where to load it from: its folder, or its name with the revision that was found.
    """

    name: str
    source: str
    revision: str
    identity: str
    options: DeviceOptions = field(default_factory=DeviceOptions)


@lru_cache(maxsize=8)
def _found(name: str, _files: tuple) -> AskedModel:
    is_folder = Path(name).is_dir()
    checkpoint = Checkpoint(name if is_folder else pinned(name), "the model's option")
    source = name if is_folder else f"{name.partition('@')[0]}@{checkpoint.revision}"
    return AskedModel(name, source, checkpoint.revision, checkpoint.identity())


def find_model(name: str) -> AskedModel:
    """A default model is taken at its pinned revision. Raises ModelUnavailable."""
    if name in _failures and time.monotonic() < _failures[name][0]:
        raise _failures[name][1]
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    try:
        return _found(name, tuple((file.name, file.stat().st_mtime_ns) for file in files))
    except ModelUnavailable as error:
        _failures[name] = time.monotonic() + _RETRY_SECONDS, error
        raise


def model_identity(name: str) -> str | None:
    """The identity of the model, or None for "none" and for a model that cannot be had."""
    with suppress(ModelUnavailable):
        return None if name == NO_MODEL else find_model(name).identity
    return None


def ask(
    name: str, items: Sequence[Item], answer: Callable[[AskedModel, list[Any]], Sequence[Any]], stage: Stage
) -> list[Any]:
    """A model's JSON answer for each item, from the cache where that has it.

    Args:
        name: of the model.
        items: their options say where it runs, and whether to use the cache.
        answer: from the model and the tokens of some items, gives their answers.
        stage: the version of `answer`, for the cache.
    """
    model = replace(find_model(name), options=DeviceOptions.among(items[0].options))
    keys = [json.dumps([sentence.tokens for sentence in item.sentences]) for item in items]
    identity = identity_of(model.identity, model.options.recorded(), stage) if items[0].options.cache else None

    def work(missing: list[str]) -> Sequence[Any]:
        return answer(model, list(map(json.loads, missing)))

    found = remembered(identity, keys, work)
    for item in items:
        item.models[name] = {"revision": model.revision}
    return [found[key] for key in keys]


@contextmanager
def needing_models(way_out: str) -> Iterator[None]:
    """Add to the error for a model that cannot be had how to do without it. That is never done unasked."""
    try:
        yield
    except ModelUnavailable as error:
        raise ModelUnavailable(f"{error}. {way_out}") from error
