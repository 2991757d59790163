"""CoNLL-U."""

from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from recast.annotation.examples import Example
from recast.formats.common.columns.blocks import CONLL_SUFFIXES
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.conllu.reading import is_conllu, read_sentences
from recast.formats.conllu.writing import write_splits


class Conllu(Format):
    """CoNLL-U, as in Universal Dependencies. Its Plus form and CoNLL-2009 are read too."""

    suffixes = CONLL_SUFFIXES
    turn = 20
    column_roles = ("tags",)
    why_not_imported = "a CoNLL-U export is a source, which `recast build` reads"

    @override
    def recognises(self, file: InputFile) -> bool:
        return is_conllu(file)

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        return read_sentences(file)

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        return write_splits(corpus, folder)


FORMAT = Conllu
