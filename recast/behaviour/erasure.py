"""`erase`: does what a model does depend on what a dataset labels?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from recast.annotation.examples import NLI_LABELS
from recast.behaviour import BEHAVING, ERASING
from recast.behaviour.concept import Concept
from recast.behaviour.erasers import Eraser
from recast.behaviour.items import Item, PairItem, sample_items, slices_by
from recast.behaviour.judging import INCONCLUSIVE, Exam, Yardstick, erased_minus, judge_use
from recast.behaviour.layer_erasure import REAL, EraserChains
from recast.behaviour.passes import Edits
from recast.behaviour.probe_against_behaviour import probe_against_behaviour
from recast.behaviour.reading import read_items
from recast.behaviour.results import (
    ERASURE_CONTROLS,
    Erasure,
    ErasureSlice,
    LabelChange,
    LayerErasure,
    ProbeAgainstBehaviour,
)
from recast.behaviour.scorers import in_common_labels, scorer_for
from recast.behaviour.settings import EraseOptions
from recast.core.config import refuse_unknown, takes
from recast.core.display import Drawn
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.text import listed_counts
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.saved_results import save_result
from recast.models.backbone import Backbone
from recast.models.checkpoints import Checkpoint
from recast.models.loaded import LoadedModel, named_models
from recast.probes.cautions import made_labels
from recast.sources.options import ReadOptions

Hits = dict[str, np.ndarray]  # for the intact model, the erased one and each control: draws by items


@dataclass(frozen=True)
class Erased(Drawn):
    """The result of `erase`: whether the model uses what the dataset labels, and the scores behind that finding.

    Attributes:
        result: the `verdict`, its `reason` and the scores, as typed objects.
        erasers: for each layer n, the eraser of `hidden_states[n]` as it enters the next block. Each was fitted to what
            the earlier ones leave. There are none if a gate ended the run before, unless `despite_gates` is set.
    """

    result: Erasure
    erasers: dict[int, Eraser] = field(default_factory=dict, repr=False, compare=False)
    _positions: Callable[[], Any] | None = field(default=None, repr=False, compare=False)

    def positions(self) -> Any:
        """The scored items, as in `Behaved.positions`. The erasers were applied at each row's `positions`."""
        if not self._positions:
            raise InputError("only a result that `erase` returned has positions")
        return self._positions()

    @property
    def figures(self) -> Json:
        """The result as plain dicts and lists, which is all that `erase --json` prints."""
        return self.result.to_json()


class ErasurePlan:
    """An erasure before it is run: a dataset, a model, test items and options, whose identity is already known."""

    def __init__(self, dataset: str | Path | Dataset, on: Any, options: Mapping[str, Any]) -> None:
        refuse_unknown(options, EraseOptions, ReadOptions)
        names, in_memory = named_models(options.get("model"))
        self.options = EraseOptions.pick({**options, "model": names[0]} if in_memory else options)
        self.dataset = open_dataset(dataset)
        self._check_request(on)
        self.checkpoint = in_memory.get(self.options.model) or Checkpoint(self.options.model, "--model")
        self.source = read_items(self.dataset if on is None else on, ReadOptions.pick(options), self.options.only)
        sample = sample_items(self.source.items, self.options.max_pairs, self.options.seed)
        self.items, self.warnings = in_common_labels(sample, [self.checkpoint])
        for key in self.options.by:  # A wrong key is refused before the model has run.
            slices_by(self.items, key)
        self.identity = identity_of(self.checkpoint.identity(), self.options.recorded(), self.items, BEHAVING, ERASING)

    def _check_request(self, on: Any) -> None:
        if not self.options.model:
            raise InputError("name the model to erase from, with --model")
        is_edge_task = self.dataset.schema.kind == "edge"
        if is_edge_task and not self.options.reduce:
            problem = "erasure works on words, and an edge's label belongs to two"
            raise InputError(f"{problem}; say which with --reduce span1 or span2")
        if self.options.reduce and not is_edge_task:
            raise InputError("--reduce is for edge tasks")
        if on is None and not self.dataset.about.items:
            raise InputError("name the items to score the model on, with --on; or build with --pairs, or generate")

    def _position_frame(self, items: Sequence[Item]) -> Any:
        return scorer_for(self.checkpoint, self.items, self.options).position_frame(items)

    def run(self, *, save: bool, progress: Progress) -> Erased:
        """Erase and score. With `save`, the dataset keeps the result for `report`."""
        fingerprint = self.dataset.fingerprint()
        with self.checkpoint.in_use():
            experiment = _Experiment(self, progress)
            result = experiment.result()
        if save:
            save_result(self.dataset, "erase", self.identity, result, fingerprint=fingerprint)
        return Erased(result, experiment.chains.real, partial(self._position_frame, experiment.items))


def _layers(backbone: Backbone, asked: str | Sequence[int]) -> list[int]:
    """The layers to erase. The last cannot be, because no block reads it."""
    count = len(backbone.stack.blocks)
    if not count:
        model = f"{backbone.checkpoint.name} ({backbone.model.config.model_type})"
        raise InputError(f"{model} cannot be erased from: its layers are shared or reshaped")
    if asked == "all":
        return list(range(count))
    if asked == "middle":
        return [count // 2]
    numbers = [str(number).strip() for number in (asked.split(",") if isinstance(asked, str) else asked)]
    if not numbers or not all(number.isdecimal() and int(number) < count for number in numbers):
        advice = f"give all, middle, or numbers from 0 to {count - 1}; no block follows layer {count}"
        raise InputError(f"layers {asked!r}: {advice}")
    return sorted(set(map(int, numbers)))


def _with_mean_control(hits: Hits) -> Hits:
    return hits | {"control": np.mean([hits[kind] for kind in ERASURE_CONTROLS], 0)}


def _finding(exam: Exam, hits: Hits, obstacle: str | None) -> Json:
    """The fields that an Erasure and each of its slices share."""
    gaps = erased_minus(exam.yardstick, hits) if REAL in hits else {}
    verdict, reason = (INCONCLUSIVE, obstacle) if obstacle else judge_use(gaps)
    return {
        "verdict": verdict,
        "reason": reason,
        "groups": len(set(exam.groups)),
        "majority": exam.baseline_score,
        "accuracy": {kind: exam.yardstick.score(draws) for kind, draws in hits.items()},
        "erased_minus": gaps,
    }


class _Experiment:
    """One erasure as it runs.

    A gate is a test that must pass for a finding to mean anything. The gates come first, from the cheapest on, and the
    first that fails ends the run.
    """

    def __init__(self, plan: ErasurePlan, progress: Progress) -> None:
        self.plan = plan
        self.options = plan.options
        self.progress = progress
        self.scorer = scorer_for(plan.checkpoint, plan.items, plan.options)
        self.layers = _layers(self.scorer.backbone, plan.options.layers)
        places, self.left_out = self.scorer.scorable(plan.items)
        scorable = [plan.items[place] for place in places]
        self.concept = Concept(plan.dataset, self.scorer, plan.options, scorable)
        self.items = [item for place, item in enumerate(scorable) if place not in self.concept.overlap.items]
        if not self.items:
            raise DataError("every item has a sentence that the eraser would be fitted to; name others with --on")
        self.exam = Exam(self.items)
        self.chains = EraserChains(self.concept, self.layers, plan.options.seed, progress)
        self.has_curve = plan.options.curve and len(self.layers) > 1

    def _hits(self, edits: Edits, items: Sequence[Item] | None = None) -> np.ndarray:
        """For each item, whether the model is right; for a prompted model, the share of its prompts."""
        return self.scorer.respond(items or self.items, edits).hits.mean(0)

    def _erasure_obstacle(self) -> str | None:
        """Run the two gates on the concept, the second of which fits the erasers. Returns why the first to fail did."""
        nothing_to_erase = self.chains.probe_intact(fit_alone=self.has_curve)
        if nothing_to_erase and not self.options.despite_gates:
            return nothing_to_erase
        not_erased = self.chains.fit_real()
        return nothing_to_erase or not_erased

    def _erased_hits(self) -> Hits:
        stage = "Scoring the erased model and its controls"
        draws = self.options.draws
        total = 1 + draws * len(ERASURE_CONTROLS)
        self.progress(stage, 0, total)
        hits = {REAL: np.array([self._hits(self.chains.real)])}
        for number, kind in enumerate(ERASURE_CONTROLS):
            rows = []
            for draw in range(draws):
                self.progress(stage, 1 + number * draws + draw, total)
                rows.append(self._hits(self.chains.control(kind, draw)))
            hits[kind] = np.array(rows)
        return _with_mean_control(hits)

    def _curve(self, together: Hits) -> list[LayerErasure]:
        by_layer = {self.layers[0]: together} if len(self.layers) == 1 else {}
        for done, (layer, erasers) in enumerate(self.chains.alone.items()):
            self.progress("Erasing each layer by itself", done, len(self.layers))
            by_layer[layer] = _with_mean_control({kind: self._hits({layer: erasers[kind]}) for kind in erasers})
        score = self.exam.yardstick.score
        return [
            LayerErasure(layer=layer, erased=score(hits[REAL]), control=score(hits["control"]))
            for layer, hits in by_layer.items()
        ]

    def _by_label(self, hits: Hits) -> dict[str, LabelChange]:
        labels = np.array([item.label for item in self.items if isinstance(item, PairItem)])
        changes = {}
        for label in np.unique(labels):
            chosen = labels == label
            yardstick = Yardstick.plain(self.exam.groups[chosen])
            changes[str(label)] = LabelChange(
                pairs=chosen.sum(),
                **{kind: yardstick.score(hits[kind][:, chosen]) for kind in ("intact", REAL, "control")},
                erased_minus_intact=yardstick.gap(hits[REAL][:, chosen], hits["intact"][:, chosen]),
            )
        return changes

    def _slices(self, hits: Hits, erasure_obstacle: str | None) -> Iterator[ErasureSlice]:
        for key in self.options.by:
            for value, chosen in slices_by(self.items, key).items():
                exam = Exam([item for item, is_chosen in zip(self.items, chosen) if is_chosen])
                chosen_hits = {kind: draws[:, chosen] for kind, draws in hits.items()}
                obstacle = exam.obstacle(chosen_hits["intact"]) or erasure_obstacle
                finding = _finding(exam, chosen_hits, obstacle)
                yield ErasureSlice(key=key, value=value, items=chosen.sum(), measure=exam.yardstick.name, **finding)

    def _crossing(self) -> ProbeAgainstBehaviour | None:
        """Where the dataset's records are themselves NLI pairs: the model on those that a probe gets wholly right."""
        if not self.chains.probed or not isinstance(self.items[0], PairItem):
            return None
        layer = self.layers[len(self.layers) // 2]
        test = self.concept.test
        pairs = []
        probe_right = []
        groups = []
        for number in np.unique(test.record):
            record = self.concept.records[number]
            if not record.boundary or record.nli_label not in NLI_LABELS:
                continue
            premise, hypothesis = map(" ".join, record.sides)
            pair = PairItem(id=record.id, group="", premise=premise, hypothesis=hypothesis, label=str(record.nli_label))
            if not self.scorer.refusal(pair):
                pairs.append(pair)
                probe_right.append(self.chains.probed[layer]["before"].hits[test.record == number].all())
                groups.append(test.group[test.record == number][0])
        if not pairs:
            return None
        return probe_against_behaviour(
            self._hits({}, pairs), probe_right, np.array(groups), f"a linear probe of layer {layer}"
        )

    def _warnings(self) -> Iterator[str]:
        checkpoint = self.plan.checkpoint
        if self.concept.overlap.count:
            yield self.concept.overlap.describe()
        yield from self.plan.warnings
        if self.left_out:
            yield f"{self.left_out.total():,} item(s) were left out: {listed_counts(self.left_out)}"
        if self.concept.too_long:
            yield f"{self.concept.too_long:,} record(s) too long for the model were left out of the fit"
        if self.concept.conflicting_words:
            yield f"{self.concept.conflicting_words:,} word(s) have several labels, and were left out of the fit"
        if made_labels(self.plan.dataset, checkpoint.name, checkpoint.revision):
            yield f"{checkpoint.name} helped to make these labels, so of course they bear on its answers"

    def result(self) -> Erasure:
        """Run the gates, and then the erased model and its controls."""
        self.progress("Scoring the intact model", 0, None)
        hits = {"intact": np.array([self._hits({})])}
        model_obstacle = self.exam.obstacle(hits["intact"])
        erasure_obstacle = None
        if self.options.despite_gates or not model_obstacle:
            erasure_obstacle = self._erasure_obstacle()
        obstacle = model_obstacle or erasure_obstacle
        goes_on = self.options.despite_gates or not obstacle
        if goes_on:
            hits |= self._erased_hits()
        return Erasure(
            **_finding(self.exam, hits, obstacle),
            task=self.plan.dataset.schema.name,
            model=self.plan.checkpoint.name,
            revision=self.plan.checkpoint.revision,
            method=self.scorer.method,
            source=self.plan.source.name + "".join(f", {condition}" for condition in self.options.only),
            layers=self.layers,
            rank=self.concept.rank,
            draws=self.options.draws,
            reduction=self.options.reduce,
            pairs=len(self.items),
            overlap=self.concept.overlap.count,
            measure=self.exam.yardstick.name,
            probe_measure=self.chains.probe_measure,
            baseline=self.exam.baseline,
            labels=self._by_label(hits) if goes_on else {},
            slices=list(self._slices(hits, erasure_obstacle)) if goes_on else [],
            curve=self._curve(hits) if goes_on else [],
            remainders=self.chains.remainders(),
            crossing=self._crossing(),
            warnings=list(self._warnings()),
        )


@takes(EraseOptions, ReadOptions)
def erase(
    dataset: str | Path | Dataset,
    *,
    model: str | Path | LoadedModel | None = None,
    on: Any = None,
    save: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Erased:
    """Erase a dataset's labels inside a model, and see whether the model then does worse on some test items.

    Args:
        dataset: the dataset whose labels are erased.
        model: an NLI classifier or a language model, as NAME[@REVISION], a folder or a LoadedModel.
        on: the test items: any source that `behave` reads. By default, those of a generated dataset itself.
        save: keep the result with the dataset, for `report`.
        progress: is told of each stage.

    Returns:
        The finding (used, no evidence of use, or inconclusive), and the scores that it rests on.

    Example:
        So few items settle nothing. A real run keeps the defaults of `max_pairs` and `max_records`.

        >>> proved = recast.generate("monotonicity", "proved", sets=20)
        >>> model = "cross-encoder/nli-deberta-v3-small"
        >>> recast.erase(proved.path, model=model, layers="middle", max_pairs=8, max_records=60).result.verdict
        'inconclusive'
    """
    return ErasurePlan(dataset, on, {**options, "model": model}).run(save=save, progress=progress)
