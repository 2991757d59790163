"""A build with a limit annotates only the rows that can decide its sample.

Groups enter the sample in turn, in an order that their content sets. A row that the annotator rejects leaves its group,
so a group's turn is not known beforehand, but the earliest turn that it could have is. Rows are annotated in the order
of that, until no other row could come in time. The sample is thus the one that annotating every row would give.
"""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from recast.annotation.examples import Example
from recast.annotation.records import Record
from recast.building.forecast import without_warnings
from recast.building.occurrences import source_tokens
from recast.building.outcomes import Outcome
from recast.building.writer import DatasetWriter
from recast.core.text import letters
from recast.dataset.groups import Groups, key_hash
from recast.dataset.placement import NOT_SAMPLED, EarlierSplits, Placement, turn_of
from recast.dataset.selection import Selection
from recast.dataset.splits import Splitter
from recast.sources.reader import SourceReader
from recast.tasks.task import Task

FEWEST_ROWS = 128
MOST_ROWS = 100_000  # Their outcomes are held in memory.
GROWTH = 3

Annotate = Callable[[Iterable[Example]], Iterator[Outcome]]


def can_be_read_again(sources: object, reader: SourceReader) -> bool:
    """Whether what the user passed names only files, or is one long table in memory. A stream would be used up."""
    if all(isinstance(source, Path) for source in reader.sources):
        names = sources if isinstance(sources, list | tuple) else [sources]
        return all(isinstance(name, str | PathLike) for name in names)
    return (
        len(reader.sources) == 1
        and isinstance(sources, Sized)
        and not isinstance(sources, str)
        and len(sources) > FEWEST_ROWS
    )


def _sharing_keys(example: Example) -> list[str]:
    """Those that its record will have, unless the annotator adds words or keys."""
    return [*map(letters, example.texts), *example.shares]


def _letters_of(records: Iterable[Record]) -> set[str]:
    return {letters("".join(source_tokens(record))) for record in records}


@dataclass(frozen=True)
class Scout:
    """Finds the rows that a sample depends on, by reading the sources several times.

    Attributes:
        writer: of the new dataset. It knows the decisions, and the dataset that is replaced.
        examples: reads the rows anew.
        annotate: gives an outcome for each row.
    """

    task: Task
    writer: DatasetWriter
    splitter: Splitter
    examples: Callable[[], Iterable[Example]]
    annotate: Annotate

    def _earliest_turns(self, earlier: EarlierSplits) -> Sequence[float]:
        """For each row, that of its group. There are none if a row has a given split, for each then has a quota."""
        seen = _letters_of(sight.seen for sight in self.writer.sights)
        earlier_texts = _letters_of(record for _, record in earlier.records())
        groups = Groups()
        own_turns = array("d")
        were_there = bytearray()
        for example in self.examples():
            if example.split:
                return ()
            text = letters("".join(example.texts))
            keys = [] if self.task.screen(example) and text not in seen else _sharing_keys(example)
            groups.add(keys)
            turns = (turn_of(key_hash(key), self.splitter.options.seed) for key in keys)
            own_turns.append(-math.inf if text in seen else min(turns, default=math.inf))
            were_there.append(text in earlier_texts)
        group_of = groups.of_items()
        earlier_groups = {group for group, was_there in zip(group_of, were_there) if was_there}
        for group, turn in zip(group_of, own_turns):
            own_turns[group] = min(own_turns[group], turn)
        return array("d", (own_turns[group] - (group in earlier_groups) for group in group_of))

    def explore(self, limit: int, filters: Selection) -> "Scouted":
        """Annotate more and more rows, until the sample is settled or that would save little."""
        earlier = self.writer.earlier_splits(self.splitter)
        with without_warnings():
            turns = self._earliest_turns(earlier)
        in_order = sorted(turn for turn in turns if turn < math.inf)
        outcomes: dict[int, Outcome] = {}
        wanted = max(FEWEST_ROWS, 2 * limit)
        while wanted < min(len(in_order) / 2, MOST_ROWS):
            horizon = in_order[wanted]
            numbers = {number for number, turn in enumerate(turns) if turn <= horizon} - outcomes.keys()
            if len(numbers) > MOST_ROWS:
                break
            with without_warnings():
                rows = {number: example for number, example in enumerate(self.examples()) if number in numbers}
            outcomes |= zip(rows, self.annotate(rows.values()), strict=True)
            if any(set(outcomes[number].keys) - set(_sharing_keys(row)) for number, row in rows.items()):
                break  # This annotator's groups cannot be foreseen.
            so_far = (outcomes[number] for number in sorted(outcomes))
            with without_warnings():
                last_turn = self.writer.last_turn(so_far, Placement(self.splitter, limit, earlier), filters)
            if last_turn <= horizon:
                return Scouted(self.task, outcomes, is_settled=True)
            wanted = max(GROWTH * wanted, len(outcomes))
        return Scouted(self.task, outcomes)


@dataclass(frozen=True)
class Scouted:
    """The outcomes of the rows that are already annotated, by each row's number, and whether no other is needed."""

    task: Task
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    is_settled: bool = False

    def completed(self, examples: Iterable[Example], annotate: Annotate) -> Iterator[Outcome]:
        """An outcome for every row."""

        def still_needed(number: int, example: Example) -> Example:
            is_spared = number in self.outcomes or (self.is_settled and not self.task.screen(example))
            return replace(example, rejection=NOT_SAMPLED) if is_spared else example

        rows = (still_needed(number, example) for number, example in enumerate(examples))
        return (self.outcomes.get(number, outcome) for number, outcome in enumerate(annotate(rows)))
