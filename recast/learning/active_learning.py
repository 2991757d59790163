"""Active learning: choosing the records whose review would teach most."""

from collections.abc import Iterator, Sequence

import numpy as np

from recast.learning.annotator import LearnedAnnotator
from recast.learning.evidence import Evidence
from recast.parsing.learned.word_table import word_table

WORDS_A_RECORD = 12  # Only a record's most doubtful words count, lest the longest always win.
NEAR_COPY = 0.8  # Of the words that either of two records has, the share that both have.
_RULED_DOUBT = 0.3
_RARITY_POWER = 4


def _first_doubts(evidence: Evidence) -> np.ndarray:
    """Each word's doubt before there is a model. Rare words, and those that the rule marked, teach most."""
    ranks, _ = word_table()
    rarity = np.log1p([ranks.get(token.lower, len(ranks)) for token in evidence.tokens]) / np.log1p(len(ranks))
    doubts = rarity**_RARITY_POWER
    for target in evidence.ruled:
        if target.label not in evidence.background:
            doubts[slice(*target.spans[-1])] += _RULED_DOUBT
    return doubts


def _bag(evidence: Evidence) -> frozenset[str]:
    return frozenset(token.lower for token in evidence.tokens if any(map(str.isalnum, token.lower)))


def _is_near_copy(bag: frozenset[str], others: Sequence[frozenset[str]]) -> bool:
    return any(len(bag & other) >= NEAR_COPY * len(bag | other) for other in others)


def most_useful(
    model: LearnedAnnotator | None, pool: Sequence[Evidence], reviewed: Sequence[Evidence]
) -> Iterator[int]:
    """The numbers of the pool's records, the most useful first, without near copies of each other or of the reviewed.

    A record is worth the doubts of its words. Once it is chosen, words with vectors like theirs are worth less.
    """
    if not pool:
        return
    doubts = [answer.doubts for answer in model.predict(pool)] if model else list(map(_first_doubts, pool))
    counted = [np.argsort(-words, kind="stable")[:WORDS_A_RECORD] for words in doubts]
    record_of = np.repeat(np.arange(len(pool)), list(map(len, counted)))
    worth = np.concatenate([words[places] for words, places in zip(doubts, counted)])
    vectors = np.concatenate([one.vectors[places] for one, places in zip(pool, counted)]).astype(np.float32)
    vectors = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-6)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
    bags = list(map(_bag, reviewed))
    waiting = np.ones(len(pool), bool)
    while waiting.any():
        best = int(np.where(waiting, np.bincount(record_of, worth), -1).argmax())
        waiting[best] = False
        if _is_near_copy(_bag(pool[best]), bags):
            continue
        bags.append(_bag(pool[best]))
        likeness = (vectors @ vectors[record_of == best].T).max(1).clip(0, 1)
        worth = worth * (1 - likeness**2)
        yield best
