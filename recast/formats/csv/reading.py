"""CSV and TSV files, as corpora distribute them and as spreadsheets save them."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import LaidOut, Layout, names_nli_label, plain, recognise, unrecognised

logger = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
SUFFIXES = (".csv", ".tsv")
MAX_TITLE_LINES = 30
MAX_LINES_IN_CELL = 50
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')
_VOTE = re.compile(r"label\d")
_SCITAIL_LINES = 300  # enough to hold both of its labels


class Header(NamedTuple):
    """The line that names a table's columns: its number, the separator, the names, and their layout."""

    line: int
    separator: str
    columns: list[str]
    layout: Layout


def _headers(lines: list[str], file: InputFile) -> Iterator[Header]:
    for number, line in enumerate(lines, 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            try:
                columns = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
            except csv.Error:
                continue
            if layout := recognise(filter(None, columns), file.columns):
                yield Header(number, separator, columns, layout)


def _is_unlike_prose(header: Header) -> bool:
    """In plain text, "Read the note, text, or call" is no header, although it names a column."""
    return len(header.layout.columns) > 1 or (header.separator == "\t" and len(header.columns) > 1)


def find_header(file: InputFile) -> Header | None:
    """Find the header among the first lines. The widest wins, so that a title such as "Text" is passed over."""
    lines = list(islice(file.lines(), MAX_TITLE_LINES))
    headers = list(_headers(lines, file))
    if file.suffix not in SUFFIXES and not file.columns:
        headers = list(filter(_is_unlike_prose, headers))
    return max(headers, key=lambda header: (len(header.layout.columns), -header.line), default=None)


def _required_header(file: InputFile) -> Header:
    """The header, or an error that says why the file has none that can be used."""
    header = find_header(file)
    if not header:
        first = next((line.strip() for line in file.lines() if line.strip()), "")
        if not first:
            raise InputError(f"{file.path}: the file is empty")
        likeliest_separator = max(SEPARATORS, key=first.count)
        raise unrecognised(f"{file.path}:1", first.split(likeliest_separator), file.columns)
    names = [plain(column) for column in header.columns]
    for column in header.layout.columns.values():
        if names.count(plain(column)) > 1:
            raise InputError(f"{file.path}:{header.line}: two columns are named {column!r}; rename one")
    return header


def _ends_with_votes(columns: list[str]) -> bool:
    """Whether the last columns are annotators' labels and then the gold one, as in GLUE."""
    match [plain(column) for column in columns if column]:
        case [_, *_, vote, "goldlabel"]:
            return bool(_VOTE.fullmatch(vote))
    return False


def _warn_of_open_quote(cells: list[str], header: Header, where: str) -> None:
    """A quote that is left open swallows the rows after it, and the file still parses."""
    later_lines = chain.from_iterable(cell.split("\n")[1:] for cell in cells)
    separators = len(header.columns) - 1
    swallowed = [
        line for line in later_lines if line.count(header.separator) >= separators and _is_row(line, header.separator)
    ]
    if separators and swallowed:
        problem = f"a quoted cell runs on over {len(swallowed)} line(s) that look like rows"
        logger.warning("%s: %s; is a quote left open?", where, problem)


def delimited_rows(file: InputFile) -> Iterator[LaidOut]:
    """Yield each row of a CSV or TSV file: its line, its cells by column, and the table's layout."""
    header = _required_header(file)
    start, separator, columns, layout = header
    lines = file.lines()
    header_line = next(islice(lines, start - 1, None))  # `lines` now stands at the first row.
    if separator == "\t" and not header_line.startswith('"'):
        rows = _tab_rows(lines, start, len(columns), layout.bare_quotes)
    else:
        rows = _quoted_rows(lines, start, separator, file)
    if _ends_with_votes(columns):
        rows = _with_gold_label_in_place(rows, list(map(plain, columns)))
    for number, cells in rows:
        if any("\n" in cell for cell in cells):
            _warn_of_open_quote(cells, header, f"{file.path}:{number}")
        stripped = [cell.strip() for cell in cells]
        if any(stripped[len(columns) :]):
            advice = f"quote any cell that holds {separator!r}"
            raise InputError(f"{file.path}:{number}: {len(cells)} cells under {len(columns)} columns; {advice}")
        if any(stripped) and stripped != columns:  # Files that were joined repeat their header.
            yield number, dict(zip(columns, cells)), layout


def _with_gold_label_in_place(
    rows: Iterable[tuple[int, list[str]]], names: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Move each row's last label under the column gold_label.

    GLUE lists from one to five annotators' labels before the gold one, whatever its header says.
    """
    first = next(n for n, name in enumerate(names) if _VOTE.fullmatch(name))
    votes = names.index("goldlabel") - first
    for number, cells in rows:
        if given := [cell for cell in cells[first:] if cell.strip()]:
            *voted, gold = given
            padded = (voted + [""] * votes)[:votes]
            cells = [*cells[:first], *padded, gold]
        yield number, cells


def _is_row(line: str, separator: str) -> bool:
    """Whether a line looks like a row of the table. In prose, a space follows each comma."""
    return bool(re.search(f"{re.escape(separator)}\\S", line)) or any(map(names_nli_label, line.split(separator)))


def scitail_rows(file: InputFile) -> Iterator[LaidOut] | None:
    """The rows of SciTail's own TSV, or None for another file.

    It has no header, but the label "entails" in its third column tells it from any other table.
    """
    lines = islice(file.lines(), _SCITAIL_LINES)
    first = [line.rstrip("\n").split("\t") for line in lines if line.strip()]
    labels = {plain(cells[2]) if len(cells) in (3, 4) else "" for cells in first}
    if labels - {"neutral"} != {"entails"}:
        return None
    layout = Layout("scitail", {role: role for role in ("premise", "hypothesis", "label")})
    rows = _tab_rows(file.lines(), 0, len(first[0]), bare_quotes=False)
    return ((number, dict(zip(layout.columns, cells)), layout) for number, cells in rows if any(map(str.strip, cells)))


def _quoted_rows(lines: Iterable[str], start: int, separator: str, file: InputFile) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.path}:{number}: {error}; close the quoted cell, and double any quote inside it"
        ) from error


def _tab_rows(lines: Iterator[str], start: int, width: int, bare_quotes: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield the line and the cells of each row of a TSV file.

    Corpora leave quotes bare in TSV and spreadsheets add them, so a cell is unquoted only if it needed quoting.
    """
    needs_quoting = '"\n' if bare_quotes else '"\n,;'
    numbered = enumerate(lines, start + 1)
    put_back: deque[tuple[int, str]] = deque()

    def next_line() -> tuple[int, str] | None:
        return put_back.popleft() if put_back else next(numbered, None)

    for number, line in iter(next_line, None):
        if line.count("\t") < width and _OPEN_CELL.search(line):
            # A quoted cell may run over several lines. If they make no whole row, the quote was a bare one.
            taken = _rest_of_row(line, iter(next_line, None))
            joined = line + "".join(text for _, text in taken)
            cells = joined.rstrip("\n").split("\t")
            if len(cells) == width and all(_QUOTED_CELL.fullmatch(cell) for cell in cells if "\n" in cell):
                line = joined
            else:
                put_back.extendleft(reversed(taken))
        yield number, [_unquote(cell, needs_quoting) for cell in line.rstrip("\n").split("\t")]


def _rest_of_row(line: str, later: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    """Take numbered lines from `later` until the quoted cell that `line` leaves open is closed."""
    taken = []
    for number, text in islice(later, MAX_LINES_IN_CELL):
        taken.append((number, text))
        line += text
        if not _OPEN_CELL.search(line):
            break
    return taken


def _unquote(cell: str, needs_quoting: str) -> str:
    if cell[:1] == '"' and _QUOTED_CELL.fullmatch(cell) and any(mark in cell[1:-1] for mark in needs_quoting):
        return cell[1:-1].replace('""', '"')
    return cell
