"""Penn Treebank files, as examples that bring their own analysis."""

import re
from collections.abc import Iterator
from pathlib import Path

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.words import given_words
from recast.formats.trees.tree import Tree, read_trees
from recast.storage.text_files import read_lines

TREE_START = re.compile(r"\s*\(\s*(\(|[A-Z][^\s()]*\s*(\(|$)|$)")


def tree_example(tree: Tree, name: str, source: str) -> Example:
    """A tree as an example, without its markup and disfluency marks."""
    spoken = tree.without_non_words()
    words = spoken.words() if spoken else []
    if not spoken or not words:
        return Example(name, ("",), source, rejection=Rejection("empty-text", "the tree has no word"))
    given = given_words(words, spoken.tags(), constituents=spoken.constituents(), tree=str(spoken))
    return Example(name, (given.text,), source, tree=given.tree, given=given)


def tree_examples(path: Path, encoding: str, *, by_document: bool) -> Iterator[Example]:
    """The examples of a file of trees, which is one document. With `by_document`, they stay in one split."""
    start = DocumentStart(path.stem, 1, binds=by_document)
    trees = enumerate(read_trees(read_lines(path, encoding), path), 1)
    return in_documents(
        (tree_example(tree, f"{path.stem}:{count}", f"{path.name}:{line}"), start) for count, (line, tree) in trees
    )
