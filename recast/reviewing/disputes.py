"""The records on which a language model disagrees with the annotator, or with another model."""

from contextlib import suppress

from recast.annotation.offsets import Misfit
from recast.annotation.records import Record
from recast.core.errors import DataError
from recast.decisions.log import Corrections
from recast.evaluation.matching import differences
from recast.reviewing.index import Index
from recast.scoring.gold import gold_record


class Disputes:
    """The disputed records of an index, kept up to date as answers come in."""

    def __init__(self, index: Index, corrections: Corrections) -> None:
        self._index = index
        self._corrections = corrections
        self._places: dict[int, int] = {}
        self._order: list[int] = []
        self._decisions_seen = 0

    def _differences(self, one: Record | None, other: Record | None) -> int:
        if one is None or other is None:  # A rejection is one disagreement, however many targets it takes away.
            return int(one is not other)
        corrections = self._corrections
        return differences(one, other, by_token=corrections.schema.is_by_token, negatives=corrections.negatives)

    def _disputed_places(self, number: int) -> int:
        """At how many places the latest answer differs from the version that is least like it."""
        stored = self._index.stored(number)
        automatic = stored.automatic
        versions = [] if automatic.is_waiting else [None if automatic.is_silent else automatic]
        for answer in self._corrections.answers(automatic.key).values():
            with suppress(Misfit):
                versions.append(gold_record(self._corrections, stored, answer))
        return max((self._differences(earlier, versions[-1]) for earlier in versions[:-1]), default=0)

    def in_order(self) -> list[int]:
        """Their numbers, with the most disputed first. One that a person has settled stays, so that one can go back."""
        new = list(self._corrections.decisions.values())[self._decisions_seen :]
        self._decisions_seen += len(new)
        answered = {decision.key for decision in new if decision.by == "model"} & self._index.number_of.keys()
        for number in map(self._index.number_of.__getitem__, answered):
            with suppress(DataError):  # The other queues say what is wrong with such a record.
                self._places[number] = self._disputed_places(number)
        if answered:
            disputed = [number for number, places in self._places.items() if places]
            self._order = sorted(disputed, key=lambda number: (-self._places[number], number))
        return self._order
