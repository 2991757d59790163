"""The gold set: the records that reviewers have settled, beside what the present annotator says of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from recast.annotation.records import WAITING, Record
from recast.annotation.targets import Labelled
from recast.core.identity import fraction
from recast.dataset.corrections import Corrections
from recast.dataset.decisions import RANDOM_QUEUE, Decision, source_key
from recast.dataset.folder import Dataset
from recast.dataset.overlay import Placer, Unfit, labelled_spans, stamp_of

TRAINED_ON = "trained_on"  # In a record's info: its annotator learned from this very text.
NO_RULE = "(no rule)"


def draw_of(key: str) -> float:
    """A record's place in the random queue, from 0 to 1. Every reviewer, and every rebuild, draws the same sample."""
    return fraction("sample", key)


@dataclass(frozen=True)
class Reviewed:
    """One settled record.

    automatic: as the present annotator labels it.
    gold: as the reviewers left it; None if they rejected it.
    seen: the automatic labels that the reviewer saw; None if they cannot be laid over the present tokens.
    sampled: the decision that the random queue asked for, if it did.
    """

    key: str
    split: str
    automatic: Record
    gold: Record | None
    seen: set[Labelled] | None
    decision: Decision
    sampled: Decision | None

    @cached_property
    def automatic_targets(self) -> set[Labelled]:
        """What the present annotator says."""
        return self._on_source_words(labelled_spans(self.automatic))

    @cached_property
    def gold_targets(self) -> set[Labelled]:
        """What the reviewers say. In a rejected record no target is right."""
        return self._on_source_words(labelled_spans(self.gold)) if self.gold else set()

    @cached_property
    def seen_targets(self) -> set[Labelled] | None:
        """What the annotator said when the record was reviewed."""
        return None if self.seen is None else self._on_source_words(self.seen)

    def _on_source_words(self, targets: set[Labelled]) -> set[Labelled]:
        """Words that recast added may be others by now than those that the reviewer read."""
        added = range(*self.automatic.info.get("added", (0, 0)))
        return {(spans, label) for spans, label in targets if not any(start in added for start, _ in spans)}

    @property
    def counts_for_score(self) -> bool:
        """False where the annotator gave no labels at all or learned from this record, or nobody read it by itself."""
        info = self.automatic.info
        return not (info.get(TRAINED_ON) or info.get(WAITING) or (self.decision.batch and not self.sampled))


def reviewed_record(corrections: Corrections, key: str, split: str, stored: Record) -> Reviewed | None:
    """None if no reviewer has settled the record. Raises Unfit if their decision no longer fits it."""
    decision = corrections.latest(key)
    if decision is None or not corrections.is_settled(key):
        return None
    gold = corrections.as_decided(stored, decision)
    if gold and stamp_of(gold).get("decision") != decision.id:
        raise Unfit
    automatic = corrections.automatic(stored)
    try:
        seen = Placer(automatic, decision, corrections.schema).place(decision.automatic)
    except Unfit:
        seen = None
    drawn = (one for one in corrections.standing(key) if one.is_final and one.queue == RANDOM_QUEUE)
    return Reviewed(key, split, automatic, gold, seen, decision, next(drawn, None))


@dataclass(frozen=True)
class GoldSet:
    """A dataset's settled records, and what is needed to weigh them.

    draws: for each split, the sorted places in the random queue of the records that could count.
    rule_targets: how many of the dataset's automatic targets each rule gave.
    unfit, absent: how many settled decisions no longer fit their record, and how many have no record here.
    """

    records: Sequence[Reviewed]
    draws: Mapping[str, Sequence[float]]
    rule_targets: Mapping[str, int]
    unfit: int = 0
    absent: int = 0


def rules_of(record: Record) -> Iterable[str]:
    """The rule behind each target."""
    return (str(target.info.get("rule") or NO_RULE) for target in record.targets)


def gold_set(dataset: Dataset) -> GoldSet:
    """Read the dataset once. Records that are the same in text and label count as one, as they do for decisions."""
    corrections = dataset.corrections
    records: list[Reviewed] = []
    draws: dict[str, list[float]] = defaultdict(list)
    rule_targets: Counter[str] = Counter()
    met: set[str] = set()
    unfit = 0
    for split, stored in dataset.stored():
        automatic = corrections.automatic(stored)
        key = source_key(stored)
        if dataset.selection.refusal(automatic):
            met.add(key)
            continue
        rule_targets.update(rules_of(automatic))
        if key in met:
            continue
        met.add(key)
        try:
            reviewed = reviewed_record(corrections, key, split, stored) if corrections.knows(key) else None
        except Unfit:
            unfit += 1
            continue
        if reviewed:
            records.append(reviewed)
        if not automatic.info.get(TRAINED_ON):
            draws[split].append(draw_of(key))
    absent = sum(corrections.is_settled(key) for key in corrections.keys if key not in met)
    return GoldSet(records, {split: sorted(places) for split, places in draws.items()}, rule_targets, unfit, absent)
