"""Test items: what a model is scored on. One is an NLI pair, or sentences whose surprisals are compared."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from recast.annotation.examples import ENTAILMENT, NOT_ENTAILED
from recast.annotation.spans import Span
from recast.behaviour.formulas import Formula, regions_of
from recast.core.errors import InputError, unknown_name
from recast.core.identity import fraction
from recast.core.text import letters
from recast.formats.common.layouts import plain

MAX_SLICES = 100  # for one key
ABSENT = "(none)"


@dataclass(frozen=True, kw_only=True)
class BaseItem:
    """What every test item has.

    Attributes:
        group: items of one group are not independent.
        keys: what `--by` and `--only` can name, such as `suite` and `split`.
        record: the id of the record that it was made from.
        span: its target in that record, if it is about one.
        credit: the work that its format or its design comes from.
    """

    id: str
    group: str
    keys: Mapping[str, str] = field(default_factory=dict)
    record: str | None = None
    span: Span | None = None
    credit: str | None = None

    def value_of(self, key: str) -> str:
        """Its value for a key, however that is spelt."""
        return next((value for name, value in self.keys.items() if plain(name) == plain(key)), ABSENT)


@dataclass(frozen=True, kw_only=True)
class PairItem(BaseItem):
    """An NLI pair. A model is right if it gives the label."""

    premise: str
    hypothesis: str
    label: str

    @property
    def texts(self) -> tuple[str, ...]:
        """The premise and the hypothesis."""
        return self.premise, self.hypothesis


@dataclass(frozen=True)
class Sentence:
    """A text cut into regions. `ends` has the character at which each stops; the space before one belongs to it."""

    text: str
    ends: tuple[int, ...]

    @classmethod
    def of(cls, regions: Sequence[str], *, attach_punctuation: bool = False) -> "Sentence":
        """The regions with a space between them. An empty one takes no room."""
        pieces: list[str] = []
        for region in map(str.strip, regions):
            attached = attach_punctuation and region.startswith((".", ","))
            needs_space = region and any(pieces) and not attached
            pieces.append(f" {region}" if needs_space else region)
        return cls("".join(pieces), tuple(accumulate(map(len, pieces))))


@dataclass(frozen=True, kw_only=True)
class ContrastItem(BaseItem):
    """Sentences that differ in a little. A model is right if its surprisals bear the prediction out.

    Attributes:
        conditions: each sentence, by its name in the formulas.
        effect: the size of the predicted difference, in bits.
        metric: how the surprisals of a region's subwords are combined.
    """

    conditions: Mapping[str, Sentence]
    prediction: Formula
    effect: Formula | None = None
    metric: str = "sum"

    def __post_init__(self) -> None:
        for region in (*regions_of(self.prediction), *regions_of(self.effect)):
            sentence = self.conditions.get(region.condition)
            if sentence is None:
                raise ValueError(f"item {self.id} lacks the condition {region.condition}, which a formula names")
            if not sentence.text:
                raise ValueError(f"item {self.id} has no text in the condition {region.condition}")
            if region.number is not None and not 1 <= region.number <= len(sentence.ends):
                raise ValueError(f"item {self.id} lacks region {region.number} of {region.condition}")

    @property
    def texts(self) -> tuple[str, ...]:
        """The sentence of each condition."""
        return tuple(sentence.text for sentence in self.conditions.values())


Item = PairItem | ContrastItem


def group_numbers(items: Sequence[Item]) -> np.ndarray:
    """For each item, the number of its group."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(item.group, len(numbers)) for item in items])


def sample_items(items: Sequence[Item], most: int | None, seed: int) -> list[Item]:
    """A sample of at most `most` items, in their order.

    Twins stay together, or else the items of one record, so that the sample is as balanced as the whole.
    """

    def rank(number: int) -> float:
        item = items[number]
        if item.record and "twin" in item.keys:
            return fraction(seed, min(item.id, item.keys["twin"]))
        return fraction(seed, item.record) if item.record else fraction(seed, *map(letters, item.texts))

    chosen = sorted(range(len(items)), key=rank)[:most]
    return [items[number] for number in sorted(chosen)]


def with_two_labels(pairs: Sequence[PairItem]) -> list[PairItem]:
    """The pairs, with neutral and contradiction as not entailed."""
    merged = []
    for pair in pairs:
        label = ENTAILMENT if pair.label == ENTAILMENT else NOT_ENTAILED
        merged.append(replace(pair, label=label, keys={**pair.keys, "label": label}))
    return merged


def _require_key(items: Sequence[Item], key: str, flag: str) -> None:
    known = dict.fromkeys(name for item in items for name in item.keys)
    if plain(key) not in map(plain, known):
        raise unknown_name(f"key for {flag}", key, known)


def only_matching(items: Sequence[Item], conditions: Sequence[str]) -> list[Item]:
    """The items that have, for each key among the conditions KEY=VALUE, one of that key's values."""
    wanted = defaultdict(list)
    for condition in conditions:
        key, _, value = condition.partition("=")
        _require_key(items, key, "--only")
        present = sorted({item.value_of(key) for item in items}, key=_natural_order)
        if value not in present:
            raise unknown_name(f"value of {key}", value, present[:MAX_SLICES])
        wanted[key].append(value)
    matching = [item for item in items if all(item.value_of(key) in values for key, values in wanted.items())]
    if not matching:
        raise InputError(f"no item has {' and '.join(conditions)}")
    return matching


def _natural_order(value: str) -> list[object]:
    """A sort key that puts 9 before 10."""
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]{1,9})", value))]


def slices_by(items: Sequence[Item], by: str) -> dict[str, np.ndarray]:
    """For each value of a key, which items have it. Keys with commas between them are crossed."""
    keys = [key.strip() for key in by.split(",")]
    for key in keys:
        _require_key(items, key, "--by")
    values = [", ".join(item.value_of(key) for key in keys) for item in items]
    distinct = list(dict.fromkeys(values))
    if len(distinct) > MAX_SLICES:
        raise InputError(f"--by {by} has {len(distinct):,} values, more than the limit of {MAX_SLICES}")
    if keys != ["split"]:  # Splits have an order of their own.
        distinct.sort(key=_natural_order)
    return {value: np.array(values) == value for value in distinct}
