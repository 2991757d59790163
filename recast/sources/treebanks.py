"""Penn Treebank files, as examples that bring their own analysis."""

from collections.abc import Iterator
from pathlib import Path

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.core.errors import InputError
from recast.sources.documents import DocumentStart, in_documents
from recast.sources.text import read_lines
from recast.sources.trees import Tree, read_trees
from recast.sources.words import given_words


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


def nltk_treebank(name: str) -> list[Path]:
    """The files of `nltk:NAME`."""
    import nltk

    try:
        root = nltk.data.find(f"corpora/{name}")
    except (LookupError, ValueError) as error:
        raise InputError(f"nltk:{name}: not installed, or zipped; run `python -m nltk.downloader {name}`") from error
    return sorted(Path(str(root)).rglob("*.mrg"))
