"""Bracketed trees: reading them with located errors, and writing them back unchanged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from recast.annotation.sentence import Phrase
from recast.core.errors import MAX_LINE_LENGTH, MAX_TREE_DEPTH, InputError
from recast.formats.common.escapes import is_non_word, unescaped

_PIECES = re.compile(
    r"""
    # A leaf whose word is a bare bracket, as in (-LRB- (). A backslash by itself is a word.
      \( \s* (?P<bracket_tag> -[LR]RB- | (?:SYM|PUNCT|NFP) (?!\s+\\) ) \s+ (?P<bracket> \\?[()] ) \s* \)
    | \( \s* (?P<label> [^\s()]* )
    | (?P<close> \) )
    # NLTK writes a bracket inside a word with a backslash before it.
    | (?P<word> (?: \\\( | [^\s()] ) (?: \\\( | \\\)(?=\S) | [^\s()] )* )
    """,
    re.VERBOSE | re.ASCII,  # Only ASCII space ends a word: CRAFT has thin spaces inside words.
)
_EMPTY_TAG = "-NONE-"
_WRAPPERS = ("", "TOP", "ROOT", "VROOT")


def category(label: str) -> str:
    """A phrase's label without its function tags and indices: NP for NP-SBJ-1."""
    return label if label.startswith("-") else re.split(r"[-=]", label)[0]


@dataclass(slots=True, eq=False)
class Tree:
    """A phrase with children, or a part-of-speech tag with a word."""

    label: str
    children: list["Tree"] = field(default_factory=list)
    word: str | None = None

    def __str__(self) -> str:
        content = " ".join(map(str, self.children)) if self.word is None else self.word
        return f"({self.label} {content})"

    def leaves(self) -> Iterator["Tree"]:
        """Yield the nodes that have a word, from left to right. Empty elements, such as traces, are among them."""
        if self.word is not None:
            yield self
        for child in self.children:
            yield from child.leaves()

    def _spoken(self) -> list["Tree"]:
        return [leaf for leaf in self.leaves() if leaf.word and leaf.label != _EMPTY_TAG]

    def words(self) -> list[str]:
        """The words that are pronounced, as they were written: ( for -LRB-, and so on."""
        return [unescaped("".join((leaf.word or "").split())) for leaf in self._spoken()]

    def tags(self) -> list[str]:
        """The tag of each of `words`."""
        return [re.sub(r"(?<=\w)[-=]\d+$", "", leaf.label) or "_" for leaf in self._spoken()]

    def constituents(self) -> list[Phrase]:
        """The phrases that cover any of `words`, by category. Tags and an outer ROOT or TOP are none."""
        phrases: list[Phrase] = []
        self._add_constituents(phrases, 0)
        return phrases

    def _add_constituents(self, phrases: list[Phrase], start: int) -> int:
        """Add this node's phrases, given the word at which it starts. Returns the word at which it ends."""
        is_spoken = bool(self.word) and self.label != _EMPTY_TAG
        end = start + 1 if is_spoken else start
        for child in self.children:
            end = child._add_constituents(phrases, end)
        if self.children and end > start and category(self.label) not in _WRAPPERS:
            phrases.append(Phrase(start, end, category(self.label)))
        return end

    def without_non_words(self) -> "Tree | None":
        """The tree less its markup and disfluency marks, and less the phrases that held nothing else."""
        if self.label == "CODE" or (self.word is not None and is_non_word(self.label, self.word)):
            return None
        if not self.children:
            return self
        trimmed = [child.without_non_words() for child in self.children]
        kept = [child for child in trimmed if child]
        return Tree(self.label, kept) if kept else None


class _TreeBuilder:
    """The tree that is being read, piece by piece.

    Attributes:
        open_nodes: the nodes whose bracket is not yet closed, from the root down. It is empty between trees.
        start: the line on which the tree starts.
        size: the characters in the tree's lines so far.
    """

    def __init__(self, where: object) -> None:
        self._where = where
        self.open_nodes: list[Tree] = []
        self.start = 0
        self.size = 0

    def _open(self, node: Tree, line: int) -> None:
        if not self.open_nodes:
            self.start = line
            self.size = 0
        else:
            parent = self.open_nodes[-1]
            if parent.word is not None:
                raise InputError(f"{self._where}:{line}: the word {parent.word!r} lacks a tag or a ')' after it")
            parent.children.append(node)
        self.open_nodes.append(node)
        if len(self.open_nodes) > MAX_TREE_DEPTH:
            raise InputError(f"{self._where}:{self.start}: the tree is deeper than the limit of {MAX_TREE_DEPTH}")

    def _add_word(self, word: str, line: int) -> None:
        node = self.open_nodes[-1]
        if node.children or node.word is not None:
            raise InputError(f"{self._where}:{line}: the word {word[:30]!r} has no tag; write (TAG word)")
        node.word = word

    def add(self, piece: re.Match[str], line: int) -> Tree | None:
        """Take in one match of `_PIECES`. Returns the tree, if this piece completes it."""
        bracket_tag, bracket, label, close, word = piece.groups()
        if bracket_tag or label is not None:
            self._open(Tree(bracket_tag or label, word=bracket), line)
        elif not self.open_nodes:
            raise InputError(f"{self._where}:{line}: {piece[0][:30]!r} stands outside any tree; check the brackets")
        elif word:
            self._add_word(word, line)
        if bracket_tag or close:  # A leaf whose word is a bracket is one piece, with its own closing bracket.
            closed = self.open_nodes.pop()
            if not self.open_nodes:
                return closed
        return None


def read_trees(lines: Iterable[str], where: object) -> Iterator[tuple[int, Tree]]:
    """Each tree, with the line on which it starts. Lines between trees that begin with `*`, `#` or `;` are comments."""
    builder = _TreeBuilder(where)
    for number, line in enumerate(lines, 1):
        if not builder.open_nodes and line.lstrip()[:1] in ("*", "#", ";"):
            continue
        for piece in _PIECES.finditer(line):
            finished = builder.add(piece, number)
            if finished:
                yield builder.start, finished
        builder.size += len(line)
        if builder.open_nodes and builder.size > MAX_LINE_LENGTH:
            break
    if missing := len(builder.open_nodes):
        raise InputError(f"{where}:{builder.start}: the tree that starts here never closes; add {missing} ')'")


def parse_tree(text: str) -> Tree:
    """Read a text that holds exactly one bracketed tree."""
    trees = list(read_trees(text.split("\n"), "the tree"))
    if len(trees) != 1:
        raise InputError(f"expected one bracketed tree, found {len(trees)}")
    return trees[0][1]
