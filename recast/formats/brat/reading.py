"""Reading an .ann file, and the text beside it."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from recast.core.errors import InputError, require_version
from recast.core.json_rows import Json
from recast.formats.brat.names import KNOWN_FILE, KNOWN_VERSION, SET, unescaped, unnumbered
from recast.formats.common.tools.offsets import place_spans
from recast.formats.common.tools.texts import (
    Annotation,
    Log,
    ToolRelation,
    ToolSpan,
    ToolText,
    checked_known,
)
from recast.storage.reading import read_settings
from recast.storage.text_files import open_bytes, read_lines, refuse_oversize

_TEXT_BOUND = re.compile(r"(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*) *(?:\t(.*))?", re.DOTALL)
# Events stand for their triggers, and attributes may belong to relations, so the kinds are read in this order.
_ORDER_OF_KINDS = "TER*AMN#"


def _read_text(file: Path, encoding: str) -> tuple[str, bool]:
    """With its line ends as they are, because offsets count them; and whether it began with a byte-order mark."""
    with open_bytes(file, encoding) as stream:
        refuse_oversize(file)
        raw = stream.read()
        text = raw.decode(encoding)
        if "\0" in text:
            raise UnicodeError
    return text.removeprefix("\ufeff"), raw.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


@lru_cache(maxsize=1)
def _known_records(file: Path, _changed: int) -> Json:
    stored = read_settings(file)
    require_version(stored.get("format_version"), (1, KNOWN_VERSION), file)
    return stored.get("texts", {})


def _known(file: Path) -> list[Json]:
    index = file.with_name(KNOWN_FILE)
    if not index.is_file():
        return []
    try:
        known = _known_records(index, index.stat().st_mtime_ns).get(file.stem)
        return checked_known(known or [])
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{index}: is damaged; restore it, or delete it") from error


def _arguments(fields: list[str]) -> list[tuple[str, str]]:
    """From fields such as Theme:T3, each role and its id."""
    if not all(":" in field for field in fields):
        raise ValueError("each argument must be ROLE:ID")
    return [(field.rpartition(":")[0], field.rpartition(":")[2]) for field in fields]


class _Standoff:
    """Reads the lines of one .ann file into a text."""

    def __init__(self, text: ToolText, log: Log) -> None:
        self._text = text
        self._log = log
        self._by_id: dict[str, Annotation] = {}
        self._declared: dict[str, int] = {}
        self._events: list[tuple[int, ToolSpan, list[tuple[str, str]]]] = []

    def read(self, lines: Iterator[tuple[int, str]]) -> None:
        """Take in numbered lines."""
        rows = []
        for number, line in lines:
            name, _, body = line.partition("\t")
            if not body.strip() or not name or name[0] not in _ORDER_OF_KINDS or " " in name.strip():
                self._fault("annotation-syntax", number, "expected an id such as T1, a tab, and an annotation")
            elif name[0] != "*" and self._declared.setdefault(name.strip(), number) != number:
                self._fault("id-duplicate", number, f"the id {name} is also on line {self._declared[name.strip()]}")
            else:
                rows.append((number, name.strip(), body))
        readers = (self._span, self._event, self._relation, self._equivalence, self._attribute, self._attribute)
        read_of_kind = dict(zip(_ORDER_OF_KINDS, (*readers, self._normalisation, self._comment), strict=True))
        for number, name, body in sorted(rows, key=lambda row: _ORDER_OF_KINDS.index(row[1][0])):
            with self._log.reading(name, self._text.file, number):
                read_of_kind[name[0]](number, name, body)
        self._add_roles()

    def _fault(self, code: str, line: int, message: str) -> None:
        self._log.fault(code, self._text.file, line, message)

    def _find(self, name: str, line: int) -> Annotation | None:
        """One that was declared but could not be read has been reported already."""
        if name not in self._declared:
            self._fault("annotation-reference", line, f"there is no annotation {name}")
        return self._by_id.get(name)

    def _span(self, line: int, name: str, body: str) -> None:
        match = _TEXT_BOUND.fullmatch(body)
        if not match:
            raise ValueError("expected a label, a start and an end, and after a tab the words")
        offsets = list(map(int, re.findall(r"\d+", match[2])))
        stretches = list(zip(offsets[::2], offsets[1::2]))
        span = ToolSpan(label=unescaped(match[1]), line=line, stretches=stretches, quote=match[3] or None)
        self._by_id[name] = span
        self._text.spans.append(span)

    def _event(self, line: int, name: str, body: str) -> None:
        (_, trigger_id), *arguments = _arguments(body.split())
        trigger = self._find(trigger_id, line)
        if isinstance(trigger, ToolSpan):
            self._by_id[name] = trigger
            self._events.append((line, trigger, arguments))

    def _add_roles(self) -> None:
        """Several events may share a trigger, and a role that they share too is one edge."""
        lines: dict[tuple[str, ToolSpan, Annotation | None], int] = {}
        for line, trigger, arguments in self._events:
            for role, name in arguments:
                lines.setdefault((unnumbered(role), trigger, self._find(name, line)), line)
        for (role, trigger, argument), line in lines.items():
            self._join(line, role, trigger, argument)

    def _join(self, line: int, label: str, source: Annotation | None, target: Annotation | None) -> Annotation | None:
        if isinstance(source, ToolSpan) and isinstance(target, ToolSpan):
            relation = ToolRelation(label=unescaped(label), line=line, source=source, target=target)
            self._text.relations.append(relation)
            return relation
        if source and target:
            self._log.note("relation to a relation left out", self._text.file, line)
        return None

    def _relation(self, line: int, name: str, body: str) -> None:
        label, *fields = body.partition("\t")[0].split()
        arguments = _arguments(fields)
        if [role for role, _ in arguments] == ["Arg2", "Arg1"]:
            arguments.reverse()
        match arguments:
            case [(_, source), (_, target)]:
                relation = self._join(line, label, self._find(source, line), self._find(target, line))
            case _:
                raise ValueError("a relation has a label and two arguments")
        if relation:
            self._by_id[name] = relation

    def _equivalence(self, line: int, _name: str, body: str) -> None:
        label, *names = body.split()
        for source, target in pairwise([self._find(name, line) for name in names]):
            self._join(line, label, source, target)

    def _set(self, line: int, owner_id: str, name: str, value: str) -> None:
        owner = self._find(owner_id, line)
        if owner is None:
            return
        if owner.attributes.setdefault(name, value) != value:
            self._log.note("second value of an attribute left out", self._text.file, line)
        owner.attribute_lines.setdefault(name, line)

    def _attribute(self, line: int, _name: str, body: str) -> None:
        match body.strip().split(maxsplit=2):
            case [name, owner]:
                self._set(line, owner, unescaped(name), SET)
            case [name, owner, value]:
                self._set(line, owner, unescaped(name), unescaped(value))
            case _:
                raise ValueError("an attribute has a name, an annotation's id, and perhaps a value")

    def _normalisation(self, line: int, _name: str, body: str) -> None:
        match body.partition("\t")[0].split(maxsplit=2):
            case [_, owner, entry]:
                if annotation := self._find(owner, line):
                    annotation.normalisations.append(entry)
            case _:
                raise ValueError("a normalisation has a kind, an annotation's id, and RESOURCE:ID")

    def _comment(self, _line: int, _name: str, body: str) -> None:
        self._text.comments.append(body.partition("\t")[2])


def read_text(file: Path, encoding: str, log: Log) -> ToolText:
    """The text that an .ann file annotates. The folder stands in for its annotator."""
    beside = [file.with_suffix(".txt"), file.with_suffix(".TXT")]
    source = next((path for path in beside if path.is_file()), None)
    if not source:
        raise InputError(f"{file}: its text, {beside[0].name}, is not beside it")
    content, has_mark = _read_text(source, encoding)
    # brat counts a byte-order mark as a character, so a space takes its place.
    text = ToolText(name=file.stem, text=" " * has_mark + content, file=file, is_document=True, known=_known(file))
    standoff = _Standoff(text, log)
    lines = enumerate(read_lines(file, encoding), 1)
    standoff.read((number, line.rstrip("\n").lstrip(" ")) for number, line in lines if line.strip())
    place_spans(text, log, has_mark=has_mark)
    return text
