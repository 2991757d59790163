"""CSV and TSV files, as corpora distribute them and as spreadsheets save them."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.sources.layouts import Layout, names_nli_label, plain, recognise, unrecognised
from recast.sources.options import ReadOptions
from recast.sources.text import read_lines, suffix

logger = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 30
MAX_LINES_IN_CELL = 50
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')
_VOTE = re.compile(r"label\d")
Header = tuple[int, str, list[str], Layout]  # its line, the separator, the columns, their layout


def _headers(lines: list[str], options: ReadOptions) -> Iterator[Header]:
    for number, line in enumerate(lines, 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            try:
                columns = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
            except csv.Error:
                continue
            if layout := recognise(filter(None, columns), options.columns):
                yield number, separator, columns, layout


def find_header(path: Path, options: ReadOptions) -> Header | None:
    """The header among the first lines: the widest, so that a title such as "Text" is passed over."""
    lines = list(islice(read_lines(path, options.encoding), MAX_TITLE_LINES))
    headers = list(_headers(lines, options))
    if suffix(path) not in (".csv", ".tsv"):  # In plain text, "Read the note, text, or call" is no header.
        headers = [h for h in headers if len(h[3].columns) > 1 or (h[1] == "\t" and len(h[2]) > 1) or options.columns]
    return max(headers, key=lambda header: (len(header[3].columns), -header[0]), default=None)


def delimited_rows(path: Path, options: ReadOptions) -> Iterator[tuple[int, dict[str, str], Layout]]:
    lines = read_lines(path, options.encoding)
    if not (header := find_header(path, options)):
        if not (first := next((line for line in lines if line.strip()), "").strip()):
            raise InputError(f"{path}: the file is empty")
        raise unrecognised(f"{path}:1", first.split(max(SEPARATORS, key=first.count)), options.columns)
    start, separator, columns, layout = header
    for column in layout.columns.values():
        if [plain(other) for other in columns].count(plain(column)) > 1:
            raise InputError(f"{path}:{start}: two columns are named {column!r}; rename one")
    all_quoted = next(islice(lines, start - 1, None)).startswith('"')
    if separator == "\t" and not all_quoted:
        rows = _tab_rows(lines, start, len(columns), layout.bare_quotes)
    else:
        rows = _quoted_rows(lines, start, separator, path)
    named = [plain(column) for column in columns if column]
    if len(named) > 2 and named[-1] == "goldlabel" and _VOTE.fullmatch(named[-2]):
        rows = _with_gold_label_in_place(rows, list(map(plain, columns)))
    for number, cells in rows:
        if swallowed := [
            line
            for cell in cells
            for line in cell.split("\n")[1:]
            if line.count(separator) >= len(columns) - 1 > 0 and _is_row(line, separator)
        ]:
            logger.warning(
                "%s:%d: a quoted cell runs on over %d line(s) that look like rows; is a quote left open?",
                path,
                number,
                len(swallowed),
            )
        if any(cell.strip() for cell in cells[len(columns) :]):
            cure = f"quote any cell that holds {separator!r}"
            raise InputError(f"{path}:{number}: {len(cells)} cells under {len(columns)} columns; {cure}")
        if any(cell.strip() for cell in cells) and [cell.strip() for cell in cells] != columns:
            yield number, dict(zip(columns, cells)), layout


def _with_gold_label_in_place(
    rows: Iterable[tuple[int, list[str]]], names: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """GLUE lists from one to five annotators' labels before the gold one, whatever its header says."""
    first = next(n for n, name in enumerate(names) if _VOTE.fullmatch(name))
    votes = names.index("goldlabel") - first
    for number, cells in rows:
        if given := [cell for cell in cells[first:] if cell.strip()]:
            cells = [*cells[:first], *(given[:-1] + [""] * votes)[:votes], given[-1]]
        yield number, cells


def _is_row(line: str, separator: str) -> bool:
    """In prose, a space follows each comma."""
    return bool(re.search(f"{re.escape(separator)}\\S", line)) or any(map(names_nli_label, line.split(separator)))


def scitail_rows(path: Path, options: ReadOptions) -> Iterator[tuple[int, dict[str, str], Layout]] | None:
    """SciTail's own TSV has no header, but its label "entails" in the third column tells it from any other table."""
    first = [
        line.rstrip("\n").split("\t")
        for line in islice(read_lines(path, options.encoding), MAX_TITLE_LINES * 10)
        if line.strip()
    ]
    if not first or {plain(cells[2]) if len(cells) in (3, 4) else "" for cells in first} - {"neutral"} != {"entails"}:
        return None
    layout = Layout("scitail", {role: role for role in ("premise", "hypothesis", "label")})
    rows = _tab_rows(read_lines(path, options.encoding), 0, len(first[0]), bare_quotes=False)
    return ((number, dict(zip(layout.columns, cells)), layout) for number, cells in rows if any(map(str.strip, cells)))


def _quoted_rows(lines: Iterable[str], start: int, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{number}: {error}; close the quoted cell, and double any quote inside it") from error


def _tab_rows(lines: Iterator[str], start: int, width: int, bare_quotes: bool) -> Iterator[tuple[int, list[str]]]:
    """Corpora leave quotes bare in TSV and spreadsheets add them, so a cell is unquoted only if it needed quoting."""
    needs_quoting = '"\n' if bare_quotes else '"\n,;'
    numbered = enumerate(lines, start + 1)
    read_ahead: deque[tuple[int, str]] = deque()

    def next_line() -> tuple[int, str] | None:
        return read_ahead.popleft() if read_ahead else next(numbered, None)

    while row := next_line():
        number, line = row
        if line.count("\t") < width and _OPEN_CELL.search(line):
            taken: list[tuple[int, str]] = []
            joined = line
            while _OPEN_CELL.search(joined) and len(taken) < MAX_LINES_IN_CELL and (more := next_line()):
                taken.append(more)
                joined += more[1]
            cells = joined.rstrip("\n").split("\t")
            if len(cells) == width and all(_QUOTED_CELL.fullmatch(cell) for cell in cells if "\n" in cell):
                line = joined
            else:
                read_ahead.extendleft(reversed(taken))
        yield number, [_unquote(cell, needs_quoting) for cell in line.rstrip("\n").split("\t")]


def _unquote(cell: str, needs_quoting: str) -> str:
    if cell[:1] == '"' and _QUOTED_CELL.fullmatch(cell) and any(mark in cell[1:-1] for mark in needs_quoting):
        return cell[1:-1].replace('""', '"')
    return cell
