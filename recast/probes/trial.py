"""A trial, which is all that a study trains and measures for one encoder and one head."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recast.dataset.probe_results import Mistake, ProbeResult
from recast.evaluation.intervals import Interval, Measure
from recast.evaluation.scores import grouped_accuracy, mean_of
from recast.probes.answers import Answers, SetAnswers
from recast.probes.features import Features
from recast.probes.settings import Settings
from recast.probes.table import Parts, Table
from recast.probes.training import Fitted, fit

# The share of the training targets at which each block of the online code ends.
MDL_BLOCK_ENDS = {
    "doubling": tuple(1 / 2**n for n in reversed(range(7))),
    "voita-titov": (0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.0625, 0.125, 0.25, 0.5, 1.0),
}
CONFIDENT_ERRORS = 5


def control_labels(table: Table, train: np.ndarray, control: str, seed: int) -> np.ndarray:
    """Labels drawn at random from the training labels, for each target or, after Hewitt & Liang 2019, each word type.

    As in their control tasks, a type's behaviour is drawn once, and fixes the label wherever the type occurs. In an
    edge, the first word's type either gives its own label or defers to the second's. A span is known by its last word.

    Args:
        table: has the targets, their words and their true labels.
        train: the numbers of the training targets.
        control: "type" or "target".
        seed: of the draws.
    """
    rng = np.random.default_rng([seed, 1])
    if control == "target":
        return rng.choice(table.label[train], len(table.label))
    type_count = table.last_words.max() + 1
    label_as_first, label_as_second = rng.choice(table.label[train], (2, type_count))
    defers = rng.random(type_count) < (0.5 if table.has_edges else 0)
    first = table.last_words[:, 0]
    second = table.last_words[:, -1]
    return np.where(defers[first], label_as_second[second], label_as_first[first])


def code_blocks(groups: np.ndarray, seed: int, scheme: str = "doubling") -> list[np.ndarray]:
    """Divide targets into the growing blocks of the online code. Each block is an array of places in `groups`.

    Blocks hold whole groups, since the rest of a cut group would be coded by a probe that already knows it.
    """
    rank = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    order = np.argsort(rank, kind="stable")
    group_ends = np.append(np.flatnonzero(np.diff(rank[order])) + 1, len(order))
    wanted_ends = (int(share * len(order)) for share in MDL_BLOCK_ENDS[scheme])
    nearest_ends = {int(group_ends[np.abs(group_ends - end).argmin()]) for end in wanted_ends}
    return np.split(order, sorted(nearest_ends)[:-1])


def expected_layer(by_layer: Mapping[int, Answers]) -> Interval | None:
    """The mean layer at which accuracy is gained over the embeddings, after Tenney, Das & Pavlick 2019.

    A layer's gain is what it adds to the best of those below it. None unless every layer from 0 was probed, and one of
    them gained something.
    """
    layers = np.arange(len(by_layer))
    if sorted(by_layer) != layers.tolist():
        return None
    group = np.unique(by_layer[0].groups, return_inverse=True)[1]
    hits = np.column_stack([np.bincount(group, by_layer[layer].hits[0]) for layer in sorted(by_layer)])

    def mean_layer(right: np.ndarray) -> np.ndarray:
        gains = np.diff(np.maximum.accumulate(right, axis=-1), axis=-1)
        return gains @ layers[1:] / gains.sum(-1).clip(min=1)

    if hits.sum(0).argmax() == 0:
        return None
    return Measure.of(hits[None], mean_layer).estimate(scale=len(layers)).interval(bounds=(1, len(layers) - 1))


@dataclass
class Trial:
    """The probes with one head on one encoder, one for each seed. Each is trained when it is first needed.

    The layer is chosen on the validation part, with the first seed.
    """

    table: Table
    parts: Parts
    layers: dict[int, Features]
    settings: Settings
    seeds: range

    def _fit(self, features: Features, labels: np.ndarray, train: np.ndarray, seed: int) -> Fitted:
        return fit(features, self.table.wanted(labels), self.table.outputs, train, self.parts.val, self.settings, seed)

    @cached_property
    def sweep(self) -> dict[int, Fitted]:
        """A probe on each layer. They have the same seed, and so the same batches."""
        return {
            layer: self._fit(features, self.table.label, self.parts.train, self.seeds[0])
            for layer, features in self.layers.items()
        }

    @cached_property
    def layer(self) -> int:
        """The layer whose probe is the most accurate on the validation part."""
        return max(self.sweep, key=lambda layer: self.sweep[layer].val_accuracy)

    @property
    def features(self) -> Features:
        """The vectors of the chosen layer."""
        return self.layers[self.layer]

    @cached_property
    def probes(self) -> list[Fitted]:
        """A probe on the chosen layer for each seed."""
        later = [self._fit(self.features, self.table.label, self.parts.train, seed) for seed in self.seeds[1:]]
        return [self.sweep[self.layer], *later]

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """The probes' answers on the main test part, and on each further split."""
        answers = {}
        for split, targets in self.table.tested(self.parts.test).items():
            probabilities = np.stack([probe.probabilities(self.features, targets) for probe in self.probes])
            answers[split] = Answers.of(self.table, targets, probabilities)
        return answers

    def _val_answers(self, layer: int) -> Answers:
        probabilities = self.sweep[layer].probabilities(self.layers[layer], self.parts.val)
        return Answers.of(self.table, self.parts.val, probabilities)

    def _has_unseen_words(self) -> np.ndarray:
        """For each test target, whether it has a span whose words are no span of a training target."""
        words = self.table.words
        is_unseen = ~np.isin(words[self.parts.test], words[self.parts.train])
        return is_unseen.sum(1) > 0

    def result(self, **naming: Any) -> ProbeResult:
        """The scores on the main test part. `naming` has the result's other fields, such as the encoder."""
        answers = self.answers["test"]
        scores = answers.scores
        unseen = self._has_unseen_words()
        on_val = {layer: self._val_answers(layer) for layer in self.sweep}
        return ProbeResult(
            **naming,
            head=self.settings.head,
            layer=self.layer,
            layer_curve={str(layer): probe.val_accuracy for layer, probe in self.sweep.items()},
            layer_intervals={str(layer): grouped_accuracy(val.hits, val.groups) for layer, val in on_val.items()},
            epochs=[probe.epochs for probe in self.probes],
            accuracy=scores.accuracy,
            accuracy_by_seed=answers.measures["accuracy"].whole.tolist(),
            unseen_word_accuracy=answers.only(unseen).scores.accuracy if unseen.any() else None,
            unseen_word_targets=int(unseen.sum()),
            cross_entropy_bits=scores.cross_entropy_bits.value,
            cross_entropy_interval=scores.cross_entropy_bits,
            macro_f1=scores.macro_f1.value,
            macro_f1_interval=scores.macro_f1,
            micro_f1=answers.micro_f1 if isinstance(answers, SetAnswers) else None,
            expected_layer=expected_layer(on_val),
            labels=answers.by_label(self.table.output_names),
            confusion=answers.confusions(),
            confident_errors=self._confident_errors(),
        )

    def _confident_errors(self) -> list[Mistake]:
        """The wrong answers of which the probes are surest on average. A group gives one, lest they be near copies."""
        table = self.table
        answers = self.answers["test"].mean_run()
        predicted, probabilities = answers.named(table.output_names)
        confidence = probabilities * ~answers.hits[0]  # It is zero for a right answer.
        surest_first = np.argsort(-confidence)[: np.count_nonzero(confidence)]
        by_group: dict[int, Mistake] = {}
        for place in surest_first:
            target = self.parts.test[place]
            if table.group[target] not in by_group and len(by_group) < CONFIDENT_ERRORS:
                by_group[table.group[target]] = Mistake(
                    id=table.ids[table.record[target]],
                    spans=table.spans[target].tolist(),
                    label=table.label_names[table.label[target]],
                    predicted=predicted[place],
                    confidence=float(confidence[place]),
                )
        return list(by_group.values())

    def _control_hits(self, control: str, seed: int) -> np.ndarray:
        """For each test target, whether a fresh probe that was trained on the control's labels gets its label."""
        train, _, test = self.parts
        labels = control_labels(self.table, train, control, seed)
        probabilities = self._fit(self.features, labels, train, seed).probabilities(self.features, test)
        return Answers.of(self.table, test, probabilities, labels).hits[0]

    def selectivity(self, control: str) -> tuple[Interval, Interval]:
        """The accuracy of fresh probes trained on the control's labels, and the real probes' lead over them."""
        answers = self.answers["test"]
        hits = np.array([self._control_hits(control, seed) for seed in self.seeds])
        lead = answers.measures["accuracy"] - mean_of(100.0 * hits, answers.groups)
        return grouped_accuracy(hits, answers.groups), lead.estimate().interval()

    def code_length(self, scheme: str = "doubling") -> tuple[float, float, int]:
        """The online code of the training labels (Voita & Titov 2020): its kilobits, compression and number of blocks.

        The first block is coded uniformly, and each later one by a probe that was trained on all those before it.
        """
        table = self.table
        train = self.parts.train
        seed = self.seeds[0]
        blocks = [train[block] for block in code_blocks(table.group[train], seed, scheme)]
        uniform_bits = table.outputs if table.has_label_sets else np.log2(table.classes)
        bits = len(blocks[0]) * uniform_bits
        for number, block in enumerate(blocks[1:], 1):
            probe = self._fit(self.features, table.label, np.concatenate(blocks[:number]), seed)
            bits += Answers.of(table, block, probe.probabilities(self.features, block)).bits.sum()
        compression = float(len(train) * uniform_bits / bits) if bits else 1.0
        return float(bits / 1000), compression, len(blocks)
