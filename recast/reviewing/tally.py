"""What a session's decisions add up to so far, without another pass over the dataset."""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import islice

from recast.annotation.offsets import Misfit
from recast.core.errors import DataError
from recast.dataset.folder import Dataset
from recast.reviewing.index import Index
from recast.scoring.accuracy import describe_accuracy
from recast.scoring.gold import (
    GoldSet,
    Reviewed,
    answered_records,
    draw_of,
    each_sentence_once,
    examples_among,
    reviewed_record,
)

SHOWN_RULES = 6
ANSWERS_A_ROUND = 1000  # More would keep a reviewer waiting for the learner.


class Tally:
    """The settled records of an index, kept up to date as decisions come in."""

    def __init__(self, index: Index, dataset: Dataset) -> None:
        self._index = index
        self._dataset = dataset
        self._corrections = dataset.corrections
        self._settled: dict[str, Reviewed] = {}
        self._decisions_seen = 0

    def settled(self) -> list[Reviewed]:
        """The records that someone has accepted or rejected."""
        decisions = list(self._corrections.decisions.values())
        for key in dict.fromkeys(decision.key for decision in decisions[self._decisions_seen :]):
            self._settled.pop(key, None)
            number = self._index.number_of.get(key)
            if number is None or not self._corrections.final(key):
                continue
            with suppress(Misfit, DataError):  # The page says what is wrong with a record when it shows it.
                if reviewed := reviewed_record(self._corrections, self._index.stored(number)):
                    self._settled[key] = reviewed
        self._decisions_seen = len(decisions)
        return list(self._settled.values())

    def lessons(self) -> list[Reviewed]:
        """What a learner may learn from in a round: the settled records, and the latest that a model has labelled."""
        latest = (one.key for one in reversed(self._corrections.decisions.values()) if one.by == "model")
        numbers = (self._index.number_of[key] for key in latest if key in self._index.number_of)
        annotation = map(self._index.stored, dict.fromkeys(islice(numbers, ANSWERS_A_ROUND)))
        return [*self.settled(), *answered_records(self._corrections, annotation)]

    @cached_property
    def _draws(self) -> dict[str, list[float]]:
        draws = defaultdict(list)
        for key, number in self._index.number_of.items():
            entry = self._index.entries[number]
            if entry.can_be_drawn:
                draws[entry.split].append(draw_of(key))
        return {split: sorted(places) for split, places in draws.items()}

    def accuracy(self) -> str:
        """The estimate from the random sample, in sentences."""
        about = self._dataset.about
        records = each_sentence_once(self.settled()) if about.sentences_once else self.settled()
        draws = self._draws if any(record.sampled for record in records) else {}
        gold = GoldSet(records, draws, about.annotator_hash, {}, examples=examples_among(records, self._corrections))
        return describe_accuracy(gold, self._dataset)

    def corrected_rules(self) -> list[tuple[str, int]]:
        """The rules whose labels reviewers changed or rejected most often, each with its number of records."""
        counts: Counter[str] = Counter()
        for record in self.settled():
            lost = (target for one in record.matches for target in one.first if target not in one.agreed)
            counts.update({target.rule for target in lost if target.rule})
        return counts.most_common(SHOWN_RULES)
