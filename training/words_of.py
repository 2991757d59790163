"""Lining a parser's tokens up with the words that people annotated."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from recast.annotation.examples import Example
from recast.annotators.alignment.asking import DEFAULT_NLI_MODEL, AlignerOptions, known_nli
from recast.annotators.alignment.attention import Reading, readings
from recast.annotators.models import find_model
from recast.core.json_rows import Json
from recast.parsing.parser import load_parser
from recast.tasks.task import Item

SIDES = ("premise", "hypothesis")
_SMALL_WORDS = frozenset({
    "a", "an", "the", "is", "are", "was", "were", "and", "his", "her", "its", "their",
    "at", "by", "for", "from", "in", "of", "on", "to", "with",
})  # fmt: skip


def owners(tokens: Sequence[str], words: Sequence[str]) -> list[int]:
    """For each token, the annotated word in which it starts."""
    ends = list(accumulate(map(len, words)))
    return [bisect_right(ends, end - len(token)) for token, end in zip(tokens, accumulate(map(len, tokens)))]


def core(word: str) -> str:
    """Its letters and digits, in lower case."""
    return "".join(filter(str.isalnum, word.lower()))


def carries_content(word: str) -> bool:
    """Whether it is neither punctuation nor one of the commonest small words."""
    return bool(core(word)) and core(word) not in _SMALL_WORDS


def pair_readings(items: Sequence[Item], layers: int) -> Iterator[tuple[int, Reading]]:
    """Each item's number, and what the pinned NLI model shows of it."""
    pairs = [[sentence.tokens for sentence in item.sentences] for item in items]
    return readings(known_nli(find_model(DEFAULT_NLI_MODEL)), pairs, layers)


def pair_items(rows: Sequence[Json]) -> list[Item]:
    """The rows' premises and hypotheses, parsed as a build would."""
    sides = [load_parser().parse([" ".join(row[side].split()) for row in rows]) for side in SIDES]
    return [Item(Example("", ()), list(pair), AlignerOptions()) for pair in zip(*sides)]
