"""The gold set: the records that people have settled, beside what the present annotator says of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from recast.annotation.offsets import Misfit
from recast.annotation.records import UNKNOWN, Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotation.unknown import Unknown
from recast.core.identity import fraction
from recast.dataset.folder import Dataset
from recast.dataset.repeats import Repeats, sentences_of
from recast.dataset.stored import Stored
from recast.decisions.decision import RANDOM_QUEUE, Decision
from recast.decisions.log import Corrections
from recast.decisions.overlay import Overlay
from recast.evaluation.matching import Match, marking, match

NO_RULE = "(no rule)"


def draw_of(key: str) -> float:
    """A record's place in the random queue, from 0 to 1. Every reviewer, and every rebuild, draws the same sample."""
    return fraction("sample", key)


@dataclass(frozen=True)
class Reviewed:
    """One record that a person has accepted or rejected. Only a learner is also given those that a model has.

    Attributes:
        stored: its annotation.
        automatic: the labels that are measured: those of the present annotator, or of a model.
        gold: as the person left it; None if they rejected it.
        seen: the annotator's labels at the time; None if they have no place on the present tokens.
        decision: the acceptance or rejection.
        sampled: the decision that the random queue asked for, if it did.
        negatives: the labels of edges that only say that there is no edge.
        repeated: its sentences that count in another record.
    """

    key: str
    stored: Stored
    automatic: Record
    gold: Record | None
    seen: Record | None
    decision: Decision
    sampled: Decision | None
    negatives: Collection[str] = ()
    repeated: frozenset[Span] = frozenset()

    @property
    def split(self) -> str:
        """The split in which it stands, or would stand if it were selected."""
        return self.stored.split

    @cached_property
    def _uncounted(self) -> Unknown:
        """Words that recast added may be others by now than those that the person read."""
        start, end = self.automatic.added
        return Unknown(sentences=self.repeated | ({(start, end)} if start < end else set()))

    def _truth(self, labels: Record) -> Record:
        """The gold, beside these labels. Negatives are drawn at random, so one is right wherever gold has no edge."""
        if self.gold is None:
            return self._rejected(labels)
        if not self.negatives:
            return self.gold
        labelled = {target.spans for target in labels.targets}
        targets = [one for one in self.gold.targets if one.label not in self.negatives or one.spans in labelled]
        judged = {target.spans for record in (self.gold, self.seen or self.gold) for target in record.targets}
        targets += [one for one in labels.targets if one.label in self.negatives and one.spans not in judged]
        return self.gold.with_targets(targets)

    def _rejected(self, labels: Record) -> Record:
        """In a rejected record no target is right. That says nothing of one that the person was never shown."""
        empty = labels.with_targets([]).without_info(UNKNOWN)
        if not (self.decision.partial and self.seen):
            return empty
        shown = {target.spans for target in self.seen.targets}
        return empty.with_unknown(Unknown(frozenset(one.spans for one in labels.targets if one.spans not in shown)))

    def judge(self, labels: Record) -> list[Match]:
        """Some labels of this record, matched with the gold."""
        return [one for one in match(labels, self._truth(labels)) if not self._uncounted.names(one.spans)]

    @cached_property
    def matches(self) -> list[Match]:
        """The measured labels, matched with the gold."""
        return self.judge(self.automatic)

    @cached_property
    def changes(self) -> list[Match]:
        """The places where the measured labels are no longer those that the person saw. Those stand second."""
        matches = marking(match(self.automatic, self.seen), self.negatives) if self.seen else []
        return [one for one in matches if not one.is_same and not self._uncounted.names(one.spans)]

    @property
    def is_read(self) -> bool:
        """Whether a person read it by itself, and not only in bulk."""
        return self.decision.by == "person" and (bool(self.sampled) or not self.decision.batch)


def gold_record(corrections: Corrections, stored: Stored, decision: Decision) -> Record | None:
    """What a decision says of a record, and no more. None if it is a rejection. Raises Misfit."""
    decided = stored.decided(corrections, decision)
    if decided is None:
        return None
    if decided.stamp.get("decision") != decision.id:
        raise Misfit
    unseen = Overlay(stored.automatic, decision, corrections.schema).unseen() if decision.partial else []
    return decided.without_info(UNKNOWN).with_unknown(Unknown(frozenset(target.spans for target in unseen)))


def reviewed_record(corrections: Corrections, stored: Stored) -> Reviewed | None:
    """None if no person has settled the record. Raises Misfit if their decision no longer fits it."""
    key = stored.automatic.key
    decision = corrections.final(key)
    if decision is None:
        return None
    gold = gold_record(corrections, stored, decision)
    try:
        seen = Overlay(stored.automatic, decision, corrections.schema).seen()
    except Misfit:
        seen = None
    drawn = (one for one in corrections.standing(key) if one.is_final and one.queue == RANDOM_QUEUE)
    return Reviewed(key, stored, stored.automatic, gold, seen, decision, next(drawn, None), corrections.negatives)


def answered_records(corrections: Corrections, annotation: Iterable[Stored]) -> Iterator[Reviewed]:
    """The records that a model has labelled, and no person has settled. They can teach, but are in no gold set."""
    for stored in annotation:
        key = stored.automatic.key
        answer = corrections.latest_answer(key)
        if answer and not corrections.final(key):
            with suppress(Misfit):
                labelled = gold_record(corrections, stored, answer)
                yield Reviewed(key, stored, stored.automatic, labelled, None, answer, None, corrections.negatives)


@dataclass(frozen=True)
class GoldSet:
    """A dataset's settled records, and what is needed to weigh them.

    Attributes:
        draws: for each split, the sorted places in the random queue of the records that a sample could speak for.
        annotator: the hash of the annotator whose labels are measured.
        rule_targets: how many of the dataset's automatic targets each rule gave.
        unfit, absent: how many settled decisions no longer fit their record, and how many have no record here.
        examples: the keys of the records whose gold a language model was shown. They can teach, but not measure.
    """

    records: Sequence[Reviewed]
    draws: Mapping[str, Sequence[float]]
    annotator: str
    rule_targets: Mapping[str, int]
    unfit: int = 0
    absent: int = 0
    examples: Collection[str] = ()

    def only(self, is_kept: Callable[[float], bool]) -> "GoldSet":
        """The gold set of a part of the dataset, whose records are told by their places in the random queue."""
        records = [record for record in self.records if is_kept(draw_of(record.key))]
        draws = {split: list(filter(is_kept, places)) for split, places in self.draws.items()}
        return replace(self, records=records, draws={split: places for split, places in draws.items() if places})


def rule_of(target: Target) -> str:
    """The name under which `score` lists the rule behind a target."""
    return target.rule or NO_RULE


def each_sentence_once(records: Iterable[Reviewed]) -> list[Reviewed]:
    """The records in the random order, with each sentence that is labelled and judged as before marked as repeated."""
    repeats = Repeats()
    counted = []
    for record in sorted(records, key=lambda record: (not record.sampled, draw_of(record.key))):
        judged = sentences_of(record.gold or record.automatic.with_targets([]))
        sentences = [
            said._replace(labels=said.labels + gold.labels)
            for said, gold in zip(sentences_of(record.automatic), judged)
        ]
        repeated = repeats.among(sentences)
        counted.append(replace(record, repeated=repeated) if repeated else record)
    return counted


def examples_among(records: Iterable[Reviewed], corrections: Corrections) -> set[str]:
    """The keys of the records that have served as a language model's examples."""
    return {record.key for record in records if corrections.was_an_example(record.key)}


def gold_set(dataset: Dataset) -> GoldSet:
    """Read the whole annotation once."""
    corrections = dataset.corrections
    records: list[Reviewed] = []
    draws: dict[str, list[float]] = defaultdict(list)
    rule_targets: Counter[str] = Counter()
    met: set[str] = set()
    unfit = 0
    for stored in dataset.stored():
        automatic = stored.automatic
        key = automatic.key
        if key in met:  # A line that was copied by hand.
            continue
        met.add(key)
        try:
            reviewed = reviewed_record(corrections, stored) if corrections.knows(key) else None
        except Misfit:
            unfit += 1
            continue
        rule_targets.update(map(rule_of, automatic.targets))
        if reviewed:
            records.append(reviewed)
        if not (automatic.is_trained_on or automatic.is_silent):
            draws[stored.split].append(draw_of(key))
    records.sort(key=lambda record: draw_of(record.key))  # So that not even the last digits follow the splits.
    return GoldSet(
        records=each_sentence_once(records) if dataset.about.sentences_once else records,
        draws={split: sorted(places) for split, places in draws.items()},
        annotator=dataset.about.annotator_hash,
        rule_targets=rule_targets,
        unfit=unfit,
        absent=sum(corrections.final(key) is not None for key in corrections.keys if key not in met),
        examples=examples_among(records, corrections),
    )
