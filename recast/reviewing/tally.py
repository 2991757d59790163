"""What a session's decisions add up to so far, without another pass over the dataset."""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property

from recast.annotation.records import Record
from recast.dataset.accuracy import describe_accuracy
from recast.dataset.corrections import Corrections
from recast.dataset.gold import GoldSet, Reviewed, draw_of, reviewed_record
from recast.dataset.overlay import Unfit
from recast.reviewing.index import Index

SHOWN_RULES = 6


class Tally:
    """The settled records of an index, kept up to date as decisions come in."""

    def __init__(self, index: Index, corrections: Corrections) -> None:
        self._index = index
        self._corrections = corrections
        self._settled: dict[str, Reviewed] = {}
        self._decisions_seen = 0

    def settled(self) -> list[Reviewed]:
        """The records that someone has accepted or rejected."""
        decisions = list(self._corrections.decisions.values())
        for key in dict.fromkeys(decision.key for decision in decisions[self._decisions_seen :]):
            self._settled.pop(key, None)
            number = self._index.number_of.get(key)
            if number is None:
                continue
            stored = Record.from_json(self._index.row(number))
            with suppress(Unfit):
                if reviewed := reviewed_record(self._corrections, key, self._index.entries[number].split, stored):
                    self._settled[key] = reviewed
        self._decisions_seen = len(decisions)
        return list(self._settled.values())

    @cached_property
    def _draws(self) -> dict[str, list[float]]:
        draws = defaultdict(list)
        for key, number in self._index.number_of.items():
            entry = self._index.entries[number]
            if not entry.trained_on:
                draws[entry.split].append(draw_of(key))
        return {split: sorted(places) for split, places in draws.items()}

    def accuracy(self, kind: str) -> str:
        """The estimate from the random sample, in sentences. `kind` says whose labels they are."""
        records = self.settled()
        sampled = any(record.sampled for record in records)
        return describe_accuracy(GoldSet(records, self._draws if sampled else {}, {}), kind)

    def corrected_rules(self) -> list[tuple[str, int]]:
        """The rules whose labels reviewers changed or rejected most often, each with its number of records."""
        counts: Counter[str] = Counter()
        for record in self.settled():
            lost = (one for one in record.automatic.targets if (one.spans, one.label) not in record.gold_targets)
            counts.update({str(target.info["rule"]) for target in lost if target.info.get("rule")})
        return counts.most_common(SHOWN_RULES)
