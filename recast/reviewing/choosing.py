"""Choosing the records that are to be labelled away from the review page, by a person or by a language model."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

from recast.annotation.records import Record
from recast.core.errors import InputError, unknown_name
from recast.core.progress import Progress
from recast.core.split_names import split_name
from recast.dataset.folder import Dataset
from recast.decisions.decision import OVERLAP, RANDOM_QUEUE
from recast.reviewing.index import Filter
from recast.reviewing.proposing import POOL
from recast.reviewing.queues import BLIND_QUEUE, SAMPLE_QUEUES, USEFUL_QUEUE, Queues
from recast.reviewing.requests import Request, Requests
from recast.reviewing.session import Session


@dataclass(frozen=True)
class Choice:
    """Which records to take.

    Attributes:
        size: the most, or None for all.
        queue: their order.
        within: the split to take them from, or "" for all.
        encoder, progress: of the learner of the queue "useful".
    """

    size: int | None
    queue: str
    within: str
    encoder: str | None
    progress: Progress

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        size: int | None,
        queue: str,
        split: str | None,
        encoder: str | Path | None,
        progress: Progress,
    ) -> Self:
        """The choice that a command's arguments ask for. A bad one raises InputError.

        Args:
            dataset: to take the records from.
            size, queue, split, encoder, progress: as for `sample`.
        """
        if not dataset.path.is_dir():
            raise InputError(f"{dataset.path}: name the dataset's folder, and choose a split with --split")
        if size is not None and size < 1:
            raise InputError("a sample needs at least one record")
        if queue not in SAMPLE_QUEUES:
            raise unknown_name("queue", queue, SAMPLE_QUEUES)
        if size is None and queue == USEFUL_QUEUE:
            raise InputError("say how many of the most useful records to take, with -n")
        if split and queue == BLIND_QUEUE:
            raise InputError("the overlap is the same for every reviewer, so it cannot be confined to a split")
        if split and split_name(split) not in dataset.files:
            raise unknown_name("split", split, dataset.files)
        return cls(size, queue, split_name(split) if split else "", str(encoder) if encoder else None, progress)

    def _most_useful(self, session: Session, pool: dict[str, Record]) -> tuple[list[int], dict[str, Record]]:
        """The records of the pool that would teach most, and the learner's proposals for them."""
        from recast.learning.teaching import Teaching
        from recast.reviewing.active_learning import ActiveLearner

        teaching = Teaching(session.dataset, self.encoder, progress=self.progress)
        learner = ActiveLearner(teaching)
        learner.read(pool, list(pool))
        chosen = learner.round(session.tally.lessons(), pool, self.size or len(pool))
        # A file has room for one version. Nothing has shown the learner's to be better than imported labels.
        proposals = {key: one.record for key, one in chosen.proposals.items() if teaching.rule or pool[key].is_waiting}
        return [session.index.number_of[key] for key in chosen.order], proposals

    def undecided(self, session: Session) -> tuple[list[int], dict[str, Record]]:
        """The numbers of the records for a person, and the learner's proposals for any of them.

        Every reviewer gets the same overlap. In the other queues, what anyone has decided is passed over.
        """
        if self.queue == USEFUL_QUEUE:
            return self._most_useful(session, session.proposing.pool(self.within))
        index = session.index
        queues = session.queues if self.queue == BLIND_QUEUE else Queues(index, session.corrections, None, OVERLAP)
        numbers = queues.undecided(self.queue, Filter(split=self.within))
        # Records with one key share their decisions, so only the first is offered.
        firsts = (number for number in numbers if index.number_of[index.entries[number].key] == number)
        return list(islice(firsts, self.size)), {}

    def _in_order(self, session: Session) -> Iterator[int]:
        """The queue's records, whatever people have decided. Only so can a model be measured on their sample."""
        index = session.index
        queues = session.queues
        numbers = queues.pool(len(index.entries)) if self.queue == USEFUL_QUEUE else queues[self.queue]
        if self.queue == RANDOM_QUEUE:  # It lacks the records that the annotator learned from.
            numbers = list(dict.fromkeys(chain(numbers, range(len(index.entries)))))
        for number in numbers:
            entry = index.entries[number]
            if self.within in ("", entry.split) and index.number_of[entry.key] == number:
                yield number

    def due(self, session: Session, requests: Requests) -> list[Request]:
        """The requests for a language model."""
        due = requests.due(self._in_order(session))
        if self.queue != USEFUL_QUEUE:
            return [request for _, request in islice(due, self.size)]
        pool = dict(islice(due, max(POOL, 2 * (self.size or 0))))
        numbers, _ = self._most_useful(session, {one.automatic.key: one.automatic for one in pool.values()})
        return [pool[number] for number in numbers]
