"""Telling each sentence of an annotated file which document it stands in."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from recast.annotation.examples import Example
from recast.annotation.given import Place

MAX_DOCUMENT_SENTENCES = 5000  # A longer document is held in memory a part at a time.


class DocumentStart(NamedTuple):
    """A document, or a part of one, and the line on which it starts.

    `binds` says that its sentences belong in one split.
    """

    name: str
    line: int
    binds: bool = True

    @classmethod
    def named(cls, name: str, file: str, line: int) -> "DocumentStart":
        """The start of a document. No name, or a mere number, is unique only within a file, so the file's is added."""
        if name and not name.isdigit():
            return cls(name, line)
        local_name = name or f"line-{line}"
        return cls(f"{file}:{local_name}", line)


def in_documents(examples: Iterable[tuple[Example, DocumentStart | None]]) -> Iterator[Example]:
    """The examples, each with its `document` and with the key that keeps that document in one split."""
    for start, pairs in groupby(examples, key=lambda pair: pair[1]):
        stream = (example for example, _ in pairs)
        if start is None:
            yield from stream
            continue
        for first in stream:
            part = [first, *islice(stream, MAX_DOCUMENT_SENTENCES - 1)]
            _place(part, start)
            yield from part


def _place(examples: list[Example], start: DocumentStart) -> None:
    sentences = []
    for example in examples:
        if start.binds:
            example.shares = (*example.shares, f"document:{start.name}")
        if example.given:
            sentences.append(example.given)
            example.document = Place(start.name, sentences, len(sentences) - 1)
