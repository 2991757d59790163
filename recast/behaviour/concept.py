"""A dataset's labels on a model's subwords: what is erased, and the probes that show whether it was."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from recast.annotation.records import Record
from recast.behaviour import passes
from recast.behaviour.items import Item
from recast.behaviour.overlap import Overlap
from recast.behaviour.passes import Edits, EncodedText
from recast.behaviour.scorers.base import Scorer
from recast.behaviour.settings import EraseOptions
from recast.core.errors import DataError
from recast.dataset.folder import Dataset
from recast.probes.answers import LEAST_PROBABILITY
from recast.probes.features import Features
from recast.probes.settings import Settings
from recast.probes.table import load_table
from recast.probes.training import fit

MOST_PROBED_SUBWORDS = 20_000


@dataclass(frozen=True)
class Subwords:
    """The labelled subwords of one part of a dataset. Each array has an entry for each of them.

    Attributes:
        texts: the part's records, as the model takes them.
        row: a subword's place among the subwords of `texts`, without their separators and prompts.
        record: the number of its record.
        side: 1 in a hypothesis, and otherwise 0.
    """

    texts: list[EncodedText]
    row: np.ndarray
    label: np.ndarray
    group: np.ndarray
    record: np.ndarray
    side: np.ndarray


class Vectors(NamedTuple):
    """The vectors of each part's subwords at one layer, labelled or not."""

    train: Tensor
    val: Tensor
    test: Tensor


class Probed(NamedTuple):
    """How a probe did on each test subword. `told` is the share of a guess's bits that it saves, at most 1."""

    hits: np.ndarray
    told: np.ndarray


def _evenly(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Places in `labels`, equally many for each label. Those of a rare label are repeated."""
    present = np.unique(labels)
    each = max(1, min(len(labels), MOST_PROBED_SUBWORDS) // len(present))
    return np.concatenate([np.resize(rng.permutation(np.flatnonzero(labels == label)), each) for label in present])


class Concept:
    """A dataset's labels on the subwords of one model, in the parts `train`, `val` and `test`.

    Attributes:
        records: the sample of the dataset, which `Subwords.record` counts in.
        overlap: what its training part shared with the items that the model is to be scored on.
        too_long: how many records the model cannot take.
        conflicting_words: how many words have several labels, and so have none here.
    """

    def __init__(self, dataset: Dataset, scorer: Scorer, options: EraseOptions, items: Sequence[Item] = ()) -> None:
        self._scorer = scorer
        self._seed = options.seed
        self._span_number = 1 if options.reduce == "span2" else 0
        self._table = load_table(dataset, max_records=options.max_records, seed=options.seed)
        wanted = set(self._table.ids)
        by_id = {record.id: record for record in dataset.records() if record.id in wanted}
        self.records: list[Record] = [by_id[name] for name in self._table.ids]
        self.too_long = 0
        self.conflicting_words = 0
        train, val, test = self._table.parts(options.seed)
        self.overlap = Overlap.of(
            items, {number: self.records[number] for number in self._table.record[train].tolist()}
        )
        train = train[~np.isin(self._table.record[train], list(self.overlap.records))]
        self.train, self.val, self.test = map(self._subwords, (train, val, test))
        if len(set(self.train.label)) <= 1 or not len(self.val.label) or not len(self.test.label):
            needs = "training needs two labels, and val and test some words"
            raise DataError(f"too few words with one label each to erase: {needs}")

    def _targets_on_words(self, targets: np.ndarray) -> Mapping[int, dict[int, int]]:
        """For each record and each of its words, a target that labels it. A word with several labels has none."""
        table = self._table
        on_word: dict[tuple[int, int], list[int]] = defaultdict(list)
        for target in targets.tolist():
            for word in range(*table.spans[target, self._span_number]):
                on_word[table.record[target], word].append(target)
        agreed: dict[int, dict[int, int]] = defaultdict(dict)
        for (record, word), on_this_word in on_word.items():
            if len(set(table.label[on_this_word])) == 1:
                agreed[record][word] = on_this_word[0]
            else:
                self.conflicting_words += 1
        return agreed

    def _subwords(self, targets: np.ndarray) -> Subwords:
        texts = []
        found = []  # of each labelled subword: its row, its target and its side
        rows_so_far = 0
        for number, target_of_word in self._targets_on_words(targets).items():
            record = self.records[number]
            text = self._scorer.encode_record(record.sides)
            if len(text.words) > self._scorer.backbone.longest:
                self.too_long += 1
                continue
            words = [word for word in text.words if word >= 0]
            for row, word in enumerate(words, rows_so_far):
                if word in target_of_word:
                    found.append((row, target_of_word[word], word >= len(record.sides[0])))
            texts.append(text)
            rows_so_far += len(words)
        rows, chosen, sides = np.array(found, int).reshape(-1, 3).T
        table = self._table
        return Subwords(texts, rows, table.label[chosen], table.group[chosen], table.record[chosen], sides)

    @property
    def rank(self) -> int:
        """The number of directions that an eraser of these labels removes."""
        return len(set(self.train.label)) - 1

    @property
    def prior_hits(self) -> np.ndarray:
        """On each test subword, whether the commonest training label is right."""
        return self.test.label == np.bincount(self.train.label).argmax()

    def part_vectors(self, part: Subwords, layer: int, edits: Edits) -> Tensor:
        """The vectors of one part's subwords at a layer, after the edits to earlier ones."""
        return passes.vectors(self._scorer.backbone, part.texts, layer, edits)

    def vectors(self, layer: int, edits: Edits) -> Vectors:
        """The same for all three parts."""
        return Vectors(*(self.part_vectors(part, layer, edits) for part in (self.train, self.val, self.test)))

    def probe(self, vectors: Vectors, head: str) -> Probed:
        """Train a fresh probe, and test it.

        The probe sees every label equally often. Otherwise it could miss a rare one that is plainly there.
        """
        parts = (self.train, self.val, self.test)
        matrix = np.concatenate([of_part.numpy()[part.row] for of_part, part in zip(vectors, parts)])
        labels = np.concatenate([part.label for part in parts])
        rows = np.arange(len(matrix))
        features = Features(matrix, np.column_stack([rows, rows + 1])[:, None])
        rng = np.random.default_rng(self._seed)
        train = _evenly(self.train.label, rng)
        val = len(self.train.label) + _evenly(self.val.label, rng)
        probe = fit(features, labels, self._table.classes, train, val, Settings(head=head), self._seed)
        gold = self.test.label
        probabilities = probe.probabilities(features, rows[-len(gold) :])
        bits = -np.log2(probabilities[np.arange(len(gold)), gold].clip(min=LEAST_PROBABILITY))
        return Probed(probabilities.argmax(1) == gold, 1 - bits / np.log2(self.rank + 1))
