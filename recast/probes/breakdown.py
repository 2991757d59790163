"""Every system's scores on every tested split and slice, and the paired differences between encoders."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from recast.dataset.probe_results import Contrast, Difference, Part, SystemScores
from recast.evaluation.intervals import BIT, Measure, holm
from recast.probes.answers import Answers
from recast.probes.table import Table

# A system is an encoder and a head, or a lookup's name and "lookup". Each has its answers on each split.
Systems = dict[tuple[str, str], dict[str, Answers]]


def _part(table: Table, split: str, targets: np.ndarray, systems: Systems, chosen: np.ndarray, **naming: str) -> Part:
    """The scores on those of a split's `targets` for which `chosen` is true."""
    records = np.unique(table.record[targets[chosen]])
    scores = [
        SystemScores(encoder=encoder, head=head, **dict(answers[split].only(chosen).scores))
        for (encoder, head), answers in systems.items()
    ]
    return Part(
        split=split,
        **naming,
        targets=int(chosen.sum()),
        records=len(records),
        groups=len(np.unique(table.group[targets[chosen]])),
        shared=int(table.shared[records].sum()),
        systems=scores,
    )


def split_parts(table: Table, tested: Mapping[str, np.ndarray], systems: Systems) -> list[Part]:
    """Every system's scores on each tested split as a whole."""
    return [_part(table, split, targets, systems, np.ones(len(targets), bool)) for split, targets in tested.items()]


def slice_parts(table: Table, tested: Mapping[str, np.ndarray], systems: Systems) -> list[Part]:
    """Every system's scores on each slice, which is the targets of a split that have one value of a key of `--by`."""
    parts = []
    for key, by_value in table.slices.items():
        for split, targets in tested.items():
            for value, members in by_value.items():
                chosen = np.isin(targets, members)
                if chosen.any():
                    parts.append(_part(table, split, targets, systems, chosen, key=key, value=value))
    return parts


class Pairing(NamedTuple):
    """Two encoders' probes with the same head, and the measures of each on the same targets of one split."""

    split: str
    head: str
    first: str
    second: str
    of_first: Mapping[str, Measure]
    of_second: Mapping[str, Measure]


def paired_differences(pairings: Sequence[Pairing]) -> list[Difference]:
    """Each pairing's second minus its first, in each measure. Holm's correction is for all of them together."""
    estimates = {}
    for number, pairing in enumerate(pairings):
        for measure in pairing.of_first:
            lead = pairing.of_second[measure] - pairing.of_first[measure]
            estimates[number, measure] = lead.estimate(BIT) if measure == "cross_entropy_bits" else lead.estimate()
    corrected = holm([estimate.p for estimate in estimates.values()])
    contrasts: list[dict[str, Contrast]] = [{} for _ in pairings]
    for ((number, measure), estimate), p in zip(estimates.items(), corrected):
        contrasts[number][measure] = Contrast(difference=estimate.interval(), p=p, tests=len(estimates))
    return [
        Difference(
            head=pairing.head,
            first=pairing.first,
            second=pairing.second,
            split=pairing.split,
            second_minus_first=by_measure["accuracy"].difference,
            measures=by_measure,
        )
        for pairing, by_measure in zip(pairings, contrasts)
    ]


def differences(
    systems: Systems, splits: Iterable[str], compared: Sequence[tuple[str, str]], heads: Sequence[str]
) -> list[Difference]:
    """The paired differences of one study.

    Args:
        systems: the answers of each encoder and head.
        splits: the tested ones, in each of which they are compared.
        compared: pairs of encoders. A difference is the second less the first.
        heads: under each of which they are compared.
    """
    pairings = [
        Pairing(split, head, first, second, systems[first, head][split].measures, systems[second, head][split].measures)
        for split, head, (first, second) in product(splits, heads, compared)
    ]
    return paired_differences(pairings)
