"""The share of a dataset's pairs that is sound, as people and language models judged a random sample of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from recast.annotation.records import PAIR
from recast.core.config import Results
from recast.dataset.folder import Dataset
from recast.dataset.pairs import PairLayer
from recast.dataset.stored import Stored
from recast.decisions.decision import Decision
from recast.evaluation.intervals import Interval, accuracy_interval
from recast.scoring.gold import GoldSet, Reviewed, draw_of, gold_set
from recast.scoring.models import labellings
from recast.scoring.sampling import measuring

_LEAST_JUDGED = 0.9  # the share of a stretch of the random order, for that to be a sample


class Soundness(Results):
    """What one judge found in a random sample of the pairs.

    Attributes:
        model: the language model that judged, or None for the reviewers.
        sound: in percent, before any rejected pair was left out.
        by_rewrite: for each rewrite, how many of its pairs were sound, and how many were judged.
        splits: those that the estimate speaks of, if the sample was confined to some.
        skipped: how many pairs fall in the sample but have not been judged.
        is_outgrown: whether the pairs were built in another way when some of them were judged.
    """

    model: str | None
    judged: int
    sound: Interval
    by_rewrite: dict[str, tuple[int, int]]
    splits: list[str]
    skipped: int
    is_outgrown: bool

    def describe(self) -> str:
        """In sentences for a card or a terminal."""
        judge = f"the model {self.model}" if self.model else "reviewers"
        where = f" of {' and '.join(self.splits)}" if self.splits else ""
        text = (
            f"In a random sample of {self.judged:,} pairs{where}, {judge} found {self.sound.text(unit='%')} sound "
            f"({'model-labelled; ' if self.model else ''}95% interval)."
        )
        if len(self.by_rewrite) > 1:
            counts = (f"{name} {sound} of {judged}" for name, (sound, judged) in self.by_rewrite.items())
            text += f" By rewrite: {', '.join(counts)}."
        if self.skipped:
            text += f" The sample drew {self.skipped:,} more that were not judged."
        if self.is_outgrown:
            text += " The build has changed since; if it was changed with these pairs in view, the figure flatters it."
        return text


def _drawn(pairs: Iterable[Stored], decisions: Mapping[str, Decision]) -> list[Stored]:
    """The judged pairs of the longest start of the random order that has next to no holes.

    A model's decision does not say which queue chose its pair, but only those of the random queue form such a start.
    """
    judged: list[Stored] = []
    size = 0
    for drawn, pair in enumerate(sorted(pairs, key=lambda pair: draw_of(pair.automatic.key)), 1):
        if pair.automatic.key in decisions:
            judged.append(pair)
            size = len(judged) if len(judged) >= _LEAST_JUDGED * drawn else size
    return judged[:size]


def _as_judged_by(layer: PairLayer, gold: GoldSet, decisions: Mapping[str, Decision]) -> GoldSet:
    """A gold set in which a model stands in for the reviewers, so that its sample is held to the same rules."""
    samples = {"": _drawn(layer.stored(), decisions)}
    samples |= {split: _drawn(layer.stored(split), decisions) for split in layer.files}
    within = max(samples, key=lambda split: len(samples[split]))
    records = []
    for stored in samples[within]:
        pair = stored.automatic
        stand_in = decisions[pair.key].model_copy(update={"by": "person", "within": within})
        accepted = pair if stand_in.action == "accept" else None
        records.append(Reviewed(pair.key, stored, pair, accepted, pair, stand_in, stand_in))
    return replace(gold, records=records)


def _share(sample: Sequence[Reviewed], weights: Sequence[float]) -> Interval:
    """Pairs of one record are not independent."""
    sound: dict[str, float] = defaultdict(float)
    judged: dict[str, float] = defaultdict(float)
    for pair, weight in zip(sample, weights):
        record = pair.automatic.info[PAIR]["record"]
        sound[record] += weight * (pair.gold is not None)
        judged[record] += weight
    return accuracy_interval(list(sound.values()), list(judged.values()))


def _soundness(gold: GoldSet, model: str | None) -> Iterator[Soundness]:
    usable = measuring(gold)
    if not usable.sample:
        return
    rewrites = [pair.automatic.info[PAIR].get("rewrite", "") for pair in usable.sample]
    sound = Counter(name for name, pair in zip(rewrites, usable.sample) if pair.gold is not None)
    splits = [split for stratum in usable.strata for split in stratum.splits]
    yield Soundness(
        model=model,
        judged=len(usable.sample),
        sound=usable.widened(_share(usable.sample, usable.weights)),
        by_rewrite={name: (sound[name], judged) for name, judged in sorted(Counter(rewrites).items())},
        splits=splits if set(gold.draws) - set(splits) else [],
        skipped=sum(stratum.holes for stratum in usable.strata),
        is_outgrown=any(stratum.is_outgrown for stratum in usable.strata),
    )


def pair_soundness(dataset: Dataset) -> list[Soundness]:
    """What the reviewers found of a dataset's pairs, and then what each model did. Empty if nobody has judged any."""
    if not (dataset.has_pairs and dataset.corrections.decisions):
        return []
    layer = PairLayer(dataset)
    gold = gold_set(layer)
    found = list(_soundness(gold, None))
    for model, decisions in labellings(layer.corrections).items():
        found += _soundness(_as_judged_by(layer, gold, decisions), model)
    return found
