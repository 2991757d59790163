"""Which decisions may measure which annotator. Every figure about an annotator goes through `measuring`.

A gold set holds only decisions that are final, a person's and of the dataset's layer. Of those, a decision measures an
annotator only if the annotator did not learn from it and it was no language model's example. It gives an estimate only
if it is part of a random sample.
The random queue is one fixed order. Records leave a sample only in whole stretches of that order, because to drop just
the accepted ones, or just those that a rule still matches, would leave a sample that is not random.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from recast.dataset.manifest import Manifest
from recast.evaluation.intervals import MIN_GROUPS, Interval
from recast.scoring.gold import GoldSet, Reviewed, draw_of

_OF_A_GIVEN_SPLIT = " given"


def population_hash(about: Manifest, within: str) -> str:
    """What a decision notes of the records from which its own was drawn. `within` is the split, if it was just one."""
    # A split that recast drew is itself a random part of the dataset. One that the source gave is not.
    return about.annotator_hash + (_OF_A_GIVEN_SPLIT if within in about.given_splits else "")


@dataclass(frozen=True)
class Stratum:
    """A part of the dataset that was sampled at one rate.

    Attributes:
        splits: the part.
        records: its sample, in the random order.
        size: how many records the sample speaks for.
        holes: how many records the queue drew among those of the sample, and nobody reviewed.
        is_outgrown: whether the annotator or its sources have changed since. The holes may then be new records of a
            wider rule, which need not be like the others.
    """

    splits: tuple[str, ...]
    records: Sequence[Reviewed]
    size: int
    holes: int
    is_outgrown: bool


@dataclass(frozen=True)
class Measuring:
    """The decisions that may measure an annotator.

    Attributes:
        records: those from any queue.
        strata: the random sample among them.
    """

    records: Sequence[Reviewed]
    strata: Sequence[Stratum]

    @property
    def sample(self) -> list[Reviewed]:
        """The records of every stratum."""
        return [record for stratum in self.strata for record in stratum.records]

    @property
    def coverage(self) -> float:
        """The share of the records, from 0 to 1, for which the sample can speak."""
        lost = sum(one.size * one.holes / (len(one.records) + one.holes) for one in self.strata if one.is_outgrown)
        return 1 - lost / sum(one.size for one in self.strata) if self.strata else 0

    @property
    def weights(self) -> list[float]:
        """For each record of the sample, how many it speaks for, scaled to a mean of 1."""
        weights = [stratum.size / len(stratum.records) for stratum in self.strata for _ in stratum.records]
        mean = sum(weights) / len(weights)
        return [weight / mean for weight in weights]

    def widened(self, figure: Interval, lowest: float = 0) -> Interval:
        """A percentage, whose interval allows for anything in the records that the sample cannot speak for."""
        if not figure.ends:
            return figure
        known = self.coverage
        low, high = figure.low * known + lowest * (1 - known), figure.high * known + 100 * (1 - known)
        return Interval(value=figure.value, low=low, high=high)


def _within(record: Reviewed) -> str:
    return record.sampled.within if record.sampled else ""


def _is_of_this_population(record: Reviewed, gold: GoldSet) -> bool:
    """Whether it was drawn from the same records that the dataset has now."""
    noted = record.sampled.annotator if record.sampled else ""
    if noted == gold.annotator + _OF_A_GIVEN_SPLIT:
        return _within(record) == record.split
    return noted == gold.annotator


def _by_part(sample: Sequence[Reviewed], gold: GoldSet) -> dict[tuple[str, ...], list[Reviewed]]:
    """The sample of each part. Once the splits are drawn anew, a sample of one split is a sample of all."""
    is_dealt_anew = any(_within(record) not in ("", record.split) for record in sample)
    confined = set() if is_dealt_anew else {record.split for record in sample if _within(record)}
    others = tuple(split for split in gold.draws if split not in confined)
    parts = defaultdict(list)
    for record in sorted(sample, key=lambda record: draw_of(record.key)):
        parts[(record.split,) if record.split in confined else others].append(record)
    # Beside a confined sample, a handful of records must not stand for all the other splits.
    if confined and len(parts[others]) < MIN_GROUPS:
        del parts[others]
    return parts


def _taught_stretch(records: Sequence[Reviewed], gold: GoldSet) -> int:
    """How many of the first records make up the stretch that the annotator learned from.

    Its rejected records taught nothing, but belong to it. Rejections right after the last lesson may be such, so the
    stretch runs on to the next record that was accepted under another annotator.
    """
    taught = [place for place, record in enumerate(records, 1) if record.automatic.is_trained_on]
    end = max(taught, default=0)
    while taught and end < len(records) and not _is_of_this_population(records[end], gold):
        end += 1
        if records[end - 1].gold:
            break
    return end


def _holes(records: Sequence[Reviewed], draws: Sequence[float], start: float) -> int:
    """The queue is a fixed order, so every record from `start` to the last one reviewed belongs to the sample."""
    drawn = bisect_right(draws, draw_of(records[-1].key)) - bisect_right(draws, start)
    return max(0, drawn - sum(not record.stored.automatic.is_silent for record in records))


def measuring(gold: GoldSet) -> Measuring:
    """The records of a gold set that may measure its annotator, and the random sample among them."""
    if gold.examples:  # Those from the sample were chosen as a whole stretch of it.
        shown = set(map(draw_of, gold.examples))
        gold = gold.only(lambda place: place not in shown)
    labelled = [record for record in gold.records if record.is_read and not record.automatic.is_waiting]
    taught = {record.key for record in labelled if record.automatic.is_trained_on}
    strata = []
    for splits, records in _by_part([record for record in labelled if record.sampled], gold).items():
        lessons = records[: _taught_stretch(records, gold)]
        taught.update(record.key for record in lessons)
        rest = records[len(lessons) :]
        if rest:
            draws = sorted(draw for split in splits for draw in gold.draws.get(split, ()))
            holes = _holes(rest, draws, start=draw_of(lessons[-1].key) if lessons else -1)
            is_outgrown = not all(_is_of_this_population(record, gold) for record in rest)
            strata.append(Stratum(splits, rest, max(len(rest), len(draws)), holes, is_outgrown))
    return Measuring([record for record in labelled if record.key not in taught], strata)
