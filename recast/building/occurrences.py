"""Tying a build's records to the decisions that were made on them, whatever has become of the rule or the source."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import IO, NamedTuple

from recast.annotation.examples import Example
from recast.annotation.records import OCCURRENCE, SILENT, Record, occurrence_key, text_key_in
from recast.building.outcomes import Outcome
from recast.core.errors import DataError
from recast.core.json_rows import json_line
from recast.dataset.folder import Dataset
from recast.decisions.decision import Sight
from recast.storage.first_seen import FirstSeen
from recast.tasks.task import Item


def source_tokens(record: Record) -> list[str]:
    """A record's tokens, without those that its annotator added."""
    tokens = record.tokens
    del tokens[slice(*record.added)]
    return tokens


def _silent_record(example: Example, tokens: list[str], reason: str) -> Record:
    """The row as a record without targets, on tokens that spell it."""
    letters = len("".join(example.texts[0].split()))
    cut = 0
    while letters > 0:
        letters -= len(tokens[cut])
        cut += 1
    sides = [side for side in (tokens[:cut], tokens[cut:]) if side]
    return Item(example, []).record([], sides=sides).with_info({SILENT: reason})


def with_silent_texts(outcomes: Iterable[Outcome], sights: Sequence[Sight]) -> Iterator[Outcome]:
    """The outcomes, with an empty record for each row that somebody has seen and the annotator now says nothing of.

    So a narrowed rule loses recall, and the dataset does not lose the reviewed labels.
    """
    tokens_of = {"".join(tokens): tokens for tokens in (source_tokens(sight.seen) for sight in sights)}
    seen = {text_key_in(sight.key) for sight in sights}
    for outcome in outcomes:
        example = outcome.example
        tokens = tokens_of.get("".join(" ".join(example.texts).split())) if example and tokens_of else None
        if example and tokens and outcome.rejection and not example.rejection:
            record = _silent_record(example, tokens, outcome.rejection.reason)
            if record.text_key in seen:
                outcome = Outcome.kept(record, example.split)
        yield outcome


class _Twin(NamedTuple):
    """What tells a record from the others that have its text."""

    id: str
    labels: list[tuple[list[str], str]]

    @classmethod
    def of(cls, record: Record) -> "_Twin":
        tokens = record.tokens
        labels = [(["".join(tokens[slice(*span)]) for span in one.spans], one.label) for one in record.targets]
        return cls(record.id, sorted(labels))


_SURER_FIRST: tuple[Callable[[_Twin, _Twin], bool], ...] = (
    lambda now, before: now == before,
    lambda now, before: now.labels == before.labels,
    lambda now, before: now.id == before.id,
    lambda now, before: True,
)


def _numbers(twins: Sequence[_Twin], earlier: dict[int, _Twin]) -> list[int]:
    """Each twin's occurrence. It keeps the number that it had, even if rows were added, removed or moved."""
    numbers: dict[int, int] = {}
    free = dict(sorted(earlier.items()))
    for is_same in _SURER_FIRST:
        for place, twin in enumerate(twins):
            matching = (number for number, before in free.items() if is_same(twin, before))
            number = None if place in numbers else next(matching, None)
            if number:
                numbers[place] = number
                del free[number]
    unused = (number for number in count(1) if number not in earlier)
    return [numbers.get(place) or next(unused) for place in range(len(twins))]


def _earlier_twins(sights: Sequence[Sight], earlier: Dataset | None) -> dict[str, dict[int, _Twin]]:
    """Of each text that somebody has seen, every occurrence that is known."""
    twins: dict[str, dict[int, _Twin]] = defaultdict(dict)
    for sight in sights:
        text_key, _, number = sight.key.partition("-")
        twins[text_key].setdefault(int(number or 1), _Twin.of(sight.seen))
    with suppress(DataError):  # A build is the advice for a damaged dataset.
        for stored in earlier.stored() if earlier else ():
            record = stored.automatic
            if record.text_key in twins:
                twins[record.text_key][record.info.get(OCCURRENCE, 1)] = _Twin.of(record)
    return dict(twins)


def _as_occurrence(outcome: Outcome, number: int) -> Outcome:
    if outcome.key == occurrence_key(text_key_in(outcome.key), number):
        return outcome
    record = outcome.record().without_info(OCCURRENCE)
    record = record.with_info({OCCURRENCE: number}) if number > 1 else record
    return replace(outcome, line=json_line(record.to_json()), key=record.key)


class Occurrences:
    """Numbers the records that have one text, so that a decision is about just one of them.

    Args:
        sights: the records that have been decided or handed out.
        earlier: the dataset in which that happened.
    """

    def __init__(self, sights: Sequence[Sight], earlier: Dataset | None) -> None:
        self._earlier = _earlier_twins(sights, earlier) if sights else {}
        self._seen_texts: dict[str, list[Outcome]] = defaultdict(list)
        self._met = FirstSeen()
        self._repeats: Counter[str] = Counter()

    def _in_turn(self, outcome: Outcome) -> Outcome:
        text_key = text_key_in(outcome.key)
        if self._met.add(text_key) is None:
            return _as_occurrence(outcome, 1)
        self._repeats[text_key] += 1
        return _as_occurrence(outcome, 1 + self._repeats[text_key])

    def numbered(self, outcomes: Iterable[Outcome], spool: IO[str]) -> Iterator[Outcome]:
        """The records, each with its key. `seen_records` is complete before the first record comes.

        If any text has been seen, the records wait in `spool` until all its occurrences are known.
        """
        for outcome in outcomes:
            text_key = text_key_in(outcome.key)
            if not self._earlier:
                yield self._in_turn(outcome)
            elif text_key in self._earlier:
                spool.write(json.dumps([text_key, len(self._seen_texts[text_key])]) + "\n")
                self._seen_texts[text_key].append(outcome)
            else:
                spool.write(json_line(self._in_turn(outcome).to_json()))
        for text_key, twins in self._seen_texts.items():
            numbers = _numbers([_Twin.of(twin.record()) for twin in twins], self._earlier[text_key])
            twins[:] = map(_as_occurrence, twins, numbers)
        spool.seek(0)
        for row in map(json.loads, spool):
            yield self._seen_texts[row[0]][row[1]] if isinstance(row, list) else Outcome.from_json(row)

    def seen_records(self) -> Iterator[Record]:
        """The annotator's records of the texts that have been decided or handed out."""
        return (outcome.record() for twins in self._seen_texts.values() for outcome in twins)
