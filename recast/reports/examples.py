"""What a report shows of a dataset's records: their counts, a few examples, and a probe's most confident errors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from recast.annotation.records import Record
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import Mistake

EXAMPLES = 2
MISTAKES = 3
NEAR_COPY = 0.4  # the share of words that two examples may have in common


@dataclass
class Survey:
    """The number of records in each split and of targets with each label, and the records to show."""

    sizes: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    examples: list[Record] = field(default_factory=list)
    mistakes: list[tuple[Mistake, Record]] = field(default_factory=list)


def _is_fresh(record: Record, shown: Iterable[Record]) -> bool:
    """Whether a record has few words in common with each of those that are shown already."""
    words = set(record.text.lower().split())
    others = (set(other.text.lower().split()) for other in shown)
    return all(len(words & other) <= NEAR_COPY * min(len(words), len(other)) for other in others)


def _is_telling(record: Record) -> bool:
    """Whether a record makes a good example. One whose several targets all have one label shows little."""
    return len({target.label for target in record.targets}) > 1 or len(record.targets) == 1


def survey(dataset: Dataset, errors: Sequence[Mistake]) -> Survey:
    """Read the dataset once. Of a probe's `errors`, the most confident are shown, in that order."""
    worst = sorted(errors, key=lambda error: -error.confidence)[:MISTAKES]
    wanted = {error.id for error in worst}
    mistaken = {}
    found = Survey()
    for split in dataset.files:
        for record in dataset.records(split):
            found.sizes[split] += 1
            found.labels.update(target.label for target in record.targets)
            if record.id in wanted:
                mistaken[record.id] = record
            elif len(found.examples) < EXAMPLES and _is_telling(record) and _is_fresh(record, found.examples):
                found.examples.append(record)
    found.mistakes = [(error, mistaken[error.id]) for error in worst if error.id in mistaken]
    return found
