"""Meanings as formulas, and the search for countermodels with a SAT solver."""

import ast
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, cast

Expression = ast.expr
Model = dict[str, list[tuple[int, ...]]]  # for each predicate, the individuals or pairs that it is true of
TRUE = 1
_COMPARISONS: dict[type, Callable[[int, int], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _is_set(node: ast.AST, names: str) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.BitAnd | ast.BitOr) and _is_set(node.left, names) and _is_set(node.right, names)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Invert) and _is_set(node.operand, names)
    return isinstance(node, ast.Name) and node.id in tuple(names)


def _is_claim(node: ast.AST, names: str) -> bool:
    def is_number(term: ast.AST) -> bool:
        if isinstance(term, ast.Call):
            return ast.unparse(term.func) == "count" and len(term.args) == 1 and _is_set(term.args[0], names)
        return isinstance(term, ast.Constant) and type(term.value) is int

    if isinstance(node, ast.BoolOp):
        return all(_is_claim(part, names) for part in node.values)
    return (
        isinstance(node, ast.Compare)
        and len(node.ops) == 1
        and type(node.ops[0]) in _COMPARISONS
        and all(map(is_number, (node.left, *node.comparators)))
    )


@cache
def read_meaning(text: str, names: str = "abc", *, counting: bool) -> Expression:
    """The text is only parsed, never run."""
    with suppress(SyntaxError, RecursionError):
        tree = ast.parse(text.strip(), mode="eval").body
        if (_is_claim if counting else _is_set)(tree, names):
            return tree
    raise ValueError(
        f"{text!r} is not a meaning such as {'count(a & ~b) == 0' if counting else '~a'}, over {', '.join(names)}"
    )


def largest_numeral(meaning: Expression) -> int:
    return max((cast(int, node.value) for node in ast.walk(meaning) if isinstance(node, ast.Constant)), default=0)


@dataclass(frozen=True)
class Atom:
    """A word's predicate, of the individuals that the named variables stand for."""

    name: str
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Compound:
    """`means` applied to parts a, b and c. With a `variable` it counts over that; without, it joins truth values."""

    means: str
    parts: tuple["Atom | Compound", ...]
    variable: str | None = None


Formula = Atom | Compound


class _Circuit:
    """Gates as clauses. A literal is a solver's variable, or minus one for its negation."""

    def __init__(self) -> None:
        self.clauses: list[list[int]] = [[TRUE]]
        self._gates: dict[tuple[int, ...], int] = {}
        self._last = TRUE

    def variable(self) -> int:
        self._last += 1
        return self._last

    def all(self, *literals: int) -> int:
        inputs = tuple(sorted({literal for literal in literals if literal != TRUE}))
        if -TRUE in inputs or len(inputs) < 2:
            return -TRUE if -TRUE in inputs else inputs[0] if inputs else TRUE
        if inputs not in self._gates:
            gate = self._gates[inputs] = self.variable()
            self.clauses += [[gate, *(-literal for literal in inputs)], *([-gate, literal] for literal in inputs)]
        return self._gates[inputs]

    def any(self, *literals: int) -> int:
        return -self.all(*(-literal for literal in literals))

    def exactly(self, literals: Sequence[int]) -> dict[int, int]:
        """For each number, the literal that says that just so many hold."""
        least = [TRUE] + [-TRUE for _ in range(len(literals) + 1)]
        for literal in literals:
            least = [TRUE, *(self.any(own, self.all(fewer, literal)) for fewer, own in pairwise(least))]
        return {number: self.all(own, -more) for number, (own, more) in enumerate(pairwise(least))}

    def set_value(self, node: Any, parts: Sequence[int]) -> int:
        if isinstance(node, ast.Name):
            return parts["abc".index(node.id)]
        if isinstance(node, ast.UnaryOp):
            return -self.set_value(node.operand, parts)
        return (self.all if isinstance(node.op, ast.BitAnd) else self.any)(
            self.set_value(node.left, parts), self.set_value(node.right, parts)
        )

    def claim_value(self, node: Any, members: Sequence[Sequence[int]]) -> int:
        if isinstance(node, ast.BoolOp):
            return (self.all if isinstance(node.op, ast.And) else self.any)(
                *(self.claim_value(own, members) for own in node.values)
            )
        left, right = (
            {cast(int, term.value): TRUE}
            if isinstance(term, ast.Constant)
            else self.exactly([self.set_value(term.args[0], own) for own in members])
            for term in (node.left, *node.comparators)
        )
        holds = _COMPARISONS[type(node.ops[0])]
        return self.any(*(self.all(left[one], right[other]) for one in left for other in right if holds(one, other)))


class Prover:
    """Looks for two models over `bound` individuals that differ only in one word, with the formula true in the first
    and false in the second. The search is complete, so finding none proves the mark for models of that size.
    """

    def __init__(self, formula: Formula, bound: int) -> None:
        from pysat.solvers import Minisat22

        self._bound, self._circuit = bound, _Circuit()
        self._atoms: dict[str, dict[tuple[int, ...], tuple[int, int]]] = defaultdict(dict)
        self._values: dict[tuple[object, ...], int] = {}
        self._free = cache(self._free_variables)
        self._counter = [self._value(formula, 0, {}), -self._value(formula, 1, {})]
        # Assuming a word's first literal lets it only widen, its second only narrow, and both keeps it as it is.
        self._keeps: dict[str, tuple[int, int]] = {}
        for name, members in self._atoms.items():
            kept, bounded = self._keeps[name] = self._circuit.variable(), self._circuit.variable()
            self._circuit.clauses += [
                c for old, new in members.values() for c in ([-kept, -old, new], [-bounded, old, -new])
            ]
        self._solver = Minisat22(bootstrap_with=self._circuit.clauses)

    def _free_variables(self, formula: Formula) -> tuple[str, ...]:
        if isinstance(formula, Atom):
            return formula.variables
        return tuple(sorted({name for part in formula.parts for name in self._free(part)} - {formula.variable}))

    def _value(self, formula: Formula, world: int, named: Mapping[str, int]) -> int:
        individuals = tuple(named[variable] for variable in self._free(formula))
        if isinstance(formula, Atom):
            if individuals not in self._atoms[formula.name]:
                self._atoms[formula.name][individuals] = self._circuit.variable(), self._circuit.variable()
            return self._atoms[formula.name][individuals][world]
        if (key := (id(formula), world, individuals)) not in self._values:
            meaning = read_meaning(formula.means, counting=bool(formula.variable))
            if formula.variable:
                members = [
                    [self._value(part, world, {**named, formula.variable: n}) for part in formula.parts]
                    for n in range(self._bound)
                ]
                self._values[key] = self._circuit.claim_value(meaning, members)
            else:
                self._values[key] = self._circuit.set_value(
                    meaning, [self._value(part, world, named) for part in formula.parts]
                )
        return self._values[key]

    def _has_countermodel(self, word: str, *, wider: bool) -> bool:
        others = [literal for name, keeps in self._keeps.items() if name != word for literal in keeps]
        return self._solver.solve([*self._counter, *others, self._keeps[word][0 if wider else 1]])

    def countermodel(self, word: str, *, wider: bool) -> tuple[Model, Model] | None:
        """A model that makes the formula true, and the same with the word widened or narrowed, that makes it false."""
        if not self._has_countermodel(word, wider=wider):
            return None
        true = set(self._solver.get_model())
        before, after = (
            {
                name: sorted(key for key, own in members.items() if own[world] in true)
                for name, members in self._atoms.items()
            }
            for world in (0, 1)
        )
        return before, after

    def mark(self, word: str) -> str | None:
        """None for a word that makes no difference to the formula."""
        widening, narrowing = (self._has_countermodel(word, wider=wider) for wider in (True, False))
        return "none" if widening and narrowing else "antitone" if widening else "monotone" if narrowing else None
