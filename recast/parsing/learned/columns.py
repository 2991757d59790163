"""What the networks see of each word, as numbers."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from recast.annotation.sentence import ROOT, Sentence
from recast.parsing.learned.word_table import word_table

Vocabulary = dict[str, int]  # 0 stands for an unknown value.
_DISTANCE_STEPS = (1, 2, 3, 4, 6, 9, 14, 22)
DISTANCES = 2 * len(_DISTANCE_STEPS) + 1


class Column(NamedTuple):
    """The width of a column's vectors, and how often a value must occur in training to get one."""

    width: int
    least_count: int


COLUMNS = {
    "word": Column(40, 4),
    "lemma": Column(24, 4),
    "ending": Column(16, 5),
    "shape": Column(8, 5),
    "xpos": Column(24, 1),
    "upos": Column(12, 1),
    "deprel": Column(32, 1),
    "offset": Column(16, 1),
    "head": Column(16, 3),
}
MOST_VALUES = 10_000  # of a column. Rarer words have the word table.


@cache
def distance_class(offset: int) -> int:
    """One of DISTANCES classes, which are wider the further they are to either side."""
    size = bisect_right(_DISTANCE_STEPS, abs(offset))
    return len(_DISTANCE_STEPS) + (size if offset > 0 else -size)


def vocabulary(values: Iterable[str] | Counter[str], least: int = 1, most: int | None = None) -> Vocabulary:
    """Number the `most` commonest of the values that occur at `least` so often."""
    kept = sorted(value for value, count in Counter(values).most_common(most) if count >= least)
    return {value: number for number, value in enumerate(kept, 1)}


@lru_cache(maxsize=20_000)
def _shape(form: str) -> str:
    return f"{form[0].isupper():d}{form.isupper():d}{form.isalpha():d}{form[0].isdigit():d}"


def _columns(sentence: Sentence) -> list[list[str]]:
    """The values of each of COLUMNS, in their order."""
    words = sentence.words
    lowered = [word.lower for word in words]
    forms = [words[0].form, *lowered[1:]] if "recased" in sentence.repairs else sentence.tokens
    as_heads = [f"{word.upos} {word.relation}" for word in words]
    return [
        lowered,
        [word.lemma for word in words],
        [lower[-3:] for lower in lowered],
        list(map(_shape, forms)),
        [word.xpos for word in words],
        [word.upos for word in words],
        [word.deprel for word in words],
        ["root" if word.head == ROOT else str(distance_class(word.head - word.index)) for word in words],
        ["root" if word.head == ROOT else as_heads[word.head] for word in words],
    ]


def column_vocabularies(sentences: Iterable[Sentence]) -> dict[str, Vocabulary]:
    """For each column, the values that are common enough in these sentences."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in COLUMNS}
    for sentence in sentences:
        for counter, values in zip(counts.values(), _columns(sentence)):
            counter.update(values)
    return {name: vocabulary(counts[name], column.least_count, MOST_VALUES) for name, column in COLUMNS.items()}


def numbered(sentence: Sentence, vocabularies: dict[str, Vocabulary]) -> np.ndarray:
    """A row for each word: its columns, then its row of the word table."""
    columns = _columns(sentence)
    lookups = [*(vocabularies[name] for name in COLUMNS), word_table()[0]]
    numbers = [[lookup.get(value, 0) for value in values] for lookup, values in zip(lookups, [*columns, columns[0]])]
    return np.array(numbers, np.int32).T
