"""The labelled pairs of a source, for training and scoring NLI models."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recast.core.errors import DataError
from recast.core.examples import ENTAILMENT, NLI_LABELS, NOT_ENTAILED
from recast.core.identity import fraction
from recast.core.records import Json
from recast.core.split_names import split_name
from recast.core.text import letters, listed_counts
from recast.sources.options import ReadOptions
from recast.sources.reader import SourceReader

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class NliPair:
    premise: str
    hypothesis: str
    label: str
    split: str | None

    @property
    def key(self) -> tuple[str, str]:
        return letters(self.premise), letters(self.hypothesis)


def read_nli_pairs(sources: Any, options: ReadOptions) -> tuple[list[NliPair], list[Json]]:
    """The pairs, and each source's description. Rows that are no labelled pair are counted in a warning."""
    reader, pairs, skipped = SourceReader(sources, options, wants_pairs=True), [], Counter[str]()
    for example in reader:
        if example.rejection or len(example.texts) != 2 or example.label not in NLI_LABELS:
            unnamed = "not-a-pair" if len(example.texts) != 2 else "unknown-label" if example.label else "unlabelled"
            skipped[example.rejection.reason if example.rejection else unnamed] += 1
            continue
        split = (
            split_name(value)
            if "split" in options.columns and (value := example.fields.get("split"))
            else example.split
        )
        pairs.append(NliPair(example.texts[0], example.texts[1], example.label or "", split))
    if not pairs:
        cure = "; name integer labels with --label-names" if skipped["unknown-label"] else ""
        raise DataError(f"the source has no labelled NLI pair ({listed_counts(+skipped) or 'it has no rows'}){cure}")
    if skipped:
        logger.warning("rows passed over: %s", listed_counts(skipped))
    return pairs, reader.described


def sample_pairs(pairs: Sequence[NliPair], most: int | None, seed: int) -> list[NliPair]:
    return (
        sorted(pairs, key=lambda pair: fraction(seed, *pair.key))[:most] if most and most < len(pairs) else list(pairs)
    )


def premise_groups(pairs: Sequence[NliPair]) -> list[int]:
    """Pairs with one premise are not independent."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(pair.key[0], len(numbers)) for pair in pairs]


def agrees(predicted: str, gold: str) -> bool:
    """Where either has two labels and the other three, neutral and contradiction count as not entailed."""
    return predicted == gold or (NOT_ENTAILED in (predicted, gold) and ENTAILMENT not in (predicted, gold))
