"""`probe`: the method of Chen & Gao 2022 on any dataset."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from recast.core.config import refuse_unknown, takes
from recast.core.display import Drawn
from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.split_names import SPLITS
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.manifest import MANIFEST_FILE
from recast.dataset.probe_results import Part, ProbeResult, StudyResult
from recast.dataset.saved_results import save_result
from recast.dataset.selection import Selection
from recast.evaluation.intervals import BIT
from recast.models.encoder import DeviceOptions, Encoder, EncoderOptions
from recast.models.loaded import LoadedModel, encoder_named, named_models
from recast.probes import PROBING
from recast.probes.answers import Answers
from recast.probes.breakdown import Systems, differences, slice_parts, split_parts
from recast.probes.cautions import encoder_cautions, label_set_cautions, split_cautions
from recast.probes.defaults import refuse_english_vectors, with_language_defaults
from recast.probes.features import extract, resolve_layers
from recast.probes.kept import keep_answers
from recast.probes.lookups import Cues, LookupTables
from recast.probes.people import AutomaticLabels, PeopleEstimates
from recast.probes.predictions import check_prediction_file, prediction_frame, write_predictions
from recast.probes.saved import Probe, ProbeDescription
from recast.probes.settings import PRESETS, ProbeOptions
from recast.probes.table import Parts, Table, load_table
from recast.probes.trial import Trial


@dataclass(frozen=True)
class Study(Drawn):
    """The result of `probe`: every probe's scores beside the baselines, and the trained probes.

    Attributes:
        figures: all that `probe --json` prints.
        probes: each trained probe, under its encoder and head.
    """

    figures: Json
    probes: dict[tuple[str, str], Probe] = field(default_factory=dict, repr=False, compare=False)
    _predictions: Callable[[], Any] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def result(self) -> StudyResult:
        """The same as `figures`, as typed objects."""
        return StudyResult.model_validate(self.figures)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each encoder and head."""
        nested = ("labels", "confusion", "confident_errors", "layer_curve", "layer_intervals", "identity")
        rows = [{key: value for key, value in row.items() if key not in nested} for row in self.figures["results"]]
        return _flat(rows)

    def splits(self) -> Any:
        """A pandas frame with a row for each tested split and each probe or lookup."""
        return _part_frame(self.result.splits)

    def slices(self) -> Any:
        """A pandas frame like `splits`, with rows for each value of each key of `by`."""
        return _part_frame(self.result.slices)

    def predictions(self) -> Any:
        """A pandas frame with a row for each tested target and probe."""
        if not self._predictions:
            raise InputError("only a study that `probe` returned has predictions")
        return self._predictions()


def _flat(rows: list[Json]) -> Any:
    """A pandas frame in which an interval becomes the columns NAME, NAME_low and NAME_high."""
    import pandas

    return pandas.json_normalize(rows, sep="_").rename(columns=lambda name: name.removesuffix("_value"))


def _part_frame(parts: Sequence[Part]) -> Any:
    rows = []
    for part in parts:
        about = part.model_dump(exclude={"systems"}, exclude_none=True)
        rows += [about | scores.to_json() for scores in part.systems]
    return _flat(rows)


def _information_gain(trial: Trial, baselines: Mapping[str, Trial]) -> Json:
    """The bits a target that a probe saves over the best baseline, which is chosen on the validation part.

    The prior is among them, since a baseline that does worse than knowing nothing would inflate the gain.
    """
    table, parts = trial.table, trial.parts
    lookups = LookupTables(Cues(table), parts.train)
    on_val, on_test = (Answers.of_lookup(table, targets, lookups.prior(targets)) for targets in (parts.val, parts.test))
    val_bits = {name: fmean(probe.val_bits for probe in baseline.probes) for name, baseline in baselines.items()}
    val_bits["prior"] = on_val.scores.cross_entropy_bits.value
    best = min(val_bits, key=val_bits.__getitem__)
    baseline_bits = (on_test if best == "prior" else baselines[best].answers["test"]).measures["cross_entropy_bits"]
    probe_bits = trial.answers["test"].measures["cross_entropy_bits"]
    gain = (baseline_bits - probe_bits).estimate(BIT).interval()
    entropy = trial.answers["test"].entropy_bits
    return {"best_baseline": best, "gain_bits": gain, "gain_share": 100 * gain.value / entropy if entropy else 0.0}


@dataclass
class _Trials:
    """What a study has trained and measured, under each encoder and head."""

    trials: dict[tuple[str, str], Trial] = field(default_factory=dict)
    probes: dict[tuple[str, str], Probe] = field(default_factory=dict)
    results: list[ProbeResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _lookup_systems(table: Table, lookups: LookupTables, tested: Mapping[str, np.ndarray]) -> Systems:
    systems: Systems = defaultdict(dict)
    for split, targets in tested.items():
        for name, probabilities in lookups.probabilities(targets).items():
            systems[name, "lookup"][split] = Answers.of_lookup(table, targets, probabilities)
    return systems


class StudyPlan:
    """A study before it is run: a dataset, encoders and options, whose identity is known before any training."""

    def __init__(self, dataset: str | Path | Dataset, options: Mapping[str, Any]) -> None:
        names, self._in_memory = named_models(options.get("encoders"))
        options = {**options, "encoders": names} if self._in_memory else options
        selection = Selection.pick(options)
        self.dataset = open_dataset(dataset).selected(selection)
        self.options = ProbeOptions.pick(with_language_defaults(options, self.dataset))
        self._given = options
        refuse_english_vectors(self.options.baselines, self.dataset)
        self._tests = [open_test(path, self.dataset).selected(selection) for path in self.options.test]
        if "bilinear" in self.options.heads and self.dataset.schema.kind != "edge":
            raise InputError("the bilinear head compares two spans, and this is a vertex task")
        self._baselines = [name for name in self.options.baselines if name not in (*self.options.encoders, "none")]
        names = [*self._baselines, *self.options.encoders]
        self._models = {name: encoder_named(name, self._in_memory, **options) for name in names}
        refuse_unknown(options, ProbeOptions, *(model.Options for model in self._models.values()))
        self._layers = {name: resolve_layers(model, self.options.layers) for name, model in self._models.items()}

    @cached_property
    def identity(self) -> str:
        """A hash of all that can change the result, apart from the probed dataset's records."""
        encoders = [model.identity() for model in self._models.values()]
        tests = [other.fingerprint() for other in self._tests]
        return identity_of(self.options.recorded(), encoders, tests, PROBING, version("torch"))

    def _measure(self, name: str, trial: Trial, trials: Mapping[tuple[str, str], Trial], **naming: Any) -> ProbeResult:
        """A trial's scores, with the control, the gain over the baselines and the code length where they apply."""
        options = self.options
        more: Json = {}
        if name in options.encoders and options.control != "none":
            more["control_accuracy"], more["selectivity"] = trial.selectivity(options.control)
        if name in options.encoders and self._baselines:
            baselines = {baseline: trials[baseline, trial.settings.head] for baseline in self._baselines}
            more |= _information_gain(trial, baselines)
        if options.mdl:
            more["mdl_kilobits"], more["mdl_compression"], more["mdl_block_count"] = trial.code_length(
                options.mdl_blocks
            )
        return trial.result(encoder=name, baseline=name in self._baselines, **naming, **more)

    def _probe(self, model: Encoder, trial: Trial) -> Probe:
        about = ProbeDescription(
            task=self.dataset.schema.name,
            encoder=model.name,
            encoder_description=model.describe(),
            twice=model.options.twice,
            layer=trial.layer,
            labels=trial.table.output_names[: trial.table.outputs],
            pair=self.dataset.schema.constraints.pair,
        )
        device_options = {name: value for name, value in self._given.items() if name in DeviceOptions.model_fields}
        if model.name in self._in_memory:
            device_options["encoder"] = self._in_memory[model.name].loaded
        return Probe(about, trial.probes[0], device_options)

    def run(
        self, *, save: bool, progress: Progress, predictions: Path | None = None, save_probes: Path | None = None
    ) -> Study:
        """Train and test the probes, and write the files that were asked for. A plan can be run only once.

        Args:
            save: keep the result in the dataset's folder, for reports.
            progress: is told how far the work is.
            predictions: a file for every answer.
            save_probes: a folder for the trained probes.
        """
        if predictions:
            check_prediction_file(predictions)
        if save_probes and save_probes.is_file():
            raise InputError(f"{save_probes}: is a file; name a folder for the probes")
        study = self._study(save, progress)
        if predictions:
            write_predictions(study.predictions(), predictions)
        if save_probes:
            for key, trained in study.probes.items():
                trained.save(save_probes / _file_name(*key))
        return study

    def _table(self) -> tuple[Table, Parts, PeopleEstimates | None]:
        """The table and its parts, and the estimator of accuracy on people's labels if a sample was reviewed."""
        options = self.options
        labels = AutomaticLabels(self.dataset)
        tests = [*self._tests, labels] if labels.sampled else self._tests
        table = load_table(self.dataset, tests=tests, by=options.by, max_records=options.max_records, seed=options.seed)
        parts = table.parts(options.seed)
        if not labels.sampled:
            return table, parts, None
        whole = not options.max_records or options.max_records >= table.total_records
        return table, parts, PeopleEstimates(table, parts.test, labels, whole=whole)

    def _run_trials(self, table: Table, parts: Parts, progress: Progress) -> _Trials:
        options = self.options
        done = _Trials()
        seeds = range(options.seed, options.seed + options.seeds)
        for name in list(self._models):
            model = self._models.pop(name)  # One model in memory at a time.
            extraction = extract(model, table, self._layers[name], progress)
            done.warnings += encoder_cautions(model, self.dataset, table, extraction)
            naming = {"identity": model.describe(), "encoded_texts": extraction.encoded_texts}
            for number, head in enumerate(options.heads):
                progress(f"Probing {name}", number, len(options.heads))
                settings = replace(PRESETS[options.preset], head=head, pooling=options.pooling)
                trial = Trial(table, parts, extraction.by_layer, settings, seeds)
                done.trials[name, head] = trial
                done.results.append(self._measure(name, trial, done.trials, **naming))
                done.probes[name, head] = self._probe(model, trial)
        return done

    def _compared(self) -> list[tuple[str, str]]:
        """The pairs that get a paired test: each two encoders, and each encoder with its untrained twin."""
        encoders = self.options.encoders
        twins = [(f"untrained:{name}", name) for name in encoders if f"untrained:{name}" in self._baselines]
        return [*combinations(encoders, 2), *twins]

    def _study(self, save: bool, progress: Progress) -> Study:
        options = self.options
        dataset = self.dataset
        # Taken first, since the work uses up the encoders, and a reviewer may go on meanwhile.
        identity = self.identity
        fingerprint = dataset.fingerprint()
        table, parts, people = self._table()
        done = self._run_trials(table, parts, progress)
        tested = table.tested(parts.test)
        lookup_tables = LookupTables(Cues(table), parts.train)
        systems = _lookup_systems(table, lookup_tables, tested)
        lookups = {name: answers["test"].scores.accuracy for (name, _), answers in systems.items()}
        systems |= {key: trial.answers for key, trial in done.trials.items()}
        if people:  # The automatic labels serve only its estimates, and are no split to report on.
            tested.pop(people.split, None)
        result = StudyResult(
            task=dataset.schema.name,
            settings=asdict(PRESETS[options.preset]) | options.recorded() | {"head": list(options.heads)},
            records=table.total_records,
            records_used=len(np.unique(table.record[table.split < table.own_splits])),
            targets=dict(zip(SPLITS, map(len, parts))),
            test_groups=len(np.unique(table.group[parts.test])),
            label_names=table.output_names,
            label_entropy_bits=systems["prior", "lookup"]["test"].entropy_bits,
            lookups=lookups,
            lookup_tables=lookup_tables.described(),
            results=done.results,
            differences=differences(systems, tested, self._compared(), options.heads),
            splits=split_parts(table, tested, systems),
            slices=slice_parts(table, tested, systems),
            left_out=dataset.left_out(),
            warnings=[*split_cautions(table, tested), *label_set_cautions(table, done.results), *done.warnings],
        )
        if people:
            result = people.added_to(result, systems)
            for trial in done.trials.values():
                trial.answers.pop(people.split, None)
        if save:
            save_result(dataset, "probe", identity, result, fingerprint=fingerprint)
            keep_answers(dataset, identity, table, tested, systems)
        return Study(result.to_json(), done.probes, partial(prediction_frame, table, tested, done.trials))


def open_test(path: str, probed: Dataset) -> Dataset:
    """Open a further dataset to test on. A bare file of records is read by the probed dataset's schema."""
    folder = Path(path) if Path(path).is_dir() else Path(path).parent
    has_manifest = (folder / MANIFEST_FILE).exists()
    return Dataset(path, schema=None if has_manifest else probed.schema)


def _file_name(encoder: str, head: str) -> str:
    return re.sub(r"[^\w.-]+", "-", f"{encoder}-{head}").strip("-.") + ".safetensors"


@takes(ProbeOptions, EncoderOptions)
def probe(
    dataset: str | Path | Dataset,
    encoders: str | Path | LoadedModel | Sequence[str | Path | LoadedModel] | None = None,
    *,
    predictions: str | Path | None = None,
    save_probes: str | Path | None = None,
    save: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Study:
    """Train small classifiers on frozen encoders' vectors, to measure how much of the dataset's labels they hold.

    Each encoder and each baseline is probed with each head, and tested beside the lookups and a control task.

    Args:
        dataset: a dataset folder, or a file of records.
        encoders: Hugging Face models, each as NAME[@REVISION], a folder or a LoadedModel. By default a small one for
            the dataset's language.
        predictions: a .parquet, .csv or .jsonl file to write, with a row for each probe and tested target.
        save_probes: a folder to write the trained probes to, for `load_probe`.
        save: keep the result with the dataset, for `report`.
        progress: is told how far encoding and training have come.

    Returns:
        Each probe's scores with their intervals, the paired differences between encoders, and the trained probes.

    Example:
        >>> built = recast.build("sa-ap", "fixtures/pronouns.csv", "pronouns")
        >>> study = recast.probe(built.path, heads="linear", baselines="random", seeds=1)
        >>> list(study.to_frame()["encoder"])
        ['random', 'sentence-transformers/all-MiniLM-L6-v2']
    """
    plan = StudyPlan(dataset, {**options, "encoders": encoders})
    return plan.run(
        save=save,
        progress=progress,
        predictions=Path(predictions) if predictions else None,
        save_probes=Path(save_probes) if save_probes else None,
    )
