"""A tree as a parser would write it: no empty elements, function tags or indices. Each phrase knows its head word."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from recast.formats.trees.tree import Tree

_VERBS = ("VB", "MD", "TO")
# For each category, the prefixes of the daughters that can head it, best first. Content words head clauses.
_HEADS = {
    "VP": ("VP", "VB", "MD", "TO", "ADJP", "JJ"),
    "S": ("VP", "S", "ADJP", "NP"),
    "SQ": ("VP", "SQ", "VB", "MD"),
    "SINV": ("VP", "VB", "MD", "S"),
    "SBAR": ("S",),
    "SBARQ": ("SQ", "S"),
    "PP": ("IN", "TO", "VB", "PP"),
    "WHPP": ("IN", "TO"),
    "ADJP": ("JJ", "VBN", "ADJP", "VBG"),
    "ADVP": ("RB", "ADVP"),
}


@dataclass(eq=False)
class Phrase:
    """A node over the words from `start` to before `end`. `source` is the treebank's own node."""

    cat: str
    source: Tree
    start: int
    end: int = 0
    children: list["Phrase"] = field(default_factory=list)
    parent: "Phrase | None" = None

    @property
    def lower(self) -> str:
        """A leaf's word in lower case. It is empty for any other node."""
        return (self.source.word or "").lower()

    @cached_property
    def head(self) -> "Phrase":
        """The leaf that heads it."""
        if not self.children:
            return self
        if self.cat in _HEADS:
            found = (child for prefix in _HEADS[self.cat] for child in self.children if child.cat.startswith(prefix))
            return next(found, self.children[0]).head
        nouns = [child for child in self.children if child.cat.startswith(("NN", "PRP", "CD"))]
        phrases = [child for child in self.children if child.cat in ("NP", "NML", "WHNP")]
        if nouns:
            return nouns[-1].head
        return (phrases[0] if phrases else self.children[-1]).head

    @property
    def verb(self) -> "Phrase | None":
        """The verb or auxiliary that is this phrase's own daughter."""
        return next((child for child in self.children if child.cat.startswith(_VERBS)), None)

    @property
    def address(self) -> list[int]:
        """The daughter to take at each step from the root, counted from 0."""
        return [*self.parent.address, self.parent.children.index(self)] if self.parent else []

    def lineage(self) -> list["Phrase"]:
        """From the root down to this phrase."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def descendants(self) -> list["Phrase"]:
        """This phrase and all below it, each before its daughters."""
        return [self, *(below for child in self.children for below in child.descendants())]

    def leaves(self) -> list["Phrase"]:
        """Its words, in order."""
        return [phrase for phrase in self.descendants() if not phrase.children]


def category(label: str) -> str:
    """A node's label without function tags and indices."""
    return label if label.startswith("-") else re.split(r"[-=]", label)[0]


def prune(tree: Tree, start: int = 0) -> Phrase | None:
    """None if the tree covers only empty material."""
    phrase = Phrase(category(tree.label), tree, start, start + (tree.word is not None and tree.label != "-NONE-"))
    for child in tree.children:
        if kept := prune(child, phrase.end):
            kept.parent = phrase
            phrase.end = kept.end
            phrase.children.append(kept)
    return phrase if phrase.end > start else None
