"""SyntaxGym's formulas, such as `(2;%mismatch%) > (2;%match%)`: claims about the surprisals of regions."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from lark import Lark, Token, Transformer, UnexpectedInput, v_args

MAX_FORMULA_LENGTH = 2000
_CHANCE_DRAWS = 200_000
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    ">": operator.gt,
    "=": partial(np.isclose, rtol=1e-5, atol=1e-3),  # SyntaxGym's own tolerances
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub}
_LOGIC = {"&": np.logical_and, "|": np.logical_or}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {**_COMPARISONS, **_ARITHMETIC, **_LOGIC}
# As in SyntaxGym, + and - bind tightest, and & and | bind alike. Its suites group with [ ] as well as ( ).
_GRAMMAR = r"""
?start: comparison | start /[&|]/ comparison -> operation
?comparison: sum | comparison /[<>=]/ sum -> operation
?sum: operand | sum /[-+]/ operand -> operation
?operand: REGION -> region | NUMBER -> number | "(" start ")" | "[" start "]"
REGION: /\(\s*([0-9]{1,6}|\*)\s*;\s*%[^%]+%\s*\)/
NUMBER: /-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?/
%ignore /\s+/
"""


@dataclass(frozen=True)
class Region:
    """A region of one condition's sentence. Regions count from 1, and None stands for the whole sentence."""

    number: int | None
    condition: str


@dataclass(frozen=True)
class Operation:
    """Two formulas, joined by a sign."""

    sign: str
    left: "Formula"
    right: "Formula"


Formula = Region | Operation | float


def _is_claim(formula: Formula) -> bool:
    return isinstance(formula, Operation) and formula.sign not in _ARITHMETIC


def is_equality(claim: Formula) -> bool:
    """Whether all that a claim says is that some numbers are equal."""
    if not isinstance(claim, Operation):
        return False
    return claim.sign == "=" or (claim.sign in _LOGIC and is_equality(claim.left) and is_equality(claim.right))


@v_args(inline=True)
class _Builder(Transformer):
    """Makes a formula of each rule of the grammar, as it is parsed."""

    def region(self, text: Token) -> Region:
        before, condition, _ = text.split("%")
        number = before.removeprefix("(").partition(";")[0].strip()
        return Region(None if number == "*" else int(number), condition)

    def number(self, text: Token) -> float:
        return float(text)

    def operation(self, left: Formula, sign: Token, right: Formula) -> Operation:
        joins_claims = sign in _LOGIC
        if _is_claim(left) != joins_claims or _is_claim(right) != joins_claims:
            raise ValueError(f"{sign} must join two {'comparisons' if joins_claims else 'numbers'}")
        return Operation(str(sign), left, right)


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


@cache
def read_formula(text: str, *, claim: bool) -> Formula:
    """Parse a formula that is true or false (a `claim`), or one that is a number. A faulty one raises ValueError."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise ValueError(f"a formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters")
    try:
        formula = _parser().parse(text)
    except UnexpectedInput as error:
        ends_early = getattr(error, "token", None) == ""
        where = "it ends too early" if ends_early else f"see line {error.line}, column {error.column}"
        raise ValueError(f"{text!r} is not a formula such as (2;%mismatch%) > (2;%match%); {where}") from error
    if _is_claim(formula) != claim:
        raise ValueError(f"{text!r} must {'' if claim else 'not '}compare two numbers")
    return formula


def regions_of(formula: Formula | None) -> Iterator[Region]:
    """Each region that the formula names."""
    if isinstance(formula, Region):
        yield formula
    elif isinstance(formula, Operation):
        yield from regions_of(formula.left)
        yield from regions_of(formula.right)


def evaluate(formula: Formula, surprisals: Mapping[Region, Any]) -> Any:
    """The formula's truth or number, given each region's surprisal."""
    if isinstance(formula, Region):
        return surprisals[formula]
    if isinstance(formula, Operation):
        return _OPERATORS[formula.sign](evaluate(formula.left, surprisals), evaluate(formula.right, surprisals))
    return formula


@cache
def chance_of(claim: Formula) -> float:
    """How often the claim holds of random surprisals, to the nearest half percent: 0.5 for one comparison."""
    rng = np.random.default_rng(0)
    surprisals = {region: rng.standard_normal(_CHANCE_DRAWS) for region in regions_of(claim)}
    return round(200 * float(np.mean(evaluate(claim, surprisals)))) / 200
