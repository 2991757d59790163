"""Keeping the sentences that a model is scored on apart from those that its erasers are fitted to.

An eraser works better on the sentences that it was fitted to, so sharing any would overstate what erasure does.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recast.annotation.records import Record
from recast.behaviour.items import Item
from recast.core.text import letters

MOST_SPARED = 0.5  # of the records to fit on
_SENTENCE_END = re.compile(r"[.!?]+[\"'”’)]*\s")
_LEAST_WORDS = 3  # A shorter piece of a text, such as "Mr", is no sentence that two texts could be said to share.


def _sentences(texts: Iterable[str]) -> set[str]:
    """The letters of each text, and of each sentence within it."""
    found = set()
    for text in texts:
        found.add(letters(text))
        found.update(letters(piece) for piece in _SENTENCE_END.split(text) if len(piece.split()) >= _LEAST_WORDS)
    return found - {""}


@dataclass(frozen=True)
class Overlap:
    """What some items share with the records to fit on, and which of the two give way.

    Attributes:
        count: how many items have a sentence of those records.
        records: the numbers of the records to leave out of the fit.
        items: the places of the items to leave unscored. They give way only if too many records would have to.
    """

    count: int
    records: frozenset[int] = frozenset()
    items: frozenset[int] = frozenset()

    @classmethod
    def of(cls, items: Sequence[Item], records: Mapping[int, Record]) -> "Overlap":
        """That of the items with the records, which are given by their numbers."""
        of_items = [_sentences(item.texts) for item in items]
        of_records = {number: _sentences(map(" ".join, record.sides)) for number, record in records.items()}
        shared = set().union(*of_items) & set().union(*of_records.values())
        sharing_items = frozenset(place for place, sentences in enumerate(of_items) if sentences & shared)
        sharing_records = frozenset(number for number, sentences in of_records.items() if sentences & shared)
        if len(sharing_records) <= MOST_SPARED * len(records):
            return cls(len(sharing_items), records=sharing_records)
        return cls(len(sharing_items), items=sharing_items)

    def describe(self) -> str:
        """What was done about it, for a warning."""
        found = f"{self.count:,} item(s) have a sentence of the dataset's training part"
        if self.items:
            return f"{found}, and were not scored"
        return f"{found}, so its {len(self.records):,} record(s) with such a sentence were left out of the fit"
