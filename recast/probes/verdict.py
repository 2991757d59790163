"""`check`: can the dataset be learned, and is there a shortcut?"""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np

from recast.probes.baselines import load_encoder
from recast.probes.features import extract, middle_layer
from recast.probes.lookups import lookup_predictions
from recast.probes.settings import DEFAULT_ENCODER, MIN_GROUPS, SAMPLE_SIZE, Settings, passes
from recast.probes.statistics import grouped_accuracy, grouped_mean
from recast.probes.table import Parts, Table, load_table
from recast.probes.training import fit
from recast.schemas.dataset import Dataset, open_dataset
from recast.schemas.intervals import Interval
from recast.schemas.records import Json
from recast.storage.progress import Progress, silent
from recast.storage.results import save_result

ENOUGH_HELD_OUT_GROUPS = 30
ENOUGH_HELD_OUT_TARGETS = 500
FOLDS = 5
LOOKUPS = ("words", "position")


@dataclass(frozen=True)
class Check:
    """`figures` is all that `check --json` prints."""

    verdict: str
    reason: str
    figures: Json

    def passed(self, *, strict: bool = False) -> bool:
        return passes(self.verdict, strict=strict)


def judge(over_prior: dict[str, Interval], over_lookup: dict[str, Interval], margin: float) -> tuple[str, str]:
    """From each system's gain over the prior and the probe's gain over each lookup, in points.

    A gain counts if its interval is above zero. Its absence counts only if the interval rules out `margin`.
    """
    learners = [name for name, gain in over_prior.items() if gain["low"] > 0 and gain["value"] >= margin / 4]
    if "probe" in learners and all(gain["low"] > 0 for gain in over_lookup.values()):
        return "learnable", "the probe beats the prior and every lookup"
    for name, gain in sorted(over_lookup.items(), key=lambda item: item[1]["value"]):
        if name in learners and gain["low"] <= 0 and gain["high"] < margin:
            return "shortcut", f"a lookup that knows only a target's {name} does as well as the probe"
    if not learners and all(gain["high"] < margin for gain in over_prior.values()):
        return "not-learnable", "nothing beats the prior"
    return "inconclusive", "the intervals are too wide to tell"


def _folds(table: Table, seed: int) -> list[Parts]:
    """The dataset's held-out splits if they are large enough; else cross-validation, which tests every record."""
    train, held = table.in_split("train"), table.in_split("val", "test")
    if len(train) and len(held) >= ENOUGH_HELD_OUT_TARGETS and len(set(table.group[held])) >= ENOUGH_HELD_OUT_GROUPS:
        train, stop = table.deal(train, [0.88, 0.12], seed)
        if len(train) and len(stop):
            return [(train, stop, held)]
    return table.folds(FOLDS, seed)


def _compare(table: Table, encoder: str, device: str, seed: int, progress: Progress) -> Json:
    model = load_encoder(encoder, device=device)
    layer = middle_layer(model)
    extraction = extract(model, table, [layer], progress)
    folds, hits = _folds(table, seed), defaultdict(list)
    for done, (train, stop, test) in enumerate(folds):
        progress("Training probes", done, len(folds))
        probe = fit(
            extraction.by_layer[layer], table.label, len(table.label_names), train, stop, Settings(head="match"), seed
        )
        predictions = lookup_predictions(table, np.concatenate([train, stop]), test)
        for name, predicted in {"probe": probe.log_probabilities(test).argmax(1), **predictions}.items():
            hits[name].append(predicted == table.label[test])
    tested = np.concatenate([test for _, _, test in folds])
    right, groups = {name: np.concatenate(parts).astype(float) for name, parts in hits.items()}, table.group[tested]
    return {
        "layer": layer,
        "method": "held-out splits" if len(folds) == 1 else f"{len(folds)}-fold cross-validation by group",
        "tested": {"records": len(set(table.record[tested])), "groups": len(set(groups)), "targets": len(tested)},
        "windowed_texts": extraction.windowed_texts,
        "accuracy": {name: grouped_accuracy(values, groups) for name, values in right.items()},
        "gain_over_prior": {name: grouped_mean(right[name] - right["prior"], groups) for name in ("probe", *LOOKUPS)},
        "probe_gain_over": {name: grouped_mean(right["probe"] - right[name], groups) for name in LOOKUPS},
        "margin": max(0.5, 10 * (1 - right["prior"].mean())),  # A tenth of the prior's errors.
    }


def check(
    dataset: str | Path | Dataset,
    *,
    encoder: str = DEFAULT_ENCODER,
    sample_size: int = SAMPLE_SIZE,
    device: str = "cpu",
    seed: int = 0,
    save: bool = True,
    progress: Progress = silent,
) -> Check:
    """Compare a small probe with the prior and two lookups. `save` keeps the result for exports and reports."""
    dataset = open_dataset(dataset)
    table = load_table(dataset, max_size=sample_size, seed=seed)
    used, groups = len(table.texts), len(set(table.group))
    figures: Json = {
        "encoder": encoder,
        "seed": seed,
        "records": table.total_records,
        "records_used": used,
        "groups": groups,
    }
    if groups < MIN_GROUPS:
        verdict, reason = "inconclusive", f"the records form only {groups} independent group(s)"
        figures["records_needed"] = ceil(used * ENOUGH_HELD_OUT_GROUPS * FOLDS / groups)
    else:
        figures |= _compare(table, encoder, device, seed, progress)
        verdict, reason = judge(figures["gain_over_prior"], figures["probe_gain_over"], figures["margin"])
        if verdict == "inconclusive":  # An interval narrower than the margin always decides; widths fall as 1/sqrt(n).
            widest = max(
                g["high"] - g["low"] for key in ("gain_over_prior", "probe_gain_over") for g in figures[key].values()
            )
            figures["records_needed"] = ceil(used * max(1.5, (widest / figures["margin"]) ** 2))
    if "records_needed" in figures:
        reason += f"; about {figures['records_needed']:,} such records would do" + " (raise --sample-size)" * (
            used < table.total_records
        )
    figures = {"verdict": verdict, "reason": reason, **figures}
    if save:
        save_result(dataset, "check", figures)
    return Check(verdict, reason, figures)
