"""CoNLL-2012 (OntoNotes, LitBank), and PropBank's own layout, which has eight columns and then the roles."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from typing_extensions import override

from recast.annotation.examples import Example
from recast.annotation.given import Given, Layer
from recast.annotation.sentence import Role
from recast.core.errors import InputError
from recast.formats.common.columns.blocks import CONLL_SUFFIXES, EMPTY, HEAD_LINES, Block, blocks, example_of
from recast.formats.common.columns.mentions import COREFERENCE_CELL, read_mentions
from recast.formats.common.columns.roles import bracketed_phrases, span_roles
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.escapes import unescaped
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.words import Rows, given_words
from recast.formats.trees.tree import category

_BEGIN = re.compile(r"#\s*begin document\s*\(?([^);]*)")
# The columns of CoNLL-2012. A column of roles for each predicate follows, and the mentions come last.
_DOCUMENT, _PART, _NUMBER, _WORD, _TAG, _PARSE, _LEMMA, _SENSE, _SPEAKER, _, _NAMES = range(11)
_FULL_WIDTH = 12
_WRAPPERS = ("TOP", "ROOT")
_MENTIONS: tuple[Layer, ...] = ("mentions",)


def _starts_a_sentence(first: str) -> bool:
    """Whether a line looks like that of a first word in this format."""
    cells = first.split("\t" if "\t" in first and "  " not in first else None)
    if len(cells) <= _PARSE or not (cells[_PART].isdigit() and cells[_NUMBER].isdigit()):
        return False
    if "*" in cells[_PARSE]:
        return True
    # A long line of prose may start with a date, as in "May 12 2004".
    is_first_word = cells[_NUMBER] in ("0", "1")
    return is_first_word and len(cells) >= _FULL_WIDTH and not cells[_DOCUMENT].isdigit()


def _rows(block: Block) -> Rows:
    """A sentence's lines as rows of one width.

    Tabs keep empty cells apart, but an editor may have cut those at the end of a line.
    """
    is_tabbed = all(line.count("\t") >= _NUMBER and "  " not in line for _, line in block.lines)
    rows = [line.split("\t" if is_tabbed else None) for _, line in block.lines]
    if len(rows[0]) <= _WORD:  # Only a number, the word and its mentions.
        rows = [["", "0", *row] for row in rows]
    width = max(map(len, rows))
    least = min(map(len, rows))
    # Between spaces, only the last column, of mentions, can be left empty without moving the others.
    lacks_only_mentions = least == width - 1 and _holds_mentions([row[-1] for row in rows if len(row) == width])
    if least <= _WORD or not (is_tabbed or least == width or lacks_only_mentions):
        raise ValueError(f"one line has {least} cells and another {width}")
    return [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _is_bracketed(column: Sequence[str]) -> bool:
    return any("*" in cell or re.match(r"\(\D", cell) for cell in column)


def _is_propbank(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the layout is PropBank's, which has only roles where CoNLL-2012 has speakers and mentions."""
    return len(columns) > _SENSE and all(_is_bracketed(column) for column in columns[_SPEAKER:] if any(column))


def _roles(columns: Sequence[Sequence[str]], first: int) -> list[Role] | None:
    """The roles in the columns from `first` on. None if there is no room for them, or no column has brackets."""
    role_columns = [column for column in columns[first:] if _is_bracketed(column)]
    if len(columns) <= _SENSE or not any(map(_is_bracketed, columns[_PARSE:])):
        return None
    rolesets = []
    for lemma, sense in zip(columns[_LEMMA], columns[_SENSE]):
        whole = sense if "." in sense else f"{lemma}.{sense}"
        rolesets.append("" if sense in EMPTY else whole)
    return span_roles(role_columns, rolesets)


def _tree(bits: Sequence[str], tags: Sequence[str], words: Sequence[str]) -> str:
    """A bracketed tree, from the column of parse bits, in which a * stands for each word."""
    leaves = (word.replace("(", "-LRB-").replace(")", "-RRB-").replace(" ", "_") for word in words)
    return "".join(bit.replace("*", f"({tag or 'X'} {leaf})") for bit, tag, leaf in zip(bits, tags, leaves))


def _given(rows: Rows) -> Given:
    """The annotation that a sentence's columns hold."""
    columns = list(zip(*rows))
    while len(columns) > _WORD + 1 and not any(columns[-1]) and not _ends_with_mentions(columns):
        columns.pop()
    is_propbank = _is_propbank(columns)
    is_full = len(columns) > _NAMES and not is_propbank
    mentions = None
    if not is_propbank and len(columns) > _WORD + 1 and _holds_mentions(columns[-1]):
        mentions = read_mentions(("" if cell in EMPTY else cell, True) for cell in columns.pop())
    tags = columns[_TAG] if len(columns) > _TAG and not set(columns[_TAG]) <= EMPTY else None
    constituents = None
    tree = None
    if len(columns) > _PARSE and _is_bracketed(columns[_PARSE]):
        phrases = bracketed_phrases(columns[_PARSE])
        constituents = [
            phrase._replace(label=category(phrase.label)) for phrase in phrases if phrase.label not in _WRAPPERS
        ]
        tree = _tree(columns[_PARSE], columns[_TAG], columns[_WORD]) if phrases else None
    has_names = is_full and len(columns) > _NAMES and _is_bracketed(columns[_NAMES])
    return given_words(
        list(map(unescaped, columns[_WORD])),
        tags and [tag or "_" for tag in tags],
        names=bracketed_phrases(columns[_NAMES]) if has_names else None,
        constituents=constituents,
        mentions=mentions.chains if mentions else None,
        roles=_roles(columns, _SPEAKER if is_propbank else _NAMES + 1),
        tree=tree,
        unread=_MENTIONS * mentions.unread if mentions else (),
    )


def _holds_mentions(column: Sequence[str]) -> bool:
    return all(cell in EMPTY or COREFERENCE_CELL.fullmatch(cell) for cell in column)


def _ends_with_mentions(columns: Sequence[Sequence[str]]) -> bool:
    """Whether an empty last column is that of the mentions, and no mere trailing tab."""
    return not _is_propbank(columns) and not (len(columns) > _WORD + 2 and _holds_mentions(columns[-2]))


def _sentences(file: InputFile) -> Iterator[tuple[Example, DocumentStart]]:
    start = None
    begun = ""
    last_part = None
    for count, block in enumerate(blocks(file), 1):
        try:
            rows = _rows(block)
            given = _given(rows)
        except ValueError as error:
            raise InputError(f"{file.path}:{block.start}: in this CoNLL-2012 sentence, {error}") from error
        matches = (_BEGIN.match(comment) for _, comment in block.comments)
        beginnings = [found[1].strip() for found in matches if found]
        begun = beginnings[-1] if beginnings else begun
        # Entities are numbered anew in each part. In PropBank's layout that column numbers the sentences.
        part_number = "" if _is_propbank(list(zip(*rows))) else rows[0][_PART]
        part = (rows[0][_DOCUMENT], part_number)
        if start is None or beginnings or part != last_part:
            start = DocumentStart.named(rows[0][_DOCUMENT] or begun, file.path.name, block.start)
        last_part = part
        yield example_of(given, [row[_WORD] for row in rows], str(count), file, block.start), start


class Conll2012(Format):
    """CoNLL-2012 and PropBank's columns, with their tags, constituents, names, roles and mentions."""

    suffixes = CONLL_SUFFIXES
    turn = 30
    layout = "conllu"

    @override
    def recognises(self, file: InputFile) -> bool:
        return any(map(_BEGIN.match, islice(file.lines(), HEAD_LINES))) or _starts_a_sentence(file.first_line())

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        return in_documents(_sentences(file))


FORMAT = Conll2012
