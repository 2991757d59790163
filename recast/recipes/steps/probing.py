"""Probing a recipe's datasets."""

from pathlib import Path

from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.measurements import probe_measurement
from recast.dataset.probe_results import StudyResult
from recast.probes.settings import ProbeOptions
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep
from recast.reports.summary import best_probe


def _take_outputs(run: Run, step: DatasetStep, options: Json) -> dict[str, Path]:
    """Take the keys that ask for files out of the options. Returns where those files go."""
    outputs = {}
    if kind := options.pop("predictions", None):
        ending = "parquet" if kind is True else str(kind).rpartition(".")[2]
        outputs["predictions"] = run.out / "predictions" / f"{step.name}.{ending}"
    if options.pop("save_probes", None):
        outputs["save_probes"] = run.out / "save_probes" / step.name
    return outputs


def probe(run: Run, step: DatasetStep, dataset: Dataset) -> StudyResult:
    """Probe the dataset, unless that result is saved and the files that it should have written are still there."""
    from recast.probes.study import StudyPlan

    name = f"probe {step.name}"
    options = run.resolved((run.recipe.probe or {}) | step.probe, ProbeOptions)
    outputs = _take_outputs(run, step, options)
    plan = StudyPlan(dataset, run.device | options)
    saved = run.saved(dataset, "probe", StudyResult, plan.identity)
    outputs_identity = identity_of(plan.identity, dataset.fingerprint(), outputs)
    has_outputs = run.state.is_done(name, outputs_identity) and all(file.exists() for file in outputs.values())
    if saved and (has_outputs or not outputs):
        return saved
    with run.step(name) as tell:
        result = plan.run(save=True, progress=run.progress, **outputs).result
        run.state.finish(name, outputs_identity)
        if best := best_probe(result.results):
            tell(probe_measurement(result, best, best.encoder).text())
    return result
