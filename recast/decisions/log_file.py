"""`corrections.jsonl` on disk: lines are only ever added, and all of one addition or none."""

import json
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError
from pydantic_core import from_json

from recast.core.errors import InputError, describe, require_version
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.decisions.decision import CORRECTIONS_VERSION, Decision
from recast.storage.cache import cache_folder
from recast.storage.files import naming
from recast.storage.reading import numbered_lines

logger = logging.getLogger(__name__)

CORRECTIONS_FILE = "corrections.jsonl"
CUT_SHORT = "the last line is cut short, so its decision is lost; restore the file from a copy, or decide it again"
Upgrade = Callable[[Json], list[Json]]  # From a stored line, the decisions that it stands for in the present format.


def cut_line(path: Path) -> tuple[int, bytes] | None:
    """The last line and its number, if it neither ends nor is whole."""
    with path.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - 1))
        if log.read(1) in (b"", b"\n"):
            return None
    for number, line in deque(numbered_lines(path), maxlen=1):
        try:
            json.loads(line)
        except ValueError:
            return number, line
    return None


def _decisions_in(row: object, upgrade: Upgrade, where: str) -> list[Decision]:
    stored = row if isinstance(row, dict) else {}
    require_version(stored.get("format_version"), tuple(range(1, CORRECTIONS_VERSION + 1)), where)
    try:
        return list(map(Decision.model_validate, upgrade(stored)))
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{where}: not a decision; mend or remove the line") from error


def read_decisions(path: Path, upgrade: Upgrade) -> Iterator[tuple[int, Decision]]:
    """The decisions of a log, each with its line. A last line that is cut short gives a warning."""
    for number, line in numbered_lines(path):
        try:
            row = from_json(line.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            if not line.endswith(b"\n"):
                logger.warning("%s:%d: %s", path, number, CUT_SHORT)
                return
            raise InputError(f"{path}:{number}: not JSON ({error}); mend or remove the line") from error
        for decision in _decisions_in(row, upgrade, f"{path}:{number}"):
            yield number, decision


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep every other process from adding to this log."""
    lock = cache_folder("locks") / identity_of(str(path.resolve()))
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        yield


def _end_last_line(path: Path) -> None:
    """Make the log end at a line's end: finish a whole last line, or move one that is cut short to a file beside it."""
    with path.open("a+b") as log:
        if cut := cut_line(path):
            with path.with_suffix(".damaged").open("ab") as kept:
                kept.write(cut[1] + b"\n")
            log.truncate(log.tell() - len(cut[1]))
        log.seek(max(0, log.seek(0, os.SEEK_END) - 1))
        if log.read(1) not in (b"", b"\n"):
            log.write(b"\n")


def append_lines(path: Path, new: Iterable[str]) -> int:
    """Add lines to a `locked` log, and return its new size. After a full disk or Ctrl-C it has none of them."""
    lines = "".join(new).encode()
    with naming(path):
        _end_last_line(path)
        size = path.stat().st_size
        try:
            with path.open("ab") as log:
                log.write(lines)
                log.flush()
                os.fsync(log.fileno())
        except BaseException:
            os.truncate(path, size)
            raise
    return size + len(lines)
