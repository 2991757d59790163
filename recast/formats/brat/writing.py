"""Writing texts and their .ann files."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from recast.formats.brat.conf import Values
from recast.formats.brat.names import KNOWN_FILE, KNOWN_VERSION, SET, escaped
from recast.formats.common.tools.texts import ToolText
from recast.storage.files import write_json, write_text

_WITHIN_A_LINE = re.compile(r"[^\n]+")


class _Standoff:
    """One text and its lines of annotations, as records are added to it."""

    def __init__(self, values: Values) -> None:
        self.text = ""
        self.lines: list[str] = []
        self._counts: Counter[str] = Counter()
        self._values = values

    def _add_line(self, kind: str, body: str, attributes: dict[str, str]) -> str:
        """Returns the new annotation's id."""
        self._counts[kind] += 1
        name = f"{kind}{self._counts[kind]}"
        self.lines.append(f"{name}\t{body}\n")
        for attribute, value in attributes.items():
            self._values[attribute].add(value)
            written = "" if value == SET else f" {escaped(value)}"
            self._add_line("A", f"{escaped(attribute)} {name}{written}", {})
        return name

    def add(self, shown: ToolText) -> None:
        """Add a record, after a blank line. brat wants a span in parts where it crosses a line's end."""
        offset = len(self.text) + bool(self.text)
        self.text = f"{self.text}\n{shown.text}\n" if self.text else f"{shown.text}\n"
        names = {}
        for span in shown.spans:
            pieces: list[re.Match[str]] = []
            for start, end in span.stretches:
                pieces += _WITHIN_A_LINE.finditer(shown.text, start, end)
            offsets = ";".join(f"{offset + piece.start()} {offset + piece.end()}" for piece in pieces)
            words = " ".join(piece[0] for piece in pieces)
            names[span] = self._add_line("T", f"{escaped(str(span.label))} {offsets}\t{words}", span.attributes)
        for relation in shown.relations:
            body = f"{escaped(str(relation.label))} Arg1:{names[relation.source]} Arg2:{names[relation.target]}"
            self._add_line("R", body, relation.attributes)


def write_texts(records: Iterable[ToolText], folder: Path, values: Values, *, records_a_text: int) -> None:
    """A .txt and an .ann file for every few records, and the file by which recast knows the records again.

    Args:
        records: each as a text of its own.
        folder: where they go.
        values: collects the values of the attributes.
        records_a_text: how many are joined in one file.
    """
    known = {}
    stream = iter(records)
    for number, batch in enumerate(iter(lambda: list(islice(stream, records_a_text)), []), 1):
        standoff = _Standoff(values)
        for shown in batch:
            standoff.add(shown)
        name = f"{number:05}"
        known[name] = [shown.known[0] for shown in batch]
        write_text(folder / f"{name}.txt", standoff.text)
        write_text(folder / f"{name}.ann", "".join(standoff.lines))
    write_json(folder / KNOWN_FILE, {"format_version": KNOWN_VERSION, "texts": known})
