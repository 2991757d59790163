"""The lines of a file with a word on each, as rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from recast.formats.common.input_file import InputFile

DOCUMENT_START = "-DOCSTART"
_SAMPLE_LINES = 500
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class WordRow(NamedTuple):
    """A line's number, its cells, its text and its separator. A blank line has no cells."""

    number: int
    cells: list[str]
    text: str = ""
    separator: str = "\t"


def _separator(file: InputFile) -> str:
    """The sign that the most lines have. Of those that tie, the first is the least likely to stand inside a cell."""
    lines = [line.strip(" \n") for line in islice(file.lines(), _SAMPLE_LINES) if not line.startswith(("#", '"#'))]
    signs = "\t;, |" if file.suffix == ".csv" else "\t ;,|"
    return max(signs, key=lambda sign: sum(sign in line for line in lines))


def _at_tabs(line: str) -> list[str]:
    """A word may be a bare quotation mark, so only the quotes that a spreadsheet adds are taken away."""
    cells = line.split("\t")
    quoted = [bool(_QUOTED.fullmatch(cell)) for cell in cells] if '"' in line else []
    for place, is_quoted in enumerate(quoted):
        inner = cells[place][1:-1]
        if is_quoted and (all(quoted) or re.search('[",;]', inner)):
            cells[place] = inner.replace('""', '"')
    return cells


def _at_signs(line: str, separator: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    try:
        return next(csv.reader([line], delimiter=separator, strict=True), [])
    except csv.Error:  # The word is a bare quotation mark.
        return line.split(separator)


def rows_of(file: InputFile) -> Iterator[WordRow]:
    """Each line of the file. Only tabs and plain spaces divide cells, so a word may hold any other space."""
    usual = _separator(file)
    for number, line in enumerate(file.lines(), 1):
        text = line.rstrip("\n")
        separator = usual
        if usual in "\t ":
            separator = "\t" if "\t" in text else " "
            cells = _at_tabs(text) if separator == "\t" else [cell for cell in text.split(" ") if cell]
        else:
            cells = _at_signs(text, usual)
        cells = [cell.strip(" ") for cell in cells]
        if text.startswith('"#'):  # A spreadsheet has quoted a comment.
            text = separator.join(cells)
        yield WordRow(number, cells if "".join(cells).strip() else [], text, separator)
