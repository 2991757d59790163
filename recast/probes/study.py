"""`probe`: the method of Chen & Gao 2022 on any dataset."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from recast.probes.baselines import load_encoder
from recast.probes.features import extract, resolve_layers
from recast.probes.lookups import lookup_predictions
from recast.probes.measures import Trial
from recast.probes.settings import CONTROLS, DEFAULT_ENCODER, HEADS, MIN_GROUPS, POOLINGS, PRESETS
from recast.probes.statistics import entropy_bits, grouped_accuracy, grouped_mean
from recast.probes.table import Table, load_table
from recast.schemas.dataset import Dataset, open_dataset
from recast.schemas.errors import InputError, unknown_name
from recast.schemas.records import Json
from recast.storage.progress import Progress, silent
from recast.storage.results import save_result


@dataclass(frozen=True)
class Study:
    """`figures` is all that `probe --json` prints."""

    figures: Json

    def to_frame(self) -> Any:
        """A pandas frame with a row for each encoder and head."""
        import pandas

        nested = ("labels", "confusion", "confident_errors", "layer_curve", "identity")
        rows = [{key: value for key, value in row.items() if key not in nested} for row in self.figures["results"]]
        return pandas.json_normalize(rows, sep="_").rename(columns=lambda name: name.removesuffix("_value"))


def _decoder_warning(name: str, table: Table) -> str:
    lengths = np.array([text.count(" ") + 1 for text in table.texts])[table.record]
    early = (table.spans[:, :, 1].max(1) < lengths - 1).mean()
    in_premise = f", {(table.sides.max(1) == 0).mean():.0%} before the hypothesis" if table.sides.any() else ""
    return (
        f"{name} is a decoder, and {early:.0%} of the targets end before their text does{in_premise}: evidence that "
        "comes later is hidden from them; --twice feeds the text twice and reads the second copy"
    )


def _information_gain(trial: Trial, baselines: dict[str, Trial]) -> Json:
    best = min(baselines, key=lambda name: np.mean([probe.val_bits for probe in baselines[name].probes]))
    gain = {key: value / 100 for key, value in grouped_mean(baselines[best].bits - trial.bits, trial.groups).items()}
    entropy = entropy_bits(trial.table.label[trial.parts[2]])
    return {"best_baseline": best, "gain_bits": gain, "gain_share": 100 * gain["value"] / entropy if entropy else 0.0}


def _check_names(dataset: Dataset, heads: Sequence[str], pooling: str, control: str, preset: str) -> None:
    choices = [("pooling", pooling, POOLINGS), ("control", control, CONTROLS), ("preset", preset, tuple(PRESETS))]
    for kind, name, known in choices + [("head", head, HEADS) for head in heads]:
        if name not in known:
            raise unknown_name(kind, name, known)
    if "bilinear" in heads and dataset.schema.kind != "edge":
        raise InputError("the bilinear head compares two spans, and this is a vertex task")


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def probe(
    dataset: str | Path | Dataset,
    encoders: str | Sequence[str] = DEFAULT_ENCODER,
    *,
    heads: str | Sequence[str] = ("linear", "mlp"),
    layers: str | Sequence[int] = "last",
    baselines: str | Sequence[str] = ("random", "spacy"),
    control: str = "type",
    mdl: bool = False,
    pooling: str = "attention",
    preset: str = "default",
    seed: int = 0,
    seeds: int = 3,
    max_records: int | None = None,
    twice: bool = False,
    device: str = "cpu",
    save: bool = True,
    progress: Progress = silent,
) -> Study:
    """Probe each encoder and baseline with each head. `save` keeps the result for `report`."""
    dataset, encoders, heads, baselines = open_dataset(dataset), _names(encoders), _names(heads), _names(baselines)
    _check_names(dataset, heads, pooling, control, preset)
    if seeds < 1 or seed < 0 or not encoders or not heads:
        raise InputError("probing needs an encoder, a head, a seed of 0 or more, and at least one run")
    baselines = [name for name in baselines if name not in encoders]
    models = {name: load_encoder(name, device=device, twice=twice) for name in (*baselines, *encoders)}
    asked = {name: resolve_layers(model, layers) for name, model in models.items()}
    table = load_table(dataset, max_records=max_records, seed=seed)
    parts, warnings, results = table.parts(seed), [], []
    trials: dict[str, dict[str, Trial]] = {head: {} for head in heads}
    for name in list(models):
        model = models.pop(name)  # One model in memory at a time.
        extraction = extract(model, table, asked[name], progress)
        warnings += [_decoder_warning(name, table)] * (not model.reads_ahead)
        if extraction.windowed_texts:
            warnings.append(
                f"{extraction.windowed_texts} text(s) too long for {name} were encoded in overlapping windows"
            )
            progress(warnings[-1], 1, 1)
        for done, head in enumerate(heads):
            progress(f"Probing {name}", done, len(heads))
            settings = replace(PRESETS[preset], head=head, pooling=pooling)
            trial = trials[head][name] = Trial(table, parts, extraction.by_layer, settings, range(seed, seed + seeds))
            row = {"encoder": name, "baseline": name in baselines, "head": head, **trial.scores()}
            row |= {"identity": model.identity, "encoded_texts": extraction.encoded_texts}
            if name in encoders:
                row |= trial.selectivity(control) if control != "none" else {}
                row |= _information_gain(trial, {b: trials[head][b] for b in baselines}) if baselines else {}
            results.append(row | (trial.code_length() if mdl else {}))
    train, _, test = parts
    if (test_groups := len(set(table.group[test]))) < MIN_GROUPS:
        warnings.append(f"the test part has {test_groups} independent group(s), too few for the intervals to hold")
    lookups = lookup_predictions(table, train, test)
    figures = {
        "task": dataset.schema.name,
        "settings": asdict(PRESETS[preset])
        | {"head": heads, "pooling": pooling, "control": control, "seed": seed, "seeds": seeds},
        "records": table.total_records,
        "records_used": len(table.texts),
        "targets": dict(zip(("train", "val", "test"), map(len, parts))),
        "test_groups": test_groups,
        "label_names": table.label_names,
        "label_entropy_bits": entropy_bits(table.label[test]),
        "lookups": {
            name: grouped_accuracy(guess == table.label[test], table.group[test]) for name, guess in lookups.items()
        },
        "results": results,
        "differences": [
            {
                "head": head,
                "first": a,
                "second": b,
                "second_minus_first": grouped_mean(own[b].hits - own[a].hits, own[a].groups),
            }
            for head, own in trials.items()
            for a, b in combinations(encoders, 2)
        ],
        "warnings": warnings,
    }
    if save:
        save_result(dataset, "probe", figures)
    return Study(figures)
