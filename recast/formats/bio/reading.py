"""The one reader of a word on each row, whether the rows are a text file's lines or a table's."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from recast.annotation.examples import Example
from recast.annotation.sentence import Phrase
from recast.core.errors import InputError
from recast.formats.bio.columns import ADVICE, SAMPLE_ROWS, Columns, find_columns
from recast.formats.bio.rows import DOCUMENT_START, WordRow
from recast.formats.common.columns.blocks import example_of
from recast.formats.common.columns.comments import Comments
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.escapes import unescaped
from recast.formats.common.input_file import InputFile
from recast.formats.common.tags import BLANK, TagColumn, is_tag, is_typed, phrases_of
from recast.formats.common.words import given_words


def _joined(cells: list[str], first: int, further: int, separator: str) -> list[str]:
    """The cells, with one of them and so many after it as a single cell."""
    end = first + further + 1
    return [*cells[:first], separator.join(cells[first:end]), *cells[end:]]


class _Reader:
    """A reader of one file, which gathers the rows of each sentence."""

    def __init__(self, columns: Columns, file: InputFile) -> None:
        self._columns = columns
        self._file = file
        self._tags = {number: TagColumn(file.label_names) for number in columns.tagged}
        self._comments = Comments(file.path.name)
        self._waiting_comments: list[tuple[int, str]] = []
        self._rows: list[WordRow] = []
        self._name = ""
        self._document = ""
        self._count = 0

    def _is_comment(self, row: WordRow) -> bool:
        """A word may start with # too, but then it has its tag."""
        if not row.text.startswith("#"):
            return False
        columns = self._columns
        if columns.word > 0 or len(row.cells) < columns.width or re.match(r"# \S+ = ", row.text):
            return True
        has_a_tag = any(is_tag(row.cells[column]) or row.cells[column] in BLANK for column in columns.tagged)
        return not has_a_tag and (row.separator == " " or bool(re.match("#+ ", row.text)))

    def _in_columns(self, row: WordRow) -> WordRow:
        """The row with a cell for each column. A word or its last tag may hold the separator, and so seem several."""
        columns = self._columns
        cells = list(row.cells)
        last = columns.width - 1
        surplus = len(cells) - columns.width
        if row.separator == " " and surplus == -1 and row.text.startswith(" "):  # The word is a space.
            cells.insert(columns.word, "")
        elif row.separator == " " and surplus > 0:
            has_long_label = last in columns.tagged and (is_typed(cells[last]) or not is_tag(cells[-1]))
            cells = _joined(cells, last if has_long_label else columns.word, surplus, " ")
        elif last in columns.tagged and any(map(is_tag, cells[columns.width :])):
            if is_tag(cells[last]):  # Only the words in a nested name have a further tag.
                cells[last:] = ["|".join(cell for cell in cells[last:] if cell not in BLANK)]
            elif row.separator != "\t":
                cells = _joined(cells, columns.word, surplus, row.separator)
        return row._replace(cells=cells + [""] * (columns.width - len(cells)))

    def _phrases(self, column: int, rows: list[WordRow]) -> list[Phrase]:
        types = self._columns.types if column in self._columns.names[:1] else None
        steps = []
        for row in rows:
            tag = row.cells[column]
            if types is not None and tag not in (*BLANK, "O"):
                tag += f"-{row.cells[types]}"
            steps.append(self._tags[column].steps(tag, f"{self._file.path}:{row.number}"))
        return phrases_of(steps)

    def _finish(self) -> Iterator[tuple[Example, DocumentStart | None]]:
        """Yield the sentence that has been gathered, if any."""
        if not self._rows:
            return
        columns = self._columns
        rows = [row for row in self._rows if row.cells[columns.word].strip()] or self._rows
        forms = [row.cells[columns.word] for row in rows]
        tags = None if columns.pos is None else [row.cells[columns.pos] or "_" for row in rows]
        names = [phrase for column in columns.names for phrase in self._phrases(column, rows)]
        given = given_words(
            list(map(unescaped, forms)),
            None if columns.has_universal_tags else tags,
            universal_tags=tags if columns.has_universal_tags else None,
            names=names if columns.names else None,
            constituents=None if columns.chunks is None else self._phrases(columns.chunks, rows),
        )
        self._rows = []
        self._count += 1
        name = self._comments.sentence or self._name or str(self._count)
        yield example_of(given, forms, name, self._file, rows[0].number), self._comments.document

    def sentences(self, rows: Iterable[WordRow]) -> Iterator[tuple[Example, DocumentStart | None]]:
        """Each sentence, with its document. Where a column names the sentences, blank rows mean nothing."""
        columns = self._columns
        header = columns.header
        for row in rows:
            if header and (row.number <= header.number or row.cells == header.cells):
                continue
            if not row.cells:
                yield from self._finish() if columns.sentence is None else ()
            elif row.cells[0].startswith(DOCUMENT_START):
                yield from self._finish()
                self._comments.document = DocumentStart.named("", self._file.path.name, row.number)
            elif self._is_comment(row):
                self._waiting_comments.append((row.number, row.text))
            else:
                yield from self._add(self._in_columns(row))
        yield from self._finish()
        if self._file.wanted == "names" and any(tags.labels_every_word for tags in self._tags.values()):
            raise InputError(f"{self._file.path}: no tag is like B-PER or O, so the tags mark no names; {ADVICE}")

    def _add(self, row: WordRow) -> Iterator[tuple[Example, DocumentStart | None]]:
        document = "" if self._columns.document is None else row.cells[self._columns.document]
        if document and document != self._document:  # Sentences may be numbered anew in each.
            yield from self._finish()
            self._document = document
            self._comments.document = DocumentStart.named(document, self._file.path.name, row.number)
        name = "" if self._columns.sentence is None else row.cells[self._columns.sentence]
        if name and name != self._name:  # An empty cell goes on with the sentence above it.
            yield from self._finish()
            self._name = name
        if not self._rows:
            self._comments.read(self._waiting_comments)
            self._waiting_comments = []
        self._rows.append(row)


def read_sentences(rows: Iterable[WordRow], file: InputFile) -> Iterator[Example]:
    """The sentences of some rows, with the names, chunks and parts of speech that they give."""
    stream = iter(rows)
    first = list(islice(stream, SAMPLE_ROWS))
    reader = _Reader(find_columns(first, file), file)
    return in_documents(reader.sentences(chain(first, stream)))
