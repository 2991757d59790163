"""The labelled pairs of a source, for training and scoring NLI models."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from recast.annotation.examples import ENTAILMENT, NLI_LABELS, NOT_ENTAILED, Example
from recast.core.errors import DataError
from recast.core.identity import fraction
from recast.core.json_rows import Json
from recast.core.split_names import split_name
from recast.core.text import letters, listed_counts
from recast.dataset.folder import Dataset
from recast.dataset.items import generated_dataset, items_name, stored_items
from recast.sources.in_memory import Rows, as_sources
from recast.sources.options import ReadOptions
from recast.sources.reader import SourceReader

logger = logging.getLogger(__name__)

_SIDES = 2
_GENERATED_COLUMNS = {"record", "split"}


@dataclass(frozen=True, slots=True)
class NliPair:
    """A premise, a hypothesis and their label.

    Attributes:
        split: the part of its corpus that the pair belongs to, where the corpus says.
        source: the name of the file that it came from.
        group: what the corpus says that it shares with other pairs, such as a template.
        fields: the row's other columns.
    """

    premise: str
    hypothesis: str
    label: str
    split: str | None
    id: str = ""
    source: str = ""
    group: str = ""
    fields: Json = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str]:
        """What every spelling of the pair has in common."""
        return letters(self.premise), letters(self.hypothesis)

    @property
    def family(self) -> str:
        """Pairs of one family are not independent. It is their group, or else their premise."""
        return self.group or letters(self.premise)


def _refusal(example: Example) -> str | None:
    """Why the row is no labelled pair."""
    if example.rejection:
        return example.rejection.reason
    if len(example.texts) != _SIDES:
        return "not-a-pair"
    if not example.label:
        return "unlabelled"
    return None if example.label in NLI_LABELS else "unknown-label"


def _pair(example: Example, options: ReadOptions) -> NliPair:
    # A generator's pairs name their split, wherever their file has been copied to.
    is_generated = example.fields.keys() >= _GENERATED_COLUMNS
    named_split = example.fields.get("split") if is_generated or "split" in options.columns else None
    premise, hypothesis = example.texts
    return NliPair(
        premise,
        hypothesis,
        label=example.label or "",
        split=split_name(named_split) if named_split else example.split,
        id=example.id,
        source=example.source.rpartition(":")[0],
        group=" ".join(example.shares),
        fields=example.fields,
    )


def _with_generated_pairs(sources: Any) -> Iterator[Any]:
    """The sources, with the pairs of each generated dataset in the place of its folder."""
    for source in as_sources(sources.path if isinstance(sources, Dataset) else sources):
        if dataset := generated_dataset(source):
            for split in dataset.files:
                name = f"{dataset.path.resolve().name}/{items_name(dataset)}/{split}.jsonl"
                yield Rows(name, enumerate(stored_items(dataset, split), 1))
        else:
            yield source


def read_nli_pairs(sources: Any, options: ReadOptions) -> tuple[list[NliPair], list[Json]]:
    """The pairs, and each source's description. Rows that are no labelled pair are counted in a warning."""
    reader = SourceReader(list(_with_generated_pairs(sources)), options, wants_pairs=True)
    pairs = []
    skipped = Counter[str]()
    for example in reader:
        if reason := _refusal(example):
            skipped[reason] += 1
        else:
            pairs.append(_pair(example, options))
    if not pairs:
        advice = "; name integer labels with --label-names" if "unknown-label" in skipped else ""
        raise DataError(f"the source has no labelled NLI pair ({listed_counts(skipped) or 'it has no rows'}){advice}")
    if skipped:
        logger.warning("rows passed over: %s", listed_counts(skipped))
    return pairs, reader.described


def sample_pairs(pairs: Sequence[NliPair], most: int | None, seed: int) -> list[NliPair]:
    """A sample of pairs. The choice does not depend on their order.

    Args:
        pairs: all of them.
        most: the size of the sample, or None for all.
        seed: of the choice.
    """
    if not most or len(pairs) <= most:
        return list(pairs)
    return sorted(pairs, key=lambda pair: fraction(seed, *pair.key))[:most]


def pair_groups(pairs: Sequence[NliPair]) -> list[int]:
    """For each pair, the number of its family."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(pair.family, len(numbers)) for pair in pairs]


def agrees(predicted: str, gold: str) -> bool:
    """Whether a predicted label is right.

    Where either side has two labels and the other three, neutral and contradiction count as not entailed.
    """
    return predicted == gold or (NOT_ENTAILED in (predicted, gold) and ENTAILMENT not in (predicted, gold))
