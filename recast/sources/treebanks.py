"""Penn Treebank files, as examples that bring their own analysis."""

from collections.abc import Iterator
from pathlib import Path

from recast.core.errors import InputError
from recast.core.examples import Example
from recast.sources.text import read_lines
from recast.sources.trees import read_trees


def tree_examples(path: Path, encoding: str, *, by_document: bool) -> Iterator[Example]:
    shares = (f"document:{path.stem}",) if by_document else ()
    for count, (line, tree) in enumerate(read_trees(read_lines(path, encoding), path), 1):
        text = " ".join(tree.words())
        yield Example(f"{path.stem}:{count}", (text,), f"{path.name}:{line}", shares=shares, tree=str(tree))


def nltk_treebank(name: str) -> list[Path]:
    """The files of `nltk:NAME`."""
    import nltk

    try:
        root = nltk.data.find(f"corpora/{name}")
    except (LookupError, ValueError) as error:
        raise InputError(f"nltk:{name}: not installed, or zipped; run `python -m nltk.downloader {name}`") from error
    return sorted(Path(str(root)).rglob("*.mrg"))
