"""The items of a tool's JSON or JSON Lines file, with the line on which each object starts."""

import json
import json.decoder
import json.scanner
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from recast.core.json_rows import Json
from recast.core.text import is_text
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.texts import Log
from recast.storage.text_files import read_whole


class _Object(dict):
    line = 0


class _Array(list):
    line = 0


def line_of(piece: object, otherwise: int) -> int:
    """The line on which an object or a list starts. Only those of a file with several lines to an item know it."""
    return getattr(piece, "line", 0) or otherwise


def _line_keeping_decoder(content: str) -> json.JSONDecoder:
    """The standard decoder in pure Python, which lets us see where each object and list starts."""
    line_starts = [0, *(match.end() for match in re.finditer("\n", content))]

    def keeping(parse: Callable[..., Any], kind: type[_Object] | type[_Array]) -> Callable[..., Any]:
        def parse_and_keep(position: tuple[str, int], *arguments: Any) -> tuple[Any, int]:
            parsed, end = parse(position, *arguments)
            located = kind(parsed)
            located.line = bisect_right(line_starts, position[1] - 1)
            return located, end

        return parse_and_keep

    decoder: Any = json.JSONDecoder()
    decoder.parse_object = keeping(decoder.parse_object, _Object)
    decoder.parse_array = keeping(decoder.parse_array, _Array)
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder


def _has_an_item_a_line(content: str) -> bool:
    """Even if the first line is damaged, the second then starts an object of its own."""
    starts = re.match(r"\s*\{[^\n]*\S[^\n]*(\s*\Z|\n\s*?^\{)", content, re.MULTILINE)
    return bool(starts)


def _items_by_line(file: Path, content: str, log: Log) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            log.fault("json-invalid", file, number, getattr(error, "msg", str(error)))


def _items_of_whole(file: Path, content: str, log: Log) -> Iterator[tuple[int, Any]]:
    """Of a list of objects, or of objects one after another."""
    decoder = _line_keeping_decoder(content)
    next_value = re.compile(r"\S")
    start = next_value.search(content)
    while start:
        try:
            value, end = decoder.raw_decode(content, start.start())
        except (ValueError, RecursionError) as error:
            log.fault("json-invalid", file, getattr(error, "lineno", 0), getattr(error, "msg", str(error)))
            return
        items = value if isinstance(value, list) else [value]
        for item in items:
            yield line_of(item, line_of(value, 1)), item
        start = next_value.search(content, end)


def json_items(file: InputFile, log: Log) -> Iterator[tuple[int, Json]]:
    """Each object of the file, with its line. What is not JSON is reported."""
    content = re.sub(r"\r\n?", "\n", read_whole(file.path, file.encoding).removeprefix("\ufeff"))
    read = _items_by_line if _has_an_item_a_line(content) else _items_of_whole
    for line, item in read(file.path, content, log):
        if not isinstance(item, dict):
            log.fault("annotation-syntax", file.path, line, "the item is not a JSON object")
        elif not is_text(json.dumps(item, ensure_ascii=False)):
            log.fault("annotation-syntax", file.path, line, "the item holds half of a surrogate pair")
        else:
            yield line, item


def string(value: object, what: str) -> str:
    """The value, which must be a string."""
    if not isinstance(value, str):
        raise ValueError(f"{what} must be a string")
    return value


def offset(value: object) -> int:
    """An offset, which some exports write as a string of digits, or as 7.0."""
    if not re.fullmatch(r"-?[0-9]{1,12}(\.0)?", str(value)):
        raise ValueError(f"the offset {value!r} is not a whole number")
    return int(str(value).removesuffix(".0"))


def label_text(value: object) -> str | None:
    """A label, which may be a number, or be missing."""
    if isinstance(value, list | dict):
        raise ValueError("a label must be a string")
    return None if value is None else str(value).strip()


def plain_fields(values: object) -> dict[str, str]:
    """Of an object, the entries that are one value or a list of strings."""
    if not isinstance(values, dict):
        return {}
    fields = {}
    for name, value in values.items():
        if isinstance(value, str | int | float):
            fields[name] = str(value)
        elif isinstance(value, list) and value and all(isinstance(one, str) for one in value):
            fields[name] = "|".join(value)
    return fields
