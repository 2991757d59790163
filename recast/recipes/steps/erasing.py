"""Erasing a recipe's datasets from its models."""

from recast.behaviour.results import Erasure
from recast.behaviour.settings import EraseOptions
from recast.dataset.folder import Dataset
from recast.recipes.context import Run
from recast.recipes.recipe import EraseStep


def erase(run: Run, step: EraseStep, dataset: Dataset) -> Erasure:
    """Erase the dataset's labels from the step's model, unless that result is saved. Returns the finding."""
    from recast.behaviour.erasure import ErasurePlan

    plan = ErasurePlan(
        dataset, run.locate_items(step.on) or None, run.device | run.resolved(step.options, EraseOptions)
    )
    if saved := run.saved(dataset, "erase", Erasure, plan.identity):
        return saved
    with run.step(f"erase {step.dataset}") as tell:
        result = plan.run(save=True, progress=run.progress).result
        tell(f"{result.verdict}: {result.reason}")
    return result
