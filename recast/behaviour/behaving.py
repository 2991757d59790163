"""`behave`: what a model does with test items."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recast.behaviour import BEHAVING
from recast.behaviour.baselines import Baselines
from recast.behaviour.items import MAX_SLICES, ContrastItem, Item, PairItem, group_numbers, sample_items, slices_by
from recast.behaviour.probe_against_behaviour import SavedProbe, probe_against_behaviour, saved_probe
from recast.behaviour.reading import read_items
from recast.behaviour.results import BehaviourResult, BehaviourSlice, ModelBehaviour, ModelDifference, PromptScore
from recast.behaviour.scorers import in_common_labels, scorer_for
from recast.behaviour.scorers.base import Responses
from recast.behaviour.settings import BehaveOptions
from recast.core.config import refuse_unknown, takes
from recast.core.display import Drawn
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.text import listed_counts
from recast.dataset.probe_results import Contrast
from recast.dataset.saved_results import save_result
from recast.evaluation.intervals import BIT, MIN_GROUPS, Interval, holm
from recast.evaluation.scores import grouped_accuracy, mean_of
from recast.models.checkpoints import Checkpoint
from recast.models.loaded import LoadedModel, named_models
from recast.probes.predictions import check_prediction_file, write_predictions
from recast.sources.options import ReadOptions

ITEMS_A_STEP = 200  # between two reports of progress
ONE_ANSWER_SHARE = 95  # percent, above which a model is said to give one answer whatever it is asked
LEAST_ON_ANSWERS = 10  # percent of its probability, below which a prompted model is not really answering


@dataclass(frozen=True)
class Behaved(Drawn):
    """The result of `behave`: how well each model does on the test items. `report` takes it too.

    Attributes:
        result: the scores, as typed objects.
    """

    result: BehaviourResult
    _predictions: Callable[[], Any] | None = field(default=None, repr=False, compare=False)
    _positions: Callable[[], Any] | None = field(default=None, repr=False, compare=False)

    @property
    def figures(self) -> Json:
        """The result as plain dicts and lists, which is all that `behave --json` prints."""
        return self.result.to_json()

    def predictions(self) -> Any:
        """A pandas frame with a row for each model, item and prompt."""
        if not self._predictions:
            raise InputError("only a result that `behave` returned has predictions")
        return self._predictions()

    def positions(self) -> Any:
        """A pandas frame with a row for each model and each input that an item gave it.

        `condition` names the sentence or the prompt, and `inputs` has the model's keywords. The other columns are
        places in those. `positions` are all that hold the item's words. `regions` has them by region, or for the
        premise and the hypothesis. `changed` are those where the item's sentences differ.
        """
        if not self._positions:
            raise InputError("only a result that `behave` returned has positions")
        return self._positions()


@dataclass(frozen=True)
class _Scored:
    """One model's responses to the items that every model could be scored on."""

    checkpoint: Checkpoint
    method: str
    responses: Responses
    probe: SavedProbe | None


class _Run(NamedTuple):
    """One model's responses to the items that it could take, which stand at `places`, and what it could not take."""

    method: str
    places: list[int]
    responses: Responses
    left_out: Counter[str]


def _mean_effect(items: Sequence[Item], scored: _Scored, chosen: np.ndarray) -> Interval | None:
    """The mean predicted difference in surprisal. None unless the chosen items all measure the same thing."""
    effects = {getattr(item, "effect", None) for item, is_chosen in zip(items, chosen) if is_chosen}
    groups = group_numbers(items)[chosen]
    if len(effects) > 1 or None in effects:
        return None
    bits = scored.responses.column("effect")[:, chosen].astype(float)
    return mean_of(bits, groups).estimate(BIT).interval(bounds=(-math.inf, math.inf))


def _model_behaviour(items: Sequence[Item], scored: _Scored) -> ModelBehaviour:
    responses = scored.responses
    groups = group_numbers(items)
    answers = Counter(responses.column("predicted").ravel().tolist() if isinstance(items[0], PairItem) else ())
    prompts = [
        PromptScore(prompt=prompt, accuracy=grouped_accuracy(hits, groups), on_answers=100 * on_answers.mean())
        for prompt, hits, on_answers in zip(responses.prompts, responses.hits, responses.column("on_answers"))
    ]
    crossing = None
    if scored.probe:
        probe_hits = [scored.probe.judged(item) for item in items]
        crossing = probe_against_behaviour(responses.hits.mean(0), probe_hits, groups, scored.probe.name)
    return ModelBehaviour(
        model=scored.checkpoint.name,
        revision=scored.checkpoint.revision,
        method=scored.method,
        accuracy=grouped_accuracy(responses.hits, groups),
        effect=_mean_effect(items, scored, np.ones(len(items), bool)),
        answers={label: 100 * count / answers.total() for label, count in answers.most_common()},
        prompts=prompts,
        crossing=crossing,
    )


def _slice(
    key: str, value: str, chosen: np.ndarray, items: Sequence[Item], models: Sequence[_Scored], baselines: Baselines
) -> BehaviourSlice:
    """The scores on the `chosen` items, which are those in which the key has the value."""
    groups = group_numbers(items)[chosen]
    accuracy = {model.checkpoint.name: grouped_accuracy(model.responses.hits[:, chosen], groups) for model in models}
    effects = {model.checkpoint.name: _mean_effect(items, model, chosen) for model in models}
    return BehaviourSlice(
        key=key,
        value=value,
        items=chosen.sum(),
        groups=len(set(groups)),
        baselines=baselines.on(chosen),
        accuracy=accuracy,
        effect={name: effect for name, effect in effects.items() if effect},
    )


def _differences(
    models: Sequence[_Scored], groups: np.ndarray, masks: Mapping[tuple[str, str], np.ndarray]
) -> list[ModelDifference]:
    """The difference of each two models, on all items and on each slice. Holm's correction is for all together."""
    parts: dict[tuple[str | None, str | None], np.ndarray] = {(None, None): np.ones(len(groups), bool)}
    parts.update(masks.items())
    cases = [(part, first, second) for part in parts for first, second in combinations(models, 2)]
    estimates = []
    for part, first, second in cases:
        chosen = parts[part]
        earlier, later = (mean_of(100.0 * model.responses.hits[:, chosen], groups[chosen]) for model in (first, second))
        estimates.append((later - earlier).estimate())
    corrected = holm([estimate.p for estimate in estimates])
    return [
        ModelDifference(
            first=first.checkpoint.name,
            second=second.checkpoint.name,
            key=key,
            value=value,
            groups=len(set(groups[parts[key, value]])),
            contrast=Contrast(difference=estimate.interval(), p=p, tests=len(cases)),
        )
        for ((key, value), first, second), estimate, p in zip(cases, estimates, corrected)
    ]


def _model_warnings(model: ModelBehaviour) -> Iterator[str]:
    for label, share in model.answers.items():
        if share > ONE_ANSWER_SHARE:
            yield f"{model.model} answers {label} {share:.0f}% of the time"
    for number, prompt in enumerate(model.prompts, 1):
        if prompt.on_answers < LEAST_ON_ANSWERS:
            yield (
                f"under prompt {number}, {model.model} gives the allowed answers only {prompt.on_answers:.1f}% of its "
                "probability, so it would mostly say something else"
            )


def _prediction_rows(items: Sequence[Item], scored: _Scored) -> Iterator[Json]:
    responses = scored.responses
    for run, (hits, details) in enumerate(zip(responses.hits, responses.details), 1):
        for item, hit, found in zip(items, hits, details):
            row = {"model": scored.checkpoint.name, "id": item.id, "right": bool(hit), **found}
            row["prompt"] = run if responses.prompts else None
            row["probe_right"] = scored.probe.judged(item) if scored.probe else None
            if isinstance(item, ContrastItem):
                row["surprisals"] = json.dumps(found["surprisals"], ensure_ascii=False)
                sentences = {name: sentence.text for name, sentence in item.conditions.items()}
                row["sentences"] = json.dumps(sentences, ensure_ascii=False)
            else:
                row |= {"label": item.label, "premise": item.premise, "hypothesis": item.hypothesis}
            yield row | {key: value for key, value in item.keys.items() if key not in row}


def _prediction_frame(items: Sequence[Item], models: Sequence[_Scored]) -> Any:
    import pandas

    rows = [row for scored in models for row in _prediction_rows(items, scored)]
    frame = pandas.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
    frame = frame.where(frame.notna(), None)  # NaN would not be JSON.
    return frame.apply(lambda column: column if column.isna().any() else column.infer_objects())


class BehaviourPlan:
    """A run of `behave` before it starts: test items, models and options, whose identity is already known."""

    def __init__(self, sources: Any, options: Mapping[str, Any]) -> None:
        refuse_unknown(options, BehaveOptions, ReadOptions)
        names, in_memory = named_models(options.get("models"))
        self.options = BehaveOptions.pick({**options, "models": names} if in_memory else options)
        if not self.options.models:
            raise InputError("name the model to score, with --model")
        self.source = read_items(sources, ReadOptions.pick(options), self.options.only)
        self.checkpoints = [in_memory.get(name) or Checkpoint(name, "--model") for name in self.options.models]
        sample = sample_items(self.source.items, self.options.max_items, self.options.seed)
        self.items, self._warnings = in_common_labels(sample, self.checkpoints)
        # A wrong key or a wrong kind of model is refused before any model has run.
        self._slice_masks(self.items)
        for checkpoint in self.checkpoints:
            scorer_for(checkpoint, self.items, self.options)
        dataset = self.source.dataset
        self._fingerprint = dataset.fingerprint() if dataset else None
        self._probes = [saved_probe(dataset, model.revision) if dataset else None for model in self.checkpoints]
        self.identity = identity_of(
            [checkpoint.identity() for checkpoint in self.checkpoints],
            self.options.recorded(),
            self.source.name,
            self.items,
            BEHAVING,
        )
        # A new probe changes only the crossing, so the new result takes the place of the old one.
        self.crossed_with = [self._fingerprint, *(probe and probe.study for probe in self._probes)]

    def _slice_masks(self, items: Sequence[Item]) -> dict[tuple[str, str], np.ndarray]:
        """For each key and value, which items have it. Several suites or splits are always told apart."""
        usual = [key for key in ("suite", "split") if 1 < len({item.value_of(key) for item in items}) <= MAX_SLICES]
        keys = dict.fromkeys([*usual, *self.options.by])
        return {(key, value): mask for key in keys for value, mask in slices_by(items, key).items()}

    def _score(self, checkpoint: Checkpoint, progress: Progress) -> _Run:
        stage = f"Scoring {checkpoint.name}"
        progress(stage, 0, len(self.items))
        scorer = scorer_for(checkpoint, self.items, self.options)
        places, left_out = scorer.scorable(self.items)
        steps = []
        for start in range(0, len(places), ITEMS_A_STEP):
            progress(stage, start, len(places))
            steps.append(scorer.respond([self.items[place] for place in places[start : start + ITEMS_A_STEP]], {}))
        return _Run(scorer.method, places, Responses.joined(steps), left_out)

    def _score_all(self, progress: Progress) -> tuple[list[Item], list[_Scored], Counter[str]]:
        """The items that every model could take, and each model's responses to them. One is in memory at a time."""
        runs = []
        for checkpoint in self.checkpoints:
            with checkpoint.in_use():
                runs.append(self._score(checkpoint, progress))
        common = sorted(set.intersection(*(set(run.places) for run in runs)))
        if not common:
            raise DataError("no item can be scored with all of the models; score each by itself")
        models = []
        left_out = Counter[str]()
        for checkpoint, probe, run in zip(self.checkpoints, self._probes, runs):
            responses = run.responses.only(np.searchsorted(run.places, common))
            models.append(_Scored(checkpoint, run.method, responses, probe))
            left_out |= run.left_out
        return [self.items[place] for place in common], models, left_out

    def _result(self, items: list[Item], models: list[_Scored], left_out: Counter[str]) -> BehaviourResult:
        groups = group_numbers(items)
        baselines = Baselines(items)
        masks = self._slice_masks(items)
        slices = [_slice(key, value, chosen, items, models, baselines) for (key, value), chosen in masks.items()]
        results = [_model_behaviour(items, model) for model in models]
        warnings = [*self._warnings, *(warning for model in results for warning in _model_warnings(model))]
        if len(set(groups)) < MIN_GROUPS:
            warnings.append(f"the items form {len(set(groups))} independent group(s), too few for an interval")
        if left_out:
            warnings.append(f"{len(self.items) - len(items):,} item(s) were left out: {listed_counts(left_out)}")
        return BehaviourResult(
            source=self.source.name,
            credits=list(dict.fromkeys(item.credit for item in items if item.credit)),
            kind="pairs" if isinstance(items[0], PairItem) else "sentences",
            settings=self.options.recorded(),
            items=len(items),
            groups=len(set(groups)),
            accuracy=results[0].accuracy,
            baselines=baselines.on(np.ones(len(items), bool)),
            results=results,
            slices=slices,
            differences=_differences(models, groups, masks),
            left_out=left_out,
            warnings=warnings,
        )

    def _position_frame(self, items: Sequence[Item]) -> Any:
        import pandas

        scorers = (scorer_for(checkpoint, self.items, self.options) for checkpoint in self.checkpoints)
        return pandas.concat([scorer.position_frame(items) for scorer in scorers], ignore_index=True)

    def run(self, *, save: bool, progress: Progress, predictions: Path | None = None) -> Behaved:
        """Score every model. With `save`, a generated dataset keeps the result for `report`."""
        if predictions:
            check_prediction_file(predictions)
        items, models, left_out = self._score_all(progress)
        result = self._result(items, models, left_out)
        behaved = Behaved(result, partial(_prediction_frame, items, models), partial(self._position_frame, items))
        if save and self.source.dataset:
            save_result(self.source.dataset, "behave", self.identity, behaved.result, fingerprint=self._fingerprint)
        if predictions:
            write_predictions(behaved.predictions(), predictions)
        return behaved


@takes(BehaveOptions, ReadOptions)
def behave(
    sources: Any,
    models: str | Path | LoadedModel | Sequence[str | Path | LoadedModel],
    *,
    predictions: str | Path | None = None,
    save: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Behaved:
    """Score what models do with test items: NLI pairs, or sentences whose probabilities are compared.

    Args:
        sources: a generated dataset, BLiMP's or SyntaxGym's files, or any source of NLI pairs.
        models: NLI classifiers, or causal or masked language models, each as a name, a folder or a LoadedModel.
            Several get paired differences.
        predictions: a .parquet, .csv or .jsonl file to write, with a row for each model, item and prompt.
        save: keep the result with a generated dataset, for `report`.
        progress: is told how many items have been scored.

    Returns:
        Each model's accuracy beside the baselines, on all items and by slice.

    Example:
        >>> proved = recast.generate("monotonicity", "proved", sets=20)
        >>> behaved = recast.behave(proved.path, "cross-encoder/nli-deberta-v3-small", max_items=20)
        >>> behaved.result.items, behaved.result.baselines["commonest label"].value
        (20, 50.0)
    """
    plan = BehaviourPlan(sources, {**options, "models": models})
    return plan.run(save=save, progress=progress, predictions=Path(predictions) if predictions else None)
