"""A word a line with a tag such as B-PER, as in CoNLL-2003, GermEval and Universal NER."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, islice

from typing_extensions import override

from recast.annotation.examples import Example
from recast.annotation.sentence import Phrase
from recast.core.errors import InputError
from recast.formats.common.columns.blocks import CONLL_SUFFIXES, Block, blocks, example_of
from recast.formats.common.columns.comments import Comments
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.escapes import unescaped
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.tags import OUTSIDE, PREFIXED_TAG, tagged_phrases
from recast.formats.common.words import UNIVERSAL_TAGS, Rows, given_words
from recast.formats.csv.reading import SUFFIXES as TABLE_SUFFIXES, find_header

logger = logging.getLogger(__name__)

_OWN_SUFFIXES = (*CONLL_SUFFIXES, ".bio", ".iob", ".iob1", ".iob2", ".bioes", ".iobes", ".bilou", ".bmes")
_DOCUMENT_START = "-DOCSTART-"
_SAMPLE_LINES = 5000
_NEARLY_ALL = 0.9
_MOST = 0.5
_MOST_TAGS = 200
_LEAST_UNTAGGED = 3  # words, for a file that marks no phrase to be taken for columns
_CHUNK_TYPES = frozenset({"NP", "VP", "PP", "NC", "VC", "PC"})
_HEADER_WORDS = frozenset({"token", "tokens", "word", "words", "form"})
_FROM_SPREADSHEET = re.compile(
    r"""
      (?: " (?:[^"]|""){0,999} " \t ){1,99} "[^"]{0,999}"   # every cell is quoted
    | (?: [^"\t]{0,999} \t )? "{4} \t [^"]{0,999}           # one is a quotation mark, doubled and quoted
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Columns:
    """Which of a file's `width` columns hold what. Further columns of `names` hold nested ones."""

    width: int
    word: int
    names: tuple[int, ...]
    chunks: int | None
    tag: int | None
    has_universal_tags: bool


def _cells(line: str) -> list[str]:
    """A line's cells. Tabs divide them if it has any, and else plain spaces, so a word may hold any other space."""
    if "\t" not in line:
        return _at_spaces(line)
    trimmed = line.rstrip("\t \n")
    # A word may be a bare quotation mark, so only a spreadsheet's own ways of quoting are undone.
    cells = next(csv.reader([trimmed], "excel-tab")) if _FROM_SPREADSHEET.fullmatch(trimmed) else trimmed.split("\t")
    return [cell.strip(" ") for cell in cells]


def _at_spaces(line: str) -> list[str]:
    return [cell for cell in line.rstrip("\n").split(" ") if cell]


def _share(cells: Sequence[str], pattern: str) -> float:
    """The share of the cells that match the pattern."""
    return sum(bool(re.fullmatch(pattern, cell)) for cell in cells) / len(cells)


def _holds_phrases(cells: Sequence[str]) -> bool:
    return _share(cells, rf"[OBI]|{PREFIXED_TAG.pattern}") >= _NEARLY_ALL or _share(cells, "O") > _MOST


def _cannot_be_prose(cells: Sequence[str]) -> bool:
    """Whether a column of phrase tags is beyond doubt. Lines of prose may all have "I" or "E-mail" in one place."""
    distinct = set(cells)
    if distinct == {"O"}:
        return len(cells) >= _LEAST_UNTAGGED
    typed = [cell for cell in distinct if PREFIXED_TAG.fullmatch(cell)]
    return len(typed) > 1 or (len(distinct) > 1 and "O" in distinct)


def _holds_tags(cells: Sequence[str]) -> bool:
    return _share(cells, r"[A-Z]\S*") > _MOST and _share(cells, r"[a-z]\w*") == 0 and len(set(cells)) <= _MOST_TAGS


def _counts_words(cells: Sequence[str]) -> bool:
    return _share(cells, r"[0-9]+([-.][0-9]+)?") >= _NEARLY_ALL


def _sample(file: InputFile) -> Rows:
    """The first rows that have the usual number of cells, if nearly all have."""
    lines = islice(file.lines(), _SAMPLE_LINES)
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith(("#", _DOCUMENT_START))]
    if rows and _is_header(rows[0]):
        del rows[0]
    widths = Counter(map(len, rows))
    usual = [row for row in rows if widths[len(row)] > _MOST * len(rows)]
    return usual if usual and len(usual[0]) > 1 else []


def _is_header(cells: Sequence[str]) -> bool:
    has_tag = any(cell == "O" or PREFIXED_TAG.fullmatch(cell) for cell in cells)
    return not has_tag and any(cell.lower() in _HEADER_WORDS for cell in cells)


@lru_cache(maxsize=1)  # A file is recognised and then read.
def _find_columns(file: InputFile) -> Columns | None:
    """The file's layout, or None if no column marks phrases."""
    columns = dict(enumerate(zip(*_sample(file))))
    marking = [number for number, cells in columns.items() if _holds_phrases(cells)]
    may_be_prose = file.suffix not in _OWN_SUFFIXES
    if may_be_prose and not any(_cannot_be_prose(columns[number]) for number in marking):
        return None
    others = [number for number in columns if number not in marking]
    if len(others) > 1 and _counts_words(columns[others[0]]):
        del others[0]
    if not marking or not others or _share(columns[others[0]], r"\S+( \S+){0,2}") < _NEARLY_ALL:
        return None
    phrases = {number: set(tagged_phrases(columns[number])) for number in marking}
    chunks = [number for number in marking if _has_chunks(phrases[number])]
    names = [number for number in marking if number not in chunks]
    nested = [number for number in names[1:] if _is_nested(phrases[number], phrases[names[0]], file, number)]
    tag = next((number for number in others[1:] if _holds_tags(columns[number])), None)
    return Columns(
        width=len(columns),
        word=others[0],
        names=tuple(names[:1] + nested),
        chunks=chunks[0] if chunks else None,
        tag=tag,
        has_universal_tags=tag is not None and set(columns[tag]) <= UNIVERSAL_TAGS,
    )


def _has_chunks(phrases: set[Phrase]) -> bool:
    return any(phrase.label in _CHUNK_TYPES for phrase in phrases)


def _is_nested(inner: set[Phrase], outer: set[Phrase], file: InputFile, column: int) -> bool:
    """Whether a further column holds names inside those of the first, and not the same ones in another scheme."""
    spans = {phrase.span for phrase in outer}
    covered = set().union(*(range(*span) for span in spans))
    inside = [phrase for phrase in inner if phrase.span not in spans and covered.issuperset(range(*phrase.span))]
    is_nested = len(inside) >= _MOST * len(inner)
    if not is_nested and file.wanted == "names":
        logger.warning("%s: column %d is another annotation of names, and is not read", file.path, column + 1)
    return is_nested


def _row(number: int, line: str, columns: Columns, file: InputFile) -> list[str]:
    cells = _cells(line)
    if "\t" not in line and line[0] == " " and len(cells) == columns.width - 1:  # The word is a space.
        cells.insert(columns.word, "")
    elif "\t" not in line and len(cells) > columns.width:  # The word holds a space.
        end = columns.word + len(cells) - columns.width + 1
        cells[columns.word : end] = [" ".join(cells[columns.word : end])]
    if len(cells) <= max(columns.word, *columns.names, columns.chunks or 0, columns.tag or 0):
        raise InputError(f"{file.path}:{number}: {len(cells)} cell(s), where the other lines have {columns.width}")
    return cells


def _example(block: Block, columns: Columns, name: str, file: InputFile) -> Example:
    rows = [_row(number, line, columns, file) for number, line in block.lines]
    with_words = [row for row in rows if row[columns.word].strip()]
    cells = list(zip(*(with_words or rows)))  # by column
    tags = None if columns.tag is None else [tag or "_" for tag in cells[columns.tag]]
    names = []
    for column in columns.names:
        names += tagged_phrases(cells[column])
    given = given_words(
        list(map(unescaped, cells[columns.word])),
        None if columns.has_universal_tags else tags,
        universal_tags=tags if columns.has_universal_tags else None,
        names=names if columns.names else None,
        constituents=None if columns.chunks is None else tagged_phrases(cells[columns.chunks]),
    )
    return example_of(given, cells[columns.word], name, file, block)


def _sentences(file: InputFile, columns: Columns) -> Iterator[tuple[Example, DocumentStart | None]]:
    def is_comment(line: str) -> bool:
        """A word may start with # too, but then it has its tag."""
        if line[0] != "#":
            return False
        cells = _cells(line)
        if columns.word > 0 or len(cells) != columns.width:
            return True
        tag = cells[columns.names[0] if columns.names else columns.chunks or 0]
        return not (tag in OUTSIDE or PREFIXED_TAG.fullmatch(tag))

    comments = Comments(file.path.name)
    count = 0
    for order, whole in enumerate(blocks(file, is_comment)):
        comments.read(whole)
        if order == 0 and _is_header(_cells(whole.lines[0][1])):
            del whole.lines[0]
        for is_start, lines in groupby(whole.lines, key=lambda line: line[1].startswith(_DOCUMENT_START)):
            block = replace(whole, lines=list(lines))
            if is_start:
                comments.document = DocumentStart.named("", file.path.name, block.start)
            else:
                count += 1
                yield _example(block, columns, comments.sentence or str(count), file), comments.document


class Bio(Format):
    """A word a line with a tag such as B-PER, and perhaps a part of speech and a chunk."""

    suffixes = (*_OWN_SUFFIXES, *TABLE_SUFFIXES)
    turn = 40

    @override
    def recognises(self, file: InputFile) -> bool:
        is_a_table = file.suffix not in _OWN_SUFFIXES and find_header(file)
        return not is_a_table and bool(_find_columns(file))

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        columns = _find_columns(file)
        if not columns:
            raise InputError(f"{file.path}: has no column of words beside one of tags such as B-PER and O")
        return in_documents(_sentences(file, columns))


FORMAT = Bio
