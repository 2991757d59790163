"""CoNLL-U and Penn Treebank files, as examples that bring their own analysis."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from recast.core.errors import InputError
from recast.core.examples import Example
from recast.sources.text import read_lines
from recast.sources.trees import read_trees


def conllu_examples(path: Path, encoding: str) -> Iterator[Example]:
    block: list[str] = []
    forms: list[str] = []
    name, start, count = None, 0, 0
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        if not line.strip():
            if forms:
                count += 1
                yield Example(name or str(count), (" ".join(forms),), f"{path.name}:{start}", conllu="\n".join(block))
            block, forms, name, start = [], [], None, 0
            continue
        start = start or number
        if line.startswith("#"):
            if named := re.match(r"#\s*sent_id\s*=\s*(\S.*)", line):
                name = named[1].strip()
            continue
        cells = line.rstrip("\n").split("\t")
        if len(cells) < 8 or not re.fullmatch(r"[0-9]{1,6}([-.][0-9]+)?", cells[0]):
            raise InputError(f"{path}:{number}: a CoNLL-U line is a word number and 9 more tab-separated columns")
        if cells[0].isdigit():  # Range lines and empty nodes are no words.
            block.append(line.rstrip("\n"))
            forms.append(cells[1])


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
