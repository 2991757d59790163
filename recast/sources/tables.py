"""The rows of a table as examples."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from recast.annotation.examples import NEUTRAL, Example
from recast.annotation.given import Layer
from recast.annotation.records import Rejection
from recast.core.errors import InputError
from recast.core.identity import digest
from recast.core.json_rows import Json, Row
from recast.core.text import is_text
from recast.formats.bio.columns import has_words_and_tags
from recast.formats.bio.reading import read_sentences
from recast.formats.common.cells import cell_text, is_scalar
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import (
    LaidOut,
    Layout,
    letter_n,
    plain,
    read_label,
    with_layouts,
)
from recast.formats.common.tags import TagColumn
from recast.sources import winogender
from recast.sources.misreading import unread_layer
from recast.sources.options import ReadOptions
from recast.sources.pronouns import pronoun_fields
from recast.sources.token_rows import given_tokens, word_rows
from recast.sources.unread import table_cautions

logger = logging.getLogger(__name__)

LOOK_AHEAD = 500  # rows, for what a label's letter means and for columns that nothing reads
_LONGEST_DOCUMENT_NAME = 200
_TEXT_ROLES = ("text", "premise", "hypothesis")
_LIST_ROLES = ("tokens", "ner_tags", "pos_tags")
_ONE_WORD = re.compile(r"""(?!\[['"])\S*""")  # and no printed list
_DOCUMENT_COLUMN = re.compile(r"doc(ument)?(id|key|name)?")


@dataclass(frozen=True)
class TableReader:
    """A reader of one table, called `name`. It passes the layout that it finds to `note`."""

    name: str
    options: ReadOptions
    note: Callable[[Layout], None]
    wanted: Layer | None = None

    def keyed(self, rows: Iterable[Row], where: str) -> Iterator[Example]:
        """The examples of rows that carry their own column names, which may differ from one row to the next."""
        return self.examples(with_layouts(rows, where, self.options.columns, self.options.encoding))

    def examples(self, rows: Iterable[LaidOut]) -> Iterator[Example]:
        """The examples of rows whose layout is known."""
        stream = iter(rows)
        ahead = list(islice(stream, LOOK_AHEAD))
        if ahead and self._has_a_word_a_row(ahead):
            self.note(Layout("bio"))
            options = self.options
            file = InputFile(
                Path(self.name), columns=options.columns, label_names=options.label_names, wanted=self.wanted
            )
            yield from read_sentences(word_rows(chain(ahead, stream), self.name), file)
            return
        if ahead:
            self._introduce(ahead)
        meaning_of_n = letter_n(cell_text(row.get(layout.columns.get("label", ""))) for _, row, layout in ahead)
        for count, (number, row, layout) in enumerate(chain(ahead, stream), 1):
            example = self._example(row, layout, str(count), f"{self.name}:{number}")
            if example.label in ("n", "N"):
                example.label = NEUTRAL if layout.name == "anli" else meaning_of_n or example.label
            if layout.name == "winogender-templates":
                yield from winogender.expand_template(example)
            elif layout.name == "winogender":
                yield winogender.with_answer(example)
            else:
                yield example
        if self.wanted == "names" and self._tags.labels_every_word:
            raise InputError(f"{self.name}: no tag is like B-PER or O, so the tags mark no names")

    @cached_property
    def _tags(self) -> TagColumn:
        return TagColumn(self.options.label_names)

    def _has_a_word_a_row(self, ahead: list[LaidOut]) -> bool:
        columns = ahead[0][2].columns
        if "word" in columns:
            return True
        tokens = [row.get(columns["tokens"]) for _, row, _ in ahead if "tokens" in columns]
        if len(tokens) > 1 and all(isinstance(cell, str) and _ONE_WORD.fullmatch(cell) for cell in tokens):
            return True
        is_flat = all(is_scalar(value) for _, row, _ in ahead for value in row.values())
        return is_flat and "text" not in self.options.columns and has_words_and_tags(list(word_rows(ahead, self.name)))

    def _introduce(self, ahead: list[LaidOut]) -> None:
        """Note the table's layout, and warn of the columns that nothing reads."""
        _, first, layout = ahead[0]
        if layout.name == "winogender" and winogender.with_answer(self._example(first, layout, "1", "")).rejection:
            layout = replace(layout, credit=None, licence=None)  # It only has the same columns as that corpus.
        self.note(layout)
        rows = [row for _, row, _ in ahead]
        if "text" not in self.options.columns and (problem := unread_layer(rows, layout, self.wanted)):
            raise InputError(f"{self.name}: {problem}")
        for caution in table_cautions(rows, layout, self.options.columns, self.options.columns_in_use()):
            logger.warning("%s: %s", self.name, caution)

    def _example(self, row: Json, layout: Layout, ordinal: str, source: str) -> Example:
        values = {role: row.get(column) for role, column in layout.columns.items()}
        cells = {role: cell_text(value) for role, value in values.items() if role not in _LIST_ROLES}
        texts = tuple(cells.pop(role) for role in _TEXT_ROLES if role in cells)
        name = cells.pop("id", "").strip() or ordinal
        group = cells.pop("group", "").strip()
        label = read_label(cells.pop("label", self.options.label or ""), self.options.label_names)
        read = {column for role, column in layout.columns.items() if role not in _LIST_ROLES}
        others = {plain(column): cell_text(value) for column, value in row.items() if column not in read}
        fields = {key: value.strip() for key, value in (others | cells).items() if value}
        if not is_text("".join([name, group, label or "", *texts, *fields.values()])):
            return Example(ordinal, ("",), source, rejection=Rejection("not-text", "holds half of a surrogate pair"))
        example = Example(name, texts or ("",), source, label, fields, self._shares(group, fields, layout))
        if not all(is_scalar(values.get(role)) for role in _TEXT_ROLES):
            example.rejection = Rejection("not-text", "the text is a list, an object or binary data, not a string")
        elif "tokens" in values:
            self._add_tokens(example, values)
        elif len(texts) == 1:
            example.fields = pronoun_fields(texts[0], fields, layout.columns) | fields
        return example

    def _shares(self, group: str, fields: dict[str, str], layout: Layout) -> tuple[str, ...]:
        """What keeps a row in one split with others: its group, or in a table without groups, its document."""
        if "group" not in layout.columns and self.options.documents:
            group = next((value for name, value in fields.items() if _DOCUMENT_COLUMN.fullmatch(name)), "")
            if len(group) > _LONGEST_DOCUMENT_NAME:  # The column has the document itself.
                group = digest(group).hex()
        return (f"group:{group}",) if group else ()

    def _add_tokens(self, example: Example, values: Json) -> None:
        """Give the example the row's tokens and tags.

        A column of plain text, if there is one too, stays the text for tasks that do not take the row's tags.
        """
        has_text = bool(example.texts[0])
        given = given_tokens(
            *(values.get(role) for role in _LIST_ROLES),
            column=self._tags,
            label_names=self.options.label_names,
            wanted=self.wanted,
            where=example.source,
        )
        if isinstance(given, Rejection):
            example.rejection = None if has_text and self.wanted not in ("names", "tags") else given
            return
        example.given = given
        if not has_text or self.wanted in given.layers:
            example.texts = (given.text,)
