"""Where a dataset's labels and records came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recast.dataset.answering import Answering, answering_models, teaching_models
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.manifest import UNSTATED, Manifest
from recast.decisions.overlay import UNSEEN

_PHRASES = {
    "source": "from the source corpus",
    "rule": "from rules",
    "model": "from a model",
    "generator": "from a generator",
    "reviewer": "from reviewers",
    UNSTATED: "of an origin that is not recorded",
}
AUTOMATIC = ("rule", "model", "generator")
_LEAST_SHARE = 0.1
_MOST_SHARE = 99.9


@dataclass(frozen=True)
class OriginShares:
    """How many of a dataset's targets have each origin, the commonest first.

    confirmed: how many that are not a reviewer's own stand in a record that a reviewer accepted.
    models, teachers: the language models that decided records, and those from which the annotator learned.
    """

    counts: dict[str, int]
    confirmed: int = 0
    models: Sequence[Answering] = ()
    teachers: Sequence[Answering] = ()

    @property
    def total(self) -> int:
        """The number of targets."""
        return sum(self.counts.values())

    @property
    def automatic(self) -> int:
        """The number of targets that a rule, a model or a generator labelled."""
        return sum(self.counts.get(origin, 0) for origin in AUTOMATIC)

    def share(self, origin: str) -> str:
        """As a percentage, which is neither 0 nor 100 unless that is exact."""
        count = self.counts.get(origin, 0)
        if count in (0, self.total):
            return "100%" if count else "0%"
        return f"{min(_MOST_SHARE, max(_LEAST_SHARE, 100 * count / self.total)):.1f}%"

    def text(self) -> str:
        """A sentence or two for a card or a report."""
        if len(self.counts) == 1:
            said = f"All {self.total:,} labels are {_PHRASES[next(iter(self.counts))]}."
        else:
            parts = (f"{count:,} ({self.share(origin)}) {_PHRASES[origin]}" for origin, count in self.counts.items())
            said = f"Of the {self.total:,} labels, there are {', '.join(parts)}."
        if self.confirmed:
            said += f" Reviewers confirmed {self.confirmed:,} that they did not write."
        if self.models:
            said += f" Before any selection or review, there are labels of {_listed(self.models)}."
            if self.counts.keys() - {"model", "reviewer"}:
                said += " A label on which the model and the annotator agree counts as the annotator's."
        if self.teachers:
            said += f" The annotator learned from the labels of {_listed(self.teachers)}."
        return said


def _listed(models: Sequence[Answering]) -> str:
    return ", and of ".join(model.text() for model in models)


def origin_shares(dataset: str | Path | Dataset) -> OriginShares | None:
    """Of the labels that the dataset holds now. None if it records the origin of none."""
    dataset = open_dataset(dataset)
    note = dataset.about.origins
    counts: Counter[str] = Counter()
    confirmed = 0
    for record in dataset.records():
        origins = [note.of(target) for target in record.targets]
        counts.update(origins)
        if record.is_reviewed:
            confirmed += max(0, len(origins) - origins.count("reviewer") - record.stamp.get(UNSEEN, 0))
    if not counts.keys() - {UNSTATED}:
        return None
    return OriginShares(dict(counts.most_common()), confirmed, answering_models(dataset), teaching_models(dataset))


def rows_text(about: Manifest) -> str:
    """How many rows a build read, as in "500 rows (and 180 that the task made from them)"."""
    read = sum(source.get("rows", 0) for source in about.sources) or about.counts.rows
    made = about.counts.rows - read
    return f"{read:,} rows" + (f" (and {made:,} that the task made from them)" if made > 0 else "")
