"""Other people's test items, as they come: BLiMP's minimal pairs and SyntaxGym's suites."""

import logging
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from recast.behaviour.formulas import Formula, Operation, is_equality, read_formula
from recast.behaviour.items import ContrastItem, Sentence
from recast.core.errors import describe
from recast.core.json_rows import Json
from recast.core.text import letters

logger = logging.getLogger(__name__)

BLIMP_SENTENCES = {"good": "sentence_good", "bad": "sentence_bad"}
_BLIMP_EFFECT = "(1;%bad%) - (1;%good%)"


def minimal_pair(row: Json, **fields: Any) -> ContrastItem:
    """One minimal pair. The whole acceptable sentence must be the more probable, as in BLiMP's simple LM method."""
    for column in BLIMP_SENTENCES.values():
        if not isinstance(row.get(column), str):
            raise ValueError(f"a minimal pair needs a text in {column}")
    return ContrastItem(
        conditions={name: Sentence.of([row[column]]) for name, column in BLIMP_SENTENCES.items()},
        prediction=read_formula(f"{_BLIMP_EFFECT} > 0", claim=True),
        effect=read_formula(_BLIMP_EFFECT, claim=False),
        **fields,
    )


def blimp_item(row: Json, source_name: str, number: int) -> ContrastItem:
    """One line of BLiMP."""
    suite = str(row.get("UID") or source_name)
    others = {name: str(value) for name, value in row.items() if name not in BLIMP_SENTENCES.values()}
    return minimal_pair(
        row,
        id=f"{suite}-{row.get('pairID', row.get('pair_id', number))}",
        group=letters(str(row.get("sentence_good"))),
        keys={"suite": suite} | others,
        credit="the format of BLiMP (Warstadt et al. 2020)",
    )


class _Region(BaseModel):
    region_number: int = Field(ge=1, le=1000)
    content: str


class _Condition(BaseModel):
    condition_name: str
    regions: list[_Region] = Field(min_length=1)

    def sentence(self) -> Sentence:
        content = {region.region_number: region.content for region in self.regions}
        return Sentence.of([content.get(number, "") for number in range(1, max(content) + 1)])


class _Item(BaseModel):
    item_number: int
    conditions: list[_Condition]


class _Prediction(BaseModel):
    type: Literal["formula"]
    formula: str


class _Meta(BaseModel):
    name: str
    metric: Literal["sum", "mean", "median", "range", "max", "min"] = "sum"


class _Suite(BaseModel):
    meta: _Meta
    predictions: list[_Prediction] = Field(min_length=1, max_length=100)
    items: list[_Item] = Field(min_length=1)


def _one_claim(suite: _Suite) -> Formula:
    """All of a suite's predictions as one, since Hu et al. 2020 score one result for each item.

    A prediction that only says that surprisals are equal hardly ever holds of real numbers, and they do not score it.
    """
    claims = [read_formula(prediction.formula, claim=True) for prediction in suite.predictions]
    scored = [claim for claim in claims if not is_equality(claim)] or claims
    if unscored := len(claims) - len(scored):
        logger.warning(
            "%s: %d prediction(s) of equality are not scored, as in Hu et al. 2020", suite.meta.name, unscored
        )
    return reduce(partial(Operation, "&"), scored)


def syntaxgym_items(content: Json) -> Iterator[ContrastItem]:
    """A suite's items. One is right if all the suite's predictions hold of it."""
    try:
        suite = _Suite.model_validate(content)
    except ValidationError as error:
        raise ValueError(f"not a suite in SyntaxGym's format ({describe(error)[:200]})") from error
    claim = _one_claim(suite)
    for item in suite.items:
        name = f"{suite.meta.name}-{item.item_number}"
        yield ContrastItem(
            id=name,
            group=name,
            keys={"suite": suite.meta.name},
            conditions={condition.condition_name: condition.sentence() for condition in item.conditions},
            prediction=claim,
            credit="the format of SyntaxGym (Hu et al. 2020)",
            metric=suite.meta.metric,
        )
