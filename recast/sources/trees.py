"""Bracketed trees: reading them with located errors, and writing them back unchanged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from recast.core.errors import MAX_LINE_LENGTH, MAX_TREE_DEPTH, InputError

# The first choice is a leaf whose word is a bare bracket, as in `(-LRB- ()`. Only ASCII space ends a word: CRAFT has
# thin spaces inside words.
# NLTK writes a bracket inside a word with a backslash, as in `:\)`; a backslash by itself is a word.
_PIECES = re.compile(
    r"\(\s*(-[LR]RB-|(?:SYM|PUNCT|NFP)(?!\s+\\))\s+(\\?[()])\s*\)|\(\s*([^\s()]*)|(\))"
    r"|((?:\\\(|[^\s()])(?:\\\(|\\\)(?=\S)|[^\s()])*)",
    re.ASCII,
)
BRACKET_WORDS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


@dataclass(slots=True, eq=False)
class Tree:
    """A phrase with children, or a part-of-speech tag with a word."""

    label: str
    children: list["Tree"] = field(default_factory=list)
    word: str | None = None

    def __str__(self) -> str:
        return f"({self.label} {self.word if self.word is not None else ' '.join(map(str, self.children))})"

    def leaves(self) -> Iterator["Tree"]:
        if self.word is not None:
            yield self
        for child in self.children:
            yield from child.leaves()

    def words(self) -> list[str]:
        """The words that are pronounced."""
        spoken = (leaf.word for leaf in self.leaves() if leaf.word and leaf.label != "-NONE-")
        return ["".join(word.split()).replace("\\(", "(").replace("\\)", ")") for word in spoken]


def read_trees(lines: Iterable[str], where: object) -> Iterator[tuple[int, Tree]]:
    """Each tree, with the line on which it starts. Lines between trees that begin with `*`, `#` or `;` are comments."""
    stack: list[Tree] = []
    start = size = 0
    for number, line in enumerate(lines, 1):
        if not stack and line.lstrip()[:1] in ("*", "#", ";"):
            continue
        for piece in _PIECES.finditer(line):
            tag, bracket, label, close, word = piece.groups()
            if tag or label is not None:
                node = Tree(tag or label, word=bracket)
                if not stack:
                    start, size = number, 0
                elif stack[-1].word is not None:
                    raise InputError(f"{where}:{number}: the word {stack[-1].word!r} lacks a tag or a ')' after it")
                else:
                    stack[-1].children.append(node)
                stack.append(node)
                if len(stack) > MAX_TREE_DEPTH:
                    raise InputError(f"{where}:{start}: the tree is deeper than the limit of {MAX_TREE_DEPTH}")
            elif not stack:
                raise InputError(f"{where}:{number}: {piece[0][:30]!r} stands outside any tree; check the brackets")
            elif word:
                if stack[-1].children or stack[-1].word is not None:
                    raise InputError(f"{where}:{number}: the word {word[:30]!r} has no tag; write (TAG word)")
                stack[-1].word = word
            if tag or close:
                node = stack.pop()
                if not stack:
                    yield start, node
        size += len(line)
        if stack and size > MAX_LINE_LENGTH:
            break
    if stack:
        raise InputError(f"{where}:{start}: the tree that starts here never closes; add {len(stack)} ')'")


def parse_tree(text: str) -> Tree:
    trees = list(read_trees(text.split("\n"), "the tree"))
    if len(trees) != 1:
        raise InputError(f"expected one bracketed tree, found {len(trees)}")
    return trees[0][1]
