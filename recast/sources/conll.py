"""Files with a word a line: CoNLL-U and its Plus form, CoNLL-2009, CoNLL-2012, PropBank's layout, and BIO columns."""

import re
from collections.abc import Iterator
from itertools import islice

from recast.annotation.examples import Example
from recast.formats import bio as tagged, conll_2012 as ontonotes
from recast.formats.common.input_file import InputFile
from recast.formats.conllu import reading as universal
from recast.storage.text_files import suffix

CONLL_SUFFIXES = (
    ".conllu", ".conllup", ".conll", ".conll09", ".gold_conll", ".auto_conll", ".v4_gold_conll", ".v4_auto_conll",
    ".v9_gold_conll",
)  # fmt: skip
_HEAD_LINES = 200
_CONLLU_LINE = re.compile(r"1(-\d+)?(\t[^\t]*){9}")


def column_examples(file: InputFile, *, is_table: bool, has_header: bool) -> tuple[str, Iterator[Example]] | None:
    """The name of the file's layout and its examples, or None if it does not hold a word a line.

    A file that is named as a table is taken for nothing but BIO columns, and for those only if it has no header
    of a known layout.
    """
    head = list(islice(file.lines(), _HEAD_LINES))
    lines = (line for line in file.lines() if line.strip() and line[0] != "#")
    first = next(lines, "")
    if not is_table:
        if any(map(universal.COLUMN_NAMES.match, head)) or _CONLLU_LINE.match(first):
            return "conllu", universal.examples(file)
        if ontonotes.is_ontonotes(first, head):
            return "conllu", ontonotes.examples(file)
    is_named_so = suffix(file.path) in (*CONLL_SUFFIXES, *tagged.BIO_SUFFIXES)
    columns = tagged.find_columns(file, may_be_prose=not is_named_so) if is_named_so or not has_header else None
    if columns:
        return "bio", tagged.examples(file, columns)
    if suffix(file.path) in CONLL_SUFFIXES:
        return "conllu", universal.examples(file)
    return None
