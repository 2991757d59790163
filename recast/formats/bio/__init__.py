"""A word on each line with a tag such as B-PER, as in CoNLL-2003, or in a table with a row for each word."""

from collections.abc import Iterator
from itertools import islice

from typing_extensions import override

from recast.annotation.examples import Example
from recast.formats.bio.columns import ROLES, SAMPLE_ROWS, has_words_and_tags
from recast.formats.bio.reading import read_sentences
from recast.formats.bio.rows import rows_of
from recast.formats.common.columns.blocks import CONLL_SUFFIXES
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.csv.reading import SUFFIXES as TABLE_SUFFIXES
from recast.formats.plain_text import mostly

_OWN_SUFFIXES = (".bio", ".iob", ".iob1", ".iob2", ".bioes", ".iobes", ".bilou", ".bmes")
_LEAST_FOR_A_TREE = 8  # columns


class Bio(Format):
    """A word on each line with a tag such as B-PER, and perhaps a part of speech and a chunk."""

    suffixes = (*_OWN_SUFFIXES, *CONLL_SUFFIXES, *TABLE_SUFFIXES)
    turn = 40
    column_roles = ROLES

    @override
    def recognises(self, file: InputFile) -> bool:
        names_a_column = any(role in ROLES and role != "group" for role in file.columns)  # Any table has groups.
        if names_a_column or file.suffix in _OWN_SUFFIXES:
            return True
        rows = list(islice(rows_of(file), SAMPLE_ROWS))
        if file.suffix == ".conll" and mostly(len(row.cells) < _LEAST_FOR_A_TREE for row in rows if row.cells):
            return True
        return "text" not in file.columns and has_words_and_tags(rows)

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        return read_sentences(rows_of(file), file)


FORMAT = Bio
