"""How many rows a build has, and how long the rest will take."""

import logging
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path

from recast.core.errors import RecastError
from recast.sources.reader import SourceReader

_QUICK_SECONDS = 2.0  # A build that ends within this counts nothing.
_COUNTING_SHARE = 0.05  # of the build's time


@contextmanager
def without_warnings() -> Iterator[None]:
    """For a further reading of the sources. The build's own reading gives its warnings."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)


class Forecast:
    """The rows done and, once it is known, their total.

    Sources are streamed, so files are counted by a second reading. That runs ahead of the build in short turns, and
    never takes more than a small share of its time.

    Args:
        reader: the build's reader.
        sources: what the user passed, which may know its own length.
    """

    def __init__(self, reader: SourceReader, sources: object) -> None:
        self.done = 0
        self.total: int | None = None
        self._counted = 0
        self._counting_seconds = 0.0
        self._ahead: Iterator[object] | None = None
        self._first_rows = 0
        self._first_time = 0.0
        if all(isinstance(source, Path) for source in reader.sources):
            self._ahead = iter(SourceReader(reader.sources, reader.options, reader.wants_pairs))
        elif len(reader.sources) == 1 and isinstance(sources, Sized) and not isinstance(sources, str | dict):
            self.total = len(sources)

    def advance(self, rows: int) -> None:
        """Note that so many more rows are done."""
        if not self.done:  # The first rows also paid for loading the models, so the pace is measured after them.
            self._first_rows = rows
            self._first_time = time.monotonic()
        self.done += rows
        if self._ahead and self._seconds > _QUICK_SECONDS:
            self._count(self._ahead, _COUNTING_SHARE * self._seconds - self._counting_seconds)
        if self.total is not None and self.total < self.done:  # A task may add rows of its own.
            self.total = None

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._first_time

    def _count(self, ahead: Iterator[object], seconds: float) -> None:
        start = time.monotonic()
        try:
            with without_warnings():
                while time.monotonic() - start < seconds:
                    next(ahead)
                    self._counted += 1
        except StopIteration:
            self.total = self._counted
            self._ahead = None
        except (RecastError, OSError):  # The build will meet the same fault, and report it.
            self._ahead = None
        self._counting_seconds += time.monotonic() - start

    def seconds_left(self) -> float:
        """A low estimate. Of a stream whose end is unknown, as much is taken to be left as is done."""
        timed_rows = self.done - self._first_rows
        if not timed_rows:
            return 0.0
        rows_left = max(self._counted - self.done, timed_rows) if self.total is None else self.total - self.done
        return rows_left * self._seconds / timed_rows
