"""The paired differences between a column's encoders, whether they were probed in one run or in several."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations

from recast.dataset.folder import Dataset
from recast.dataset.probe_results import Difference, ProbeResult
from recast.evaluation.intervals import ALPHA
from recast.probes.breakdown import Pairing, paired_differences
from recast.probes.kept import KeptAnswers, System, kept_answers
from recast.reports.gathering import Column

Kept = dict[System, dict[str, KeptAnswers]]


@dataclass(frozen=True)
class Comparisons:
    """A column's differences, and the pairs of probes that could not be compared because answers were not kept."""

    differences: list[Difference]
    unpaired: list[tuple[ProbeResult, ProbeResult]]

    def corrections(self) -> list[str]:
        """In words, each family of tests that a p-value here was corrected for."""
        families = []
        for difference in self.differences:
            for contrast in difference.measures.values():
                all_tests = f"{contrast.tests} tests, which are all its pairs, splits, heads and measures"
                families.append(contrast.family or all_tests)
        return list(dict.fromkeys(families))


def star_note(family: str) -> str:
    """What a star means, given the tests that the p-values were corrected for."""
    return f"* p < {ALPHA}. Each p has Holm's correction for {family}. The intervals are not corrected."


def _comparable(column: Column) -> Iterator[tuple[ProbeResult, ProbeResult]]:
    """Yield the pairs that one study would compare: each two encoders, and each encoder with its untrained twin."""
    for pair in combinations(column.rows, 2):
        first, second = sorted(pair, key=lambda row: not row.baseline)  # A baseline comes first.
        is_twin = first.encoder == f"untrained:{second.encoder}"
        if first.head == second.head and not second.baseline and (is_twin or not first.baseline):
            yield first, second


def _kept_answers(dataset: Dataset, identities: list[str]) -> Kept:
    """The answers that some studies kept. Where several have a probe's on one split, the latest stand."""
    kept: Kept = {}
    for identity in identities:
        for system, by_split in kept_answers(dataset, identity).items():
            kept[system] = kept.get(system, {}) | by_split
    return kept


def _pairings(kept: Kept, first: ProbeResult, second: ProbeResult) -> list[Pairing]:
    """A pairing for each split on which both probes' answers were kept, for just the same targets."""
    of_first = kept.get((first.encoder, first.head), {})
    of_second = kept.get((second.encoder, second.head), {})
    return [
        Pairing(split, first.head, first.encoder, second.encoder, of_first[split].measures, of_second[split].measures)
        for split in of_first
        if split in of_second and of_first[split].targets == of_second[split].targets
    ]


def comparisons(column: Column) -> Comparisons:
    """The differences that one run saved, or for several runs, all of them anew with one correction."""
    pairs = list(_comparable(column))
    if len(column.studies) > 1 and column.dataset:
        kept = _kept_answers(column.dataset, column.identities)
        by_pair = [_pairings(kept, first, second) for first, second in pairs]
        if all(by_pair):
            return Comparisons(paired_differences(list(chain(*by_pair))), unpaired=[])
    saved = {(one.first, one.second, one.head, one.split): one for study in column.studies for one in study.differences}
    tested = {(frozenset((first, second)), head) for first, second, head, _ in saved}
    unpaired = [
        (first, second)
        for first, second in pairs
        if (frozenset((first.encoder, second.encoder)), first.head) not in tested
    ]
    return Comparisons(list(saved.values()), unpaired)
