"""Windows of rows, for tasks whose rows lend each other words and cannot all be held in memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from itertools import chain, islice

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.core.identity import digest
from recast.dataset.groups import Groups

WINDOW_ROWS = 10_000
Transform = Callable[[list[Example]], Sequence[Sequence[Example]]]


def by_windows(
    examples: Iterable[Example], transform: Transform, *, together: Callable[[Example], Sequence[str]]
) -> Iterator[Example]:
    """Pass the rows through `transform`, about WINDOW_ROWS at a time, and yield the results in the rows' order.

    `transform` gives, for each row of a window, the rows that replace it. A row's window and its place there follow
    from its content, so the order of the source changes nothing. Rows that share a key of `together` share a window.
    """
    stream = iter(examples)
    first = list(islice(stream, WINDOW_ROWS + 1))
    if len(first) <= WINDOW_ROWS:
        yield from chain.from_iterable(_transformed(first, transform))
        return
    with closing(sqlite3.connect("")) as store:
        for window in range(_store_rows(chain(first, stream), together, store)):
            stored = store.execute("SELECT number, row FROM rows JOIN places USING (number) WHERE part = ?", (window,))
            rows = {number: _loaded(json.loads(row)) for number, row in stored}
            results = _transformed(list(rows.values()), transform)
            lines = (json.dumps(list(map(_stored, result))) for result in results)
            store.executemany("UPDATE rows SET row = ? WHERE number = ?", zip(lines, rows))
        for (line,) in store.execute("SELECT row FROM rows ORDER BY number"):
            yield from map(_loaded, json.loads(line))


def _transformed(window: list[Example], transform: Transform) -> list[Sequence[Example]]:
    order = sorted(range(len(window)), key=lambda row: digest(*window[row].texts, window[row].label))
    results = dict(zip(order, transform([window[row] for row in order]), strict=True))
    return [results[row] for row in range(len(window))]


def _store_rows(
    examples: Iterable[Example], together: Callable[[Example], Sequence[str]], store: sqlite3.Connection
) -> int:
    """Write each row and its window to the database. Returns the number of windows."""
    store.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, row TEXT)")
    store.execute("CREATE TABLE places (part INTEGER, number INTEGER, PRIMARY KEY (part, number))")
    groups = Groups()
    for number, example in enumerate(examples):
        groups.add(together(example))
        store.execute("INSERT INTO rows VALUES (?, ?)", (number, json.dumps(_stored(example))))
    group_of = groups.of_items()
    # A power of two, so that a few rows more or fewer seldom change it.
    windows = 2 ** ((len(group_of) - 1) // WINDOW_ROWS).bit_length()
    places = ((groups.content_key(group) % windows, number) for number, group in enumerate(group_of))
    store.executemany("INSERT INTO places VALUES (?, ?)", places)
    return windows


def _stored(example: Example) -> dict:
    """Without a source's own annotation, which no pair has."""
    return asdict(replace(example, roles=None, given=None, document=None))


def _loaded(row: dict) -> Example:
    rejection = Rejection(**row["rejection"]) if row["rejection"] else None
    example = Example(**row)
    return replace(example, texts=tuple(example.texts), shares=tuple(example.shares), rejection=rejection)


def same_premise(example: Example) -> list[str]:
    """Keys for `together` that keep the rows of one premise in one window."""
    return [example.texts[0]]
