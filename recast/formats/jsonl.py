"""JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

import jsonlines
from typing_extensions import override

from recast.core.errors import InputError, first_line
from recast.core.json_rows import Row, json_line
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile
from recast.storage.files import write_text
from recast.storage.text_files import read_lines


def json_lines(path: Path, encoding: str, *, numbers_as_text: bool = False) -> Iterator[Row]:
    """Yield each line's number and object.

    Args:
        path, encoding: of the file, which may be gzipped.
        numbers_as_text: let a sentence or an id such as 1e5 keep its spelling.
    """
    decoder = json.JSONDecoder(parse_int=str, parse_float=str) if numbers_as_text else json.JSONDecoder()
    reader = jsonlines.Reader(
        read_lines(path, encoding), loads=lambda line: decoder.decode(str(line)) if line.strip() else None
    )
    number = 0
    try:
        for number, row in enumerate(reader.iter(type=dict, allow_none=True), 1):
            if row:
                yield number, row
    except (jsonlines.InvalidLineError, RecursionError) as error:
        advice = "each line must be one JSON object" + ("" if number else ", and one list of them needs --format json")
        raise InputError(f"{path}:{number + 1}: {first_line(error)}; {advice}") from error


class JsonLines(Format):
    """A JSON object on each line: a table's rows, or recast's own records."""

    suffixes = (".jsonl", ".ndjson")
    turn = LAST_TURN

    @override
    def read_rows(self, file: InputFile) -> Iterator[Row]:
        return json_lines(file.path, file.encoding, numbers_as_text=True)

    @override
    def read_records(self, file: InputFile) -> Iterator[Row]:
        return json_lines(file.path, file.encoding)

    @override
    def sample_files(self, out: Path) -> dict[Path, bytes]:
        return {out: rb'"sample"|"targets"|"recast_record"'}

    @override
    def write_sample(self, corpus: Corpus, out: Path) -> None:
        write_text(out, "".join(json_line(record.to_json()) for record in corpus.all_records()))


FORMAT = JsonLines
