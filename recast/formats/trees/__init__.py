"""Penn Treebank files, as examples that bring their own analysis."""

import re
from collections.abc import Iterator

from typing_extensions import override

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.words import given_words
from recast.formats.trees.tree import Tree, read_trees

TREE_START = re.compile(r"\s*\(\s*(\(|[A-Z][^\s()]*\s*(\(|$)|$)")


def tree_example(tree: Tree, name: str, source: str) -> Example:
    """A tree as an example, without its markup and disfluency marks."""
    spoken = tree.without_non_words()
    words = spoken.words() if spoken else []
    if not spoken or not words:
        return Example(name, ("",), source, rejection=Rejection("empty-text", "the tree has no word"))
    given = given_words(words, spoken.tags(), constituents=spoken.constituents(), tree=str(spoken))
    return Example(name, (given.text,), source, tree=given.tree, given=given)


def _examples(file: InputFile) -> Iterator[Example]:
    for count, (line, tree) in enumerate(read_trees(file.lines(), file.path), 1):
        yield tree_example(tree, f"{file.path.stem}:{count}", f"{file.path.name}:{line}")


class Trees(Format):
    """Bracketed trees, as in the Penn Treebank. A file is one document."""

    suffixes = (".mrg", ".tree", ".trees", ".ptb", ".penn", ".parse")
    turn = 50

    @override
    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(TREE_START.match(file.first_line()))

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        start = DocumentStart(file.path.stem, 1, binds=file.is_one_of_many)
        return in_documents((example, start) for example in _examples(file))


FORMAT = Trees
