"""Reading a request, with the line and column of any mistake."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from recast.core.errors import unknown_name
from recast.core.text import is_text
from recast.patterns.graph import META, composed
from recast.patterns.regexes import pcre_regex, str_regex
from recast.patterns.request import (
    Block,
    Clause,
    Comparison,
    Distance,
    EdgeClause,
    Feature,
    NodeClause,
    Place,
    Relation,
    Request,
    RequestError,
    Test,
    Values,
    mistake,
)

MAX_REQUEST_LENGTH = 20_000
MAX_CLAUSES = 100
KEYWORDS = ("pattern", "with", "without")
LABEL = "label"  # The feature of an edge that is its whole label.
EDGE_FEATURES = (LABEL, "1", "2", "deep", "enhanced", "length", "delta")
_LEFT_OUT_BLOCKS = re.compile(r'%[^\n]*|"(?:[^"\\\n]|\\.)*"|\b(global|commands|rule|package|strat)\b\s*\w*\s*\{')
_LEFT_OUT_FEATURES = {
    "textform": "use form",
    "wordform": "use form, or lower for its lower case",
    "__RAW_MISC__": "use the name of a MISC entry",
    "phon": "use form",
    "cat": "use upos",
    "pos": "use upos or xpos",
}
_REVERSED = {">": "<", ">>": "<<"}
_EXPECTED = {
    "WORD": "a name",
    "LABEL": "a relation",
    "STRING": 'a "string"',
    "LESS_OR_MORE": "<",
    "FAR": "<<",
    "$END": "the end",
}


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(Path(__file__).with_name("grew.lark").read_text(encoding="utf-8"), parser="lalr")


def _place(token: Any) -> Place:
    return Place(token.line, token.column)


def _place_at(text: str, offset: int) -> Place:
    return Place(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def _syntax_error(error: Any, text: str) -> RequestError:
    names = getattr(error, "accepts", None) or getattr(error, "expected", None) or error.allowed
    patterns = {terminal.name: terminal.pattern for terminal in _parser().terminals}
    shown = {_EXPECTED.get(name) or patterns[name].value for name in names if _is_shown(name, patterns)}
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        place = _place_at(text, len(text.rstrip()))
        found = "the request ends"
    else:
        place = Place(error.line, error.column)
        found = f"found {str(token or error.char)[:30]!r}"
    return mistake(place, f"{found}, where one of these must come: {'  '.join(sorted(shown))}")


def _is_shown(name: str, patterns: Mapping[str, Any]) -> bool:
    return name in _EXPECTED or (name in patterns and patterns[name].type == "str")


def _content(string: str) -> str:
    """What stands between quotation marks. As in Grew's lexer, a backslash before itself or a quotation mark goes."""
    return re.sub(r'\\(["\\])', r"\1", string[1:-1])


class _Reader:
    """Turns Lark's tree into clauses. Each rule of the grammar that is a clause or a test has a method of its name."""

    def __init__(self, lists: Mapping[str, Collection[str]]) -> None:
        self._lists = lists
        self.cautions: list[str] = []

    def read(self, tree: Any) -> Any:
        return getattr(self, tree.data)(*tree.children)

    def block(self, keyword: Any, *clauses: Any) -> Block:
        if keyword not in KEYWORDS:
            raise mistake(_place(keyword), str(unknown_name("keyword", str(keyword), KEYWORDS)))
        return Block(str(keyword), tuple(map(self.read, clauses)))

    def node(self, name: Any, *structures: Any) -> NodeClause:
        return NodeClause(str(name), tuple(tuple(map(self.read, structure.children)) for structure in structures))

    def defined(self, feature: Any, *_: Any) -> Test:
        return Test(_supported(feature), _place(feature))

    def undefined(self, feature: Any) -> Test:
        return Test(_supported(feature), _place(feature), negated=True)

    def test(self, feature: Any, operator: str, values: Any) -> Test:
        return Test(_supported(feature), _place(feature), self.read(values), negated=operator == "<>")

    defined_label = defined
    undefined_label = undefined
    label_test = test

    def values(self, *tokens: Any) -> Values:
        written = {}
        listed: set[str] = set()
        regexes = []
        for token in tokens:
            if token.type == "LIST":
                listed.update(map(composed, self._list(token)))
            elif token.type == "PCRE_REGEX":
                regexes.append(pcre_regex(token, _place(token)))
            elif token.type == "STR_REGEX":
                regex, caution = str_regex(_content(token.removeprefix("re")), _place(token))
                regexes.append(regex)
                if caution:
                    self.cautions.append(caution)
            else:
                value = _content(token) if token.type == "STRING" else str(token)
                written[value] = _place(token)
        return Values(written, frozenset(listed), tuple(regexes))

    def _list(self, token: Any) -> Collection[str]:
        name = token.removeprefix("@")
        if name in self._lists:
            return self._lists[name]
        problem = unknown_name("word list", name, self._lists) if self._lists else f"there is no list {name}"
        raise mistake(_place(token), str(problem))

    def arrow(self, label: Any = None) -> tuple[Test, ...]:
        if label is None:
            return ()
        if label.data == "label_tests":
            tests = tuple(map(self.read, label.children))
            for test in tests:
                _require_edge_feature(test.feature, test.place)
            return tests
        is_negated = label.data == "other_labels"
        tokens = label.children[0].children if is_negated else label.children
        return (Test(LABEL, _place(tokens[0]), self.values(*tokens), is_negated),)

    def edge(self, head: Any, arrow: Any, dependent: Any) -> EdgeClause:
        if head == dependent == "*":
            raise mistake(_place(head), "an edge needs a name at one end at least")
        head_name, dependent_name = (None if end == "*" else str(end) for end in (head, dependent))
        return EdgeClause(head_name, dependent_name, self.read(arrow), _place(head))

    def named_edge(self, name: Any, head: Any, arrow: Any, dependent: Any) -> EdgeClause:
        return replace(self.edge(head, arrow, dependent), name=str(name), place=_place(name))

    def dominance(self, left: Any, right: Any) -> Relation:
        return Relation(str(left), "->>", str(right), _place(left))

    def order(self, left: Any, operator: Any, right: Any) -> Relation:
        if operator.endswith("="):
            raise mistake(_place(operator), f"{operator} compares numbers; words are ordered with < and <<")
        if operator in _REVERSED:
            return Relation(str(right), _REVERSED[operator], str(left), _place(left))
        return Relation(str(left), str(operator), str(right), _place(left))

    def feature(self, owner: Any, name: Any) -> Feature:
        return Feature(str(owner), _supported(name), _place(owner))

    def comparison(self, left: Any, operator: Any, right: Any) -> Comparison:
        return Comparison(self.read(left), str(operator), self.read(right))

    def present(self, feature: Any, *_: Any) -> Comparison:
        return Comparison(self.read(feature), "=", None)

    def absent(self, feature: Any) -> Comparison:
        return Comparison(self.read(feature), "<>", None)

    def number(self, *tokens: Any) -> float:
        if not re.fullmatch(r"[0-9]{1,9}", tokens[-1]):
            raise mistake(_place(tokens[-1]), f"found {str(tokens[-1])!r}, where a whole number must come")
        return int("".join(tokens))

    def distance(self, measure: Any, left: Any, right: Any, operator: Any, number: Any) -> Distance:
        if measure not in ("length", "delta"):
            raise mistake(_place(measure), str(unknown_name("measure", str(measure), ["length", "delta"])))
        return Distance(str(left), str(right), measure == "delta", str(operator), self.read(number), _place(measure))


def _supported(feature: Any) -> str:
    if feature in _LEFT_OUT_FEATURES:
        raise mistake(_place(feature), f"the feature {feature} is not supported; {_LEFT_OUT_FEATURES[feature]}")
    return str(feature)


def _require_edge_feature(name: str, place: Place) -> None:
    if name not in EDGE_FEATURES:
        raise mistake(place, str(unknown_name("feature of an edge", name, EDGE_FEATURES)))


def _used_names(clause: Clause) -> Iterator[tuple[str, Place]]:
    if isinstance(clause, Relation | Distance):
        yield from ((name, clause.place) for name in (clause.left, clause.right))
    elif isinstance(clause, Comparison):
        yield from ((side.owner, side.place) for side in (clause.left, clause.right) if isinstance(side, Feature))


def _kind_mistake(clause: Clause, edges: Collection[str]) -> str | None:
    """Why a constraint cannot hold between a word and an edge, or two of either."""
    if isinstance(clause, Distance) and (clause.left in edges or clause.right in edges):
        return "length and delta are measured between two words"
    if not isinstance(clause, Relation):
        return None
    kinds = clause.left in edges, clause.right in edges
    allowed = {(False, False): ("<", "<<", "->>"), (False, True): ("<<",), (True, True): ("<<", "><", "<>")}
    if clause.operator in allowed.get(kinds, ()):
        return None
    return f"{clause.operator} cannot stand between {' and '.join('an edge' if kind else 'a word' for kind in kinds)}"


def _check_clause(clause: Clause, words: Collection[str], edges: Collection[str]) -> None:
    for name, place in _used_names(clause):
        is_metadata = name == META and isinstance(clause, Comparison)
        if name not in (*words, *edges) and not is_metadata:
            lexicons = "; for a lexicon, which is not supported, use a word list" if name.islower() else ""
            raise mistake(place, f"{name} is not declared, as by {name} []{lexicons}")
    if isinstance(clause, Relation | Distance):
        wrong = _kind_mistake(clause, edges)
        if wrong:
            raise mistake(clause.place, wrong)
    elif isinstance(clause, Comparison):
        for side in (clause.left, clause.right):
            if isinstance(side, Feature) and side.owner in edges:
                _require_edge_feature(side.name, side.place)


def _check_names(block: Block, outer: Block) -> None:
    """Refuse a name that is declared twice or never, or a word that is used as an edge. `outer` has names too."""
    words = [*outer.word_names, *block.word_names]
    edges = list(outer.edge_names)
    for edge in block.edges:
        if edge.name in (*words, *edges):
            raise mistake(edge.place, f"the name {edge.name} is used twice")
        if edge.name:
            edges.append(edge.name)
    for clause in block.clauses:
        _check_clause(clause, words, edges)


def _tree(text: str) -> Any:
    from lark import UnexpectedInput

    if len(text) > MAX_REQUEST_LENGTH or not is_text(text):
        raise RequestError(f"the request is no text, or is longer than the limit of {MAX_REQUEST_LENGTH:,} characters")
    for found in _LEFT_OUT_BLOCKS.finditer(text):
        if found[1]:
            raise mistake(_place_at(text, found.start()), f"{found[1]} is not supported; use {', '.join(KEYWORDS)}")
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        raise _syntax_error(error, text) from error


def parse_request(text: str, lists: Mapping[str, Collection[str]]) -> Request:
    """The request that a text holds. `lists` has the words that each @name stands for."""
    reader = _Reader(lists)
    blocks = list(map(reader.read, _tree(composed(text)).children))
    if sum(max(1, len(block.clauses)) for block in blocks) > MAX_CLAUSES:
        raise RequestError(f"the request has more than the limit of {MAX_CLAUSES} clauses")
    clauses = [clause for block in blocks if block.keyword == "pattern" for clause in block.clauses]
    pattern = Block("pattern", tuple(clauses))
    filters = tuple(block for block in blocks if block.keyword != "pattern")
    _check_names(pattern, Block("pattern", ()))
    for block in filters:
        _check_names(block, pattern)
    return Request(pattern, filters, tuple(reader.cautions))
