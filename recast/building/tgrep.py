"""tgrep patterns on bracketed trees, through NLTK."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from recast.annotation.spans import Span
from recast.core.errors import InputError, first_line
from recast.formats.trees.tree import Tree
from recast.patterns.request import Place, RequestError, mistake
from recast.patterns.syntax import MAX_REQUEST_LENGTH

MAX_NODE_VISITS = 300_000  # in one tree


class TreeMatch(NamedTuple):
    """A matched node: its label, or its word if it is one, and its span of tokens, which is empty for a trace."""

    label: str
    span: Span


@cache
def _counting_tree() -> Any:
    """A class of NLTK's trees that counts the looks at its nodes, which is the only way to stop a search."""
    from nltk.tree import ParentedTree

    class CountingTree(ParentedTree):
        visits: list[int]  # One count, which all the nodes of a tree share.

        def _visit(self) -> None:
            self.visits[0] += 1
            if self.visits[0] > MAX_NODE_VISITS:
                raise InputError(
                    f"the pattern passes the limit of {MAX_NODE_VISITS:,} steps in one tree; name more of its nodes"
                )

        def label(self) -> str:
            self._visit()
            return super().label()

        def treepositions(self, order: str = "preorder") -> list[tuple[int, ...]]:
            self._visit()
            return super().treepositions(order)

    return CountingTree


def _for_nltk(tree: Tree, visits: list[int]) -> Any:
    children = [tree.word] if tree.word is not None else [_for_nltk(child, visits) for child in tree.children]
    node = _counting_tree()(tree.label, children)
    node.visits = visits
    return node


def _nodes(tree: Tree, start: int = 0, position: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], TreeMatch]]:
    span = start, start + len(tree.words())
    yield position, TreeMatch(tree.label, span)
    if tree.word is not None:
        yield (*position, 0), TreeMatch(tree.word, span)
    for number, child in enumerate(tree.children):
        yield from _nodes(child, start, (*position, number))
        start += len(child.words())


class TreePattern:
    """A tgrep pattern. It sees a tree as its file has it, with traces, function tags and -LRB-."""

    def __init__(self, text: str) -> None:
        from nltk.tgrep import TgrepException, pyparsing, tgrep_compile

        self._text = text
        if len(text) > MAX_REQUEST_LENGTH:
            raise RequestError(f"the pattern is longer than the limit of {MAX_REQUEST_LENGTH:,} characters")
        try:
            with warnings.catch_warnings():  # NLTK calls pyparsing by older names.
                warnings.simplefilter("ignore")
                self._predicate = tgrep_compile(text)
        except pyparsing.ParseBaseException as error:  # NLTK lets its own parser's errors through.
            found = f"found {text[error.loc :][:20]!r}" if text[error.loc :].strip() else "it ends too early"
            how = "a request in Grew's language starts with `pattern {`"
            raise mistake(Place(error.lineno, error.col), f"this is no tgrep pattern: {found}; {how}") from error
        except (TgrepException, ValueError, RecursionError, AssertionError) as error:
            raise RequestError(f"this tgrep pattern cannot be used: {first_line(error)}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return TreePattern, (self._text,)

    def matches(self, tree: Tree) -> list[TreeMatch]:
        """The nodes that the pattern's first node matches, from the top left."""
        from nltk.tgrep import TgrepException, tgrep_positions

        try:
            (positions,) = tgrep_positions(self._predicate, [_for_nltk(tree, [0])])
        except (TgrepException, TimeoutError, RecursionError) as error:
            raise RequestError(f"this tgrep pattern cannot be used: {first_line(error)}") from error
        nodes = dict(_nodes(tree)) if positions else {}
        return [nodes[position] for position in positions]
