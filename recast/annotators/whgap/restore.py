"""Writing indices and traces into trees that a parser made."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from recast.annotators.whgap.dependencies import Site, replay
from recast.annotators.whgap.models import GapModel, load_gap_model
from recast.annotators.whgap.phrases import prune
from recast.core.errors import InputError
from recast.formats.common.escapes import BRACKET_WORDS
from recast.formats.trees.tree import Tree, read_trees
from recast.parsing.stanza_parser import load_stanza
from recast.storage.files import refuse_other_kind, whole_file
from recast.storage.text_files import read_lines

_CLAUSES = ("S", "SQ", "SINV", "VP", "SBAR", "SBARQ")
_LINES_AT_ONCE = 64


def restore_tree(model: GapModel, tree: Tree) -> int:
    """Give each WH phrase that fronts a clause an index and one trace, in place. Returns how many."""
    root = prune(tree)
    sites = []
    for node in root.descendants() if root else ():
        for number, child in enumerate(node.children, 1):
            is_whole_wh_phrase = child.cat.startswith("WH") and child.children and not node.cat.startswith("WH")
            if is_whole_wh_phrase and any(later.cat in _CLAUSES for later in node.children[number:]):
                sites.append(Site(node, child, child.cat))
    sites.sort(key=lambda site: site.phrase.start if site.phrase else 0)
    for index, site in enumerate(sites, 1):
        if site.phrase and (gap := replay(site.clause, model.predict(site))):
            host, offset = gap
            daughters = host.source.children
            place = daughters.index(host.children[offset].source) if offset < len(host.children) else len(daughters)
            daughters.insert(place, Tree(site.cat.removeprefix("WH") or "NP", [Tree("-NONE-", word=f"*T*-{index}")]))
            site.phrase.source.label += f"-{index}"
    return len(sites)


def tree_from_stanza(node: Any) -> Tree:
    """A constituency tree of Stanza's as our own, with brackets spelt as in a treebank."""
    if not node.is_preterminal():
        return Tree(node.label, [tree_from_stanza(child) for child in node.children])
    word = "_".join(node.children[0].label.split())
    for name, bracket in BRACKET_WORDS.items():
        word = word.replace(bracket, name) if bracket in "()" else word
    return Tree(node.label, word=word)


def _parsed(path: Path, encoding: str) -> Iterator[Tree]:
    pipeline = load_stanza("tokenize,mwt,pos,constituency")
    lines = (line.strip() for line in read_lines(path, encoding) if line.strip())
    for batch in iter(lambda: list(islice(lines, _LINES_AT_ONCE)), []):
        for document in pipeline.bulk_process(batch):
            yield from (tree_from_stanza(sentence.constituency) for sentence in document.sentences)


def _bare_trees(path: Path, encoding: str) -> Iterator[Tree]:
    for line, tree in read_trees(read_lines(path, encoding), path):
        if any(leaf.label == "-NONE-" for leaf in tree.leaves()):
            raise InputError(f"{path}:{line}: the tree already has empty elements; give trees as a parser writes them")
        yield tree


def restore_gaps(
    model: str | Path | GapModel,
    source: str | Path,
    out: str | Path,
    *,
    text: bool = False,
    encoding: str = "utf-8-sig",
    force: bool = False,
) -> dict[str, int]:
    """Add indices and traces to trees that have none.

    Args:
        model: a gap model, or its file.
        source: a file of bracketed trees, as a parser writes them.
        out: the file to write, with one tree a line.
        text: `source` is raw text, one sentence a line, for Stanza to parse first.
        encoding: of `source`.
        force: replace a file of trees that is already at `out`.

    Returns:
        The numbers of `trees` and of `gaps`.
    """
    loaded = load_gap_model(model)
    counts = {"trees": 0, "gaps": 0}
    refuse_other_kind(Path(out), "a file of trees", rb"^\s*\(")
    if Path(out).exists() and not force:
        raise InputError(f"{out}: already exists; pass --force to replace it")
    with whole_file(Path(out)) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        for tree in (_parsed if text else _bare_trees)(Path(source), encoding):
            counts["trees"] += 1
            counts["gaps"] += restore_tree(loaded, tree)
            stream.write(f"{tree}\n")
    return counts
