"""A result table as a LaTeX float."""

import re
import unicodedata

from recast.core.text import printable
from recast.reports.table import Number, ResultTable

COLUMNS, ROWS = 4, 36  # of figures in one float, which then fits a page of a paper
HEAD = "% Written by recast. Needs \\usepackage{booktabs,graphicx}."
_SPECIAL = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": "{`}",
    "†": r"\dag{}",
    "ß": r"\ss{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327\u030a", "`'^~\"vcr"))


def _character(character: str) -> str:
    """What the standard fonts lack is written as its code point, so that the table always compiles."""
    if character.isascii() or character in _SPECIAL:
        return _SPECIAL.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def escaped(text: object) -> str:
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, printable(text))))


def _cells(cell: object, numeric: bool) -> list[str]:
    """A figure and its aside have a column each, so that the decimal points line up."""
    if not isinstance(cell, Number):
        return [escaped(cell), ""] if numeric else [escaped(cell)]
    aside = rf"{{\scriptsize {escaped(cell.aside).replace('-', '$-$')}}}" if cell.aside else ""
    return [cell.figure.replace("-", "$-$"), aside + escaped(cell.marks)]


def _float(table: ResultTable, caption: str, label: str) -> str:
    numeric = [table.is_numeric(column) for column in range(len(table.header))]
    header = [
        rf"\multicolumn{{2}}{{c}}{{{escaped(title)}}}" if wide else escaped(title)
        for title, wide in zip(table.header, numeric)
    ]
    rows = [[part for cell, wide in zip(row, numeric) for part in _cells(cell, wide)] for row in table.rows]
    lines = [
        r"\begin{table*}[tbp]",
        r"\centering\small",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r@{~}l' if wide else 'l' for wide in numeric)}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{escaped(' '.join([caption, *table.notes]))}}}",
        rf"\label{{tab:{label}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def to_latex(table: ResultTable, label: str) -> str:
    first, *rest = table.pieces(COLUMNS, ROWS)
    floats = [_float(first, table.caption, label)]
    floats += [_float(piece, f"Continued. {table.caption}", f"{label}-{n}") for n, piece in enumerate(rest, 2)]
    return "\n\n".join([HEAD, *floats]) + "\n"
