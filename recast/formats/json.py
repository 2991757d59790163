"""JSON."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import ijson
from typing_extensions import override

from recast.core.errors import InputError, first_line
from recast.core.json_rows import Row
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile
from recast.storage.text_files import open_bytes


def json_rows(path: Path, encoding: str) -> Iterator[Row]:
    """The objects of a JSON array, or objects one after another; numbered by their place."""
    number = 0
    with open_bytes(path, encoding) as raw:
        is_array = codecs.EncodedFile(raw, "utf-8", encoding).read(4096).lstrip().startswith(b"[")
    with open_bytes(path, encoding) as raw:
        # Only `read`, because ijson prefers `readinto`, which would bypass the decoder.
        stream = SimpleNamespace(read=codecs.EncodedFile(raw, "utf-8", encoding).read)
        try:
            for number, row in enumerate(ijson.items(stream, "item" if is_array else "", multiple_values=True), 1):
                if not isinstance(row, dict):
                    raise InputError(f"{path}: item {number} is not an object; expected a list of rows")
                yield number, row
        except (ijson.JSONError, ArithmeticError) as error:
            raise InputError(f"{path}: item {number + 1} is not valid JSON ({first_line(error)})") from error


class JsonList(Format):
    """A JSON list of objects, each a row of a table."""

    suffixes = (".json",)
    turn = LAST_TURN

    @override
    def read_rows(self, file: InputFile) -> Iterator[Row]:
        return json_rows(file.path, file.encoding)


FORMAT = JsonList
