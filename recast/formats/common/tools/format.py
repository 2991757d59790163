"""The format of an annotation tool, whose annotations count characters and may be by several people."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar

from recast.core.errors import MAX_LINE_LENGTH
from recast.core.json_rows import Json
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.json_items import json_items
from recast.formats.common.tools.texts import Log, ToolText
from recast.storage.text_files import open_bytes

_BEFORE_AN_ITEM = re.compile(r"[\s\[,]*+(?=\{)")
_LEFT_BY_TOOLS = ("_input_hash", "Comments")
_HEAD_BYTES = 1 << 16
_SNIFFED_ITEMS = 20


class ToolFormat(Format):
    """The files of one annotation tool.

    Attributes:
        one_text_a_file: whether a file is one text, so that its folder tells its annotator and its split.
        text_suffix: that of the file beside the annotations, if the text stands in one of its own.
        passed_over: the names, less their suffixes, of files in its folders that hold nobody's annotations.
        lists_unread_texts: whether a text that nobody opened looks like one in which nothing was found.
        has_passes: whether its users often write one file for each label, over the same texts.
        holds_details: whether it can hold spans in parts, and attributes of relations.
        full_export: what to export, if the tool also has a shorter layout that leaves annotations out.
    """

    one_text_a_file: ClassVar[bool] = False
    text_suffix: ClassVar[str] = ""
    passed_over: ClassVar[tuple[str, ...]] = ()
    lists_unread_texts: ClassVar[bool] = False
    has_passes: ClassVar[bool] = False
    holds_details: ClassVar[bool] = False
    full_export: ClassVar[str] = ""

    @abstractmethod
    def read_texts(self, file: InputFile, log: Log) -> Iterator[ToolText]:
        """Yield each annotator's version of each text. The `log` is told of the file's faults."""


def head_of(file: InputFile, size: int = _HEAD_BYTES) -> str:
    """The start of a file, which need not be sound text."""
    with open_bytes(file.path, file.encoding) as stream:
        raw = stream.read(size)
        if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # So that the error names the encoding, and not the format.
            raw[:2].decode(file.encoding)
    return raw.decode(file.encoding, errors="replace").lstrip("\ufeff \t\r\n")


def _is_a_record(item: Json) -> bool:
    """One that went through Prodigy or doccano still has its targets, but they are no longer its labels."""
    return not item.keys().isdisjoint(("targets", "format_version")) and item.keys().isdisjoint(_LEFT_BY_TOOLS)


@lru_cache(maxsize=1)  # Each tool asks about the same file in turn.
def first_items(file: InputFile) -> list[Json]:
    """The first objects of a JSON file, as far as they are sound. There are none if they are our own records."""
    is_numbered = file.path.name.isdigit()  # Cloud storage names files by number.
    head = head_of(file, MAX_LINE_LENGTH) if file.suffix in JsonToolFormat.suffixes or is_numbered else ""
    items: list[Json] = []
    end = 0
    with suppress(ValueError, RecursionError):
        while len(items) < _SNIFFED_ITEMS and (start := _BEFORE_AN_ITEM.match(head, end)):
            item, end = json.JSONDecoder().raw_decode(head, start.end())
            items.append(item)
    return [] if any(map(_is_a_record, items)) else items


class JsonToolFormat(ToolFormat):
    """The files of a tool that writes a JSON object for each text, in a list or one to a line."""

    suffixes = (".json", ".jsonl", ".ndjson")

    @abstractmethod
    def is_item(self, item: Json) -> bool:
        """Whether the object looks like one of this tool's."""

    @abstractmethod
    def read_item(self, item: Json, blank: ToolText, log: Log) -> Iterator[ToolText]:
        """Yield the versions of one object's text.

        Args:
            item: the object.
            blank: an empty text that has its name and its place.
            log: is told of its faults.
        """

    def recognises(self, file: InputFile) -> bool:
        """Whether any of the file's first objects is this tool's."""
        return any(map(self.is_item, first_items(file)))

    def items(self, file: InputFile, log: Log) -> Iterable[tuple[int, Json]]:
        """The file's objects, each with its line."""
        return json_items(file, log)

    def read_texts(self, file: InputFile, log: Log) -> Iterator[ToolText]:
        """Yield the versions of every object's text."""
        for number, (line, item) in enumerate(self.items(file, log), 1):
            name = item["id"] if isinstance(item.get("id"), str | int) else f"item-{number}"
            with log.reading("the item", file.path, line):
                yield from self.read_item(item, ToolText(name=str(name), text="", file=file.path, line=line), log)
