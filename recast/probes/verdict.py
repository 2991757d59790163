"""`check`: can the dataset be learned, and is there a shortcut?"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.config import refuse_unknown, takes
from recast.core.display import Drawn
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.split_names import SPLITS, UNSPLIT
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.probe_results import CheckResult, Evidence, Scores, Tested, passes
from recast.dataset.saved_results import save_result
from recast.dataset.selection import Selection
from recast.evaluation.intervals import MIN_GROUPS, Measure
from recast.models.encoder import EncoderOptions, load_encoder
from recast.probes import PROBING
from recast.probes.answers import Answers
from recast.probes.cautions import encoder_cautions, label_set_cautions
from recast.probes.defaults import default_encoder
from recast.probes.features import Features, extract, middle_layer
from recast.probes.lookups import Cues, LookupTables, what_it_knows
from recast.probes.pair_verdict import FAIR, check_pairs
from recast.probes.settings import CheckOptions, Settings
from recast.probes.shortcut_advice import shortcut_advice
from recast.probes.table import Parts, Table, load_table
from recast.probes.training import fit
from recast.tasks.registry import task_of

ENOUGH_HELD_OUT_GROUPS = 30
ENOUGH_HELD_OUT_TARGETS = 500
FOLDS = 5
SKEWED = 0.75  # Where one label has this share, accuracy hardly sees the others.
SHORTCUT_SHARE = 90.0  # percent of the probe's gain over the prior
GIANT = 0.5  # of the targets, in one group
LEAST_MARGIN = 0.5  # points
_LEAST_GROWTH = 1.5  # The records that an open verdict asks for are at least so many times those that it had.
_STOPPING_SHARES = (0.88, 0.12)


@dataclass(frozen=True)
class Check(Drawn):
    """The result of `check`: a verdict on a dataset, and the figures behind it.

    Attributes:
        verdict: "learnable", "shortcut", "not-learnable" or "inconclusive".
        reason: a sentence that says why, and what would change the verdict.
        figures: all that `check --json` prints.
    """

    verdict: str
    reason: str
    figures: Json

    @cached_property
    def result(self) -> CheckResult:
        """The same as `figures`, as typed objects."""
        return CheckResult.model_validate(self.figures)

    def passed(self, *, strict: bool = False) -> bool:
        """Whether the verdict is one with which the command exits with 0. With `strict`, only `learnable` is.

        With `strict`, any pairs must also be `fair`.
        """
        if strict and self.result.pairs and self.result.pairs.verdict != FAIR:
            return False
        return passes(self.verdict, strict=strict)


def _learners(evidence: Evidence) -> list[str]:
    """The systems that surely beat the prior, and by at least a quarter of the margin."""
    gains = evidence.gain_over_prior
    return [name for name, gain in gains.items() if gain.low > 0 and gain.value >= evidence.margin / 4]


def _shortcuts(evidence: Evidence) -> dict[str, str]:
    """The lookups that rival the probe, the best first, and how each does."""
    found = {}
    for name, lead in sorted(evidence.probe_gain_over.items(), key=lambda item: item[1].value):
        share = evidence.lookup_share.get(name, 0.0)
        if name not in _learners(evidence):
            continue
        if lead.value <= 0 and lead.high < evidence.margin:
            found[name] = "does at least as well as the probe"
        elif share >= SHORTCUT_SHARE:
            found[name] = f"gets {share:.0f}% of the probe's gain over the prior"
        elif lead.low <= 0 and lead.high < evidence.margin:
            found[name] = "cannot be told from the probe"
    return found


def judge(evidence: Evidence) -> tuple[str, str]:
    """The verdict that the evidence supports, and its reason.

    A gain counts if its interval is above zero. Its absence counts only if the interval rules out the margin.
    """
    if shortcuts := _shortcuts(evidence):
        best = next(iter(shortcuts))
        return "shortcut", f"a lookup that knows only {what_it_knows(best)} {shortcuts[best]}"
    learners = _learners(evidence)
    if "probe" in learners and all(lead.low > 0 for lead in evidence.probe_gain_over.values()):
        best = max(evidence.lookup_share, key=evidence.lookup_share.__getitem__)
        share = int(evidence.lookup_share[best])
        rival = f"the best of those ({best}) gets {share}% of its gain" if share > 0 else "none gets 1% of its gain"
        return "learnable", f"the probe beats the prior and every lookup; {rival}"
    if not learners and all(gain.high < evidence.margin for gain in evidence.gain_over_prior.values()):
        return "not-learnable", "nothing beats the prior"
    return "inconclusive", "the intervals are too wide to tell"


def weigh(measure: str, scores: Mapping[str, Measure]) -> Evidence:
    """Compare the scores of the probe, the lookups and the prior, in the named measure."""
    lookups = [name for name in scores if name not in ("probe", "prior")]
    prior = scores["prior"]
    prior_errors = 100 - float(prior.whole.mean())
    # In a group that differs unseen, a rival may mend all of the prior's usual errors, and one target at least.
    scale = max(prior_errors, 100 / prior.group_size)
    # Any one lookup can make a shortcut, so their intervals must hold together. The probe must win every one of its
    # comparisons, and more of those cannot make it pass by luck.
    comparisons = {"probe": 1} | dict.fromkeys(lookups, len(lookups))
    gains = {name: (scores[name] - prior).estimate(scale).interval(comparisons=n) for name, n in comparisons.items()}
    probe_gain = gains["probe"].value
    return Evidence(
        measure=measure,
        scores={name: score.share() for name, score in scores.items()},
        gain_over_prior=gains,
        probe_gain_over={name: (scores["probe"] - scores[name]).estimate().interval() for name in lookups},
        margin=max(LEAST_MARGIN, prior_errors / 10),
        lookup_share={name: 100 * gains[name].value / probe_gain for name in lookups if probe_gain > 0},
    )


def _folds(table: Table, seed: int) -> list[Parts]:
    """The parts to test with: the held-out splits if they are large enough, and else a cross-validation."""
    train = table.in_split("train")
    held = table.in_split("val", "test")
    held = held[~np.isin(table.group[held], table.group[train])]  # A source's own splits may share sentences.
    if len(train) and len(held) >= ENOUGH_HELD_OUT_TARGETS and len(set(table.group[held])) >= ENOUGH_HELD_OUT_GROUPS:
        train, stop = table.divide(train, _STOPPING_SHARES, seed)
        if len(train) and len(stop):
            return [Parts(train, stop, held)]
    return table.folds(FOLDS, seed, "test")


def _balanced(table: Table, answers: Mapping[str, Answers]) -> Evidence:
    """The evidence in balanced accuracy."""
    scores = {name: system.balanced_accuracy(table) for name, system in answers.items()}
    return weigh("balanced accuracy", scores)


def _tested(folds: list[Parts]) -> np.ndarray:
    return np.concatenate([fold.test for fold in folds])


def _is_skewed(table: Table) -> bool:
    return bool(table.classes > 1 and np.bincount(table.label).max() >= SKEWED * len(table.label))


def _probe_answers(table: Table, folds: list[Parts], features: Features, seed: int, progress: Progress) -> Answers:
    """The probe's answers on the test parts of all the folds together."""
    by_fold = []
    for done, (train, stop, test) in enumerate(folds):
        progress("Training probes", done, len(folds))
        probe = fit(features, table.wanted(table.label), table.outputs, train, stop, Settings(head="match"), seed)
        by_fold.append(probe.probabilities(features, test))
    return Answers.of(table, _tested(folds), np.concatenate(by_fold))


def _lookup_answers(cues: Cues, folds: list[Parts]) -> tuple[dict[str, Answers], dict[str, list[str]]]:
    """The same for the prior and each lookup, and the tables that the lookups chose in any fold."""
    table = cues.table
    by_fold = defaultdict(list)
    chosen: dict[str, list[str]] = defaultdict(list)
    for train, stop, test in folds:
        lookups = LookupTables(cues, np.union1d(train, stop), balanced=_is_skewed(table))
        for name, probabilities in lookups.probabilities(test).items():
            by_fold[name].append(probabilities)
        for name, described in lookups.described().items():
            if described not in chosen[name]:
                chosen[name].append(described)
    tested = _tested(folds)
    return {name: Answers.of_lookup(table, tested, np.concatenate(found)) for name, found in by_fold.items()}, chosen


def _compare(table: Table, folds: list[Parts], answers: Mapping[str, Answers]) -> tuple[Evidence, Json]:
    """The evidence to judge by, and the fields of `CheckResult` that come from the answers."""
    tested = _tested(folds)
    accuracies = {name: system.measures["accuracy"] for name, system in answers.items()}
    by_accuracy = weigh("accuracy", accuracies)
    figures: Json = by_accuracy.model_dump(include={"gain_over_prior", "probe_gain_over", "margin"})
    figures["method"] = "held-out splits" if len(folds) == 1 else f"{len(folds)}-fold cross-validation by group"
    figures["tested"] = Tested(
        records=len(set(table.record[tested])), groups=len(set(table.group[tested])), targets=len(tested)
    )
    for measure in Scores.model_fields:
        figures[measure] = {name: getattr(system.scores, measure) for name, system in answers.items()}
    evidence = _balanced(table, answers) if _is_skewed(table) else by_accuracy
    return evidence, figures


def _shortfall(table: Table, evidence: Evidence | None) -> tuple[str, int | None]:
    """What would settle an open verdict, and the number of records if more of them would."""
    used = len(table.texts)
    group_sizes = np.bincount(table.group)
    largest_share = group_sizes.max() / group_sizes.sum()
    if used >= ENOUGH_HELD_OUT_GROUPS and largest_share > GIANT:
        advice = (
            f"one group holds {largest_share:.0%} of the targets, because its records are chained by shared sentences "
            "or one value of the group column; more such records would not help, but dropping what links them would"
        )
        return advice, None
    if evidence and evidence.scores["probe"].ends:
        # An interval narrower than the margin always decides, and widths fall as 1/sqrt(n).
        gains = [*evidence.gain_over_prior.values(), *evidence.probe_gain_over.values()]
        widest = max(gain.high - gain.low for gain in gains)
        needed = ceil(used * max(_LEAST_GROWTH, (widest / evidence.margin) ** 2))
    else:
        needed = ceil(used * ENOUGH_HELD_OUT_GROUPS * FOLDS / np.count_nonzero(group_sizes))
    sampled = " (raise --sample-size)" if used < table.total_records else ""
    return f"about {needed:,} such records, in as many more groups, would do{sampled}", needed


class CheckPlan:
    """A check before it is run: a dataset, an encoder and options, whose identity is known before any training."""

    def __init__(self, dataset: str | Path | Dataset, options: Mapping[str, Any]) -> None:
        self.dataset = open_dataset(dataset).selected(Selection.pick(options))
        encoder = options.get("encoder") or default_encoder(self.dataset)
        self.options = CheckOptions.pick({**options, "encoder": encoder})
        self._model = load_encoder(self.options.encoder, **options)
        refuse_unknown(options, CheckOptions, self._model.Options)

    def identity(self, *, encoded: bool = True) -> str:
        """A hash of all that can change the verdict, apart from the dataset's records.

        `encoded` is false for a verdict on too few groups, which needs no encoder.
        """
        return identity_of(self.options.recorded(), encoded and self._model.identity(), PROBING, version("torch"))

    def _measure(self, cues: Cues, folds: list[Parts], progress: Progress) -> tuple[Evidence, Json, list[str]]:
        """Train and test the probe and the lookups. Returns the evidence, the result's figures and its warnings."""
        table = cues.table
        layer = middle_layer(self._model)
        extraction = extract(self._model, table, [layer], progress)
        of_probe = _probe_answers(table, folds, extraction.by_layer[layer], self.options.seed, progress)
        of_lookups, chosen = _lookup_answers(cues, folds)
        evidence, figures = _compare(table, folds, {"probe": of_probe, **of_lookups})
        figures |= {"layer": layer, "lookup_tables": chosen, "windowed_texts": extraction.windowed_texts}
        warnings = [
            *encoder_cautions(self._model, self.dataset, table, extraction),
            *label_set_cautions(table),
        ]
        return evidence, figures, warnings

    def run(self, *, save: bool, progress: Progress) -> Check:
        """Reach the verdict. `save` keeps it with the dataset."""
        dataset = self.dataset
        seed = self.options.seed
        fingerprint = dataset.fingerprint()
        table = load_table(dataset, only=(*SPLITS, UNSPLIT), max_size=self.options.sample_size, seed=seed)
        task = task_of(dataset)
        warnings = list(task.annotator.advice(dataset.about)) if task and task.annotator.advice else []
        groups = len(set(table.group))
        folds = _folds(table, seed) if groups >= MIN_GROUPS else []
        evidence = None
        figures: Json = {}
        if not folds:
            verdict = "inconclusive"
            reason = f"the records form only {groups} independent group(s)"
        else:
            cues = Cues(table)
            evidence, figures, cautions = self._measure(cues, folds, progress)
            warnings += cautions
            verdict, reason = judge(evidence)
            if verdict == "shortcut":
                reason += f"; {shortcut_advice(dataset, cues, folds[0].train, list(_shortcuts(evidence)))}"
        if verdict == "inconclusive":
            advice, figures["records_needed"] = _shortfall(table, evidence)
            reason += f"; {advice}"
        result = CheckResult(
            verdict=verdict,
            reason=reason,
            encoder=self.options.encoder,
            seed=seed,
            records=table.total_records,
            records_used=len(table.texts),
            groups=groups,
            judged=evidence,
            pairs=check_pairs(dataset) if dataset.has_pairs else None,
            selection=dataset.selection,
            left_out=dataset.left_out(),
            warnings=warnings,
            **figures,
        )
        if save:
            save_result(dataset, "check", self.identity(encoded=bool(evidence)), result, fingerprint=fingerprint)
        return Check(verdict, reason, result.to_json())


@takes(CheckOptions, EncoderOptions)
def check(dataset: str | Path | Dataset, *, save: bool = True, progress: Progress = silent, **options: Any) -> Check:
    """Test whether a dataset's labels can be learned, and whether a shortcut gives them away.

    A small probe is compared with the prior, which is the commonest label, and with lookups. Each lookup knows only
    one thing of a target: its words, its position, the words around it, those that its rule named, or a task's own cue.
    A dataset's pairs get a verdict of their own, in `result.pairs`.

    Args:
        dataset: a dataset folder, or a file of records.
        save: keep the result with the dataset, for exports and reports.
        progress: is told how far encoding and training have come.

    Returns:
        The verdict, its reason, and the scores that it rests on.

    Example:
        >>> built = recast.build("sa-ap", "fixtures/pronouns.csv", "pronouns")
        >>> recast.check(built.path).verdict
        'learnable'
    """
    return CheckPlan(dataset, options).run(save=save, progress=progress)
