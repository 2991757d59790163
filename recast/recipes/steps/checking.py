"""Validating and checking a recipe's datasets."""

from recast.building import VALIDATING
from recast.building.validate import require_valid
from recast.core.identity import identity_of
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import CheckResult
from recast.probes.settings import CheckOptions
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep
from recast.tasks.registry import task_of


def validate(run: Run, step: DatasetStep, dataset: Dataset) -> None:
    """Stop the run if the dataset is not valid."""
    name = f"validate {step.name}"
    task = task_of(dataset)
    identity = identity_of(dataset.fingerprint(), VALIDATING, task.code_identity() if task else None)
    if not run.state.is_done(name, identity):
        with run.step(name):
            require_valid(dataset)
            run.state.finish(name, identity)


def check(run: Run, step: DatasetStep, dataset: Dataset) -> CheckResult:
    """Check the dataset, unless it already has a verdict with these options. Returns the verdict."""
    from recast.probes.verdict import CheckPlan

    options = {"encoder": run.recipe.check_encoder} | run.recipe.check | step.check
    plan = CheckPlan(dataset, run.device | run.resolved(options, CheckOptions))
    if saved := run.saved(dataset, "check", CheckResult, plan.identity(), plan.identity(encoded=False)):
        return saved
    with run.step(f"check {step.name}") as tell:
        result = plan.run(save=True, progress=run.progress).result
        tell(f"{result.verdict}: {result.reason}")
    return result
