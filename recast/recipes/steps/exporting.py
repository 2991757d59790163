"""Exporting a recipe's datasets."""

from collections import ChainMap

from recast.core.identity import identity_of
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import CheckResult
from recast.dataset.saved_results import load_results
from recast.exchange.exporting import EXPORTING, export
from recast.formats import load_format
from recast.publishing.release import Release, load_release
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep
from recast.storage.hashes import folder_hash


def _release(run: Run, step: DatasetStep, dataset: Dataset) -> Release | None:
    """The recipe's details, and over them the dataset's. Without either, those of a file in the dataset's folder."""
    given = [release.model_dump(exclude_unset=True) for release in (run.recipe.release, step.release) if release]
    if not given:
        return load_release(None, dataset)
    return Release.model_validate(dict(ChainMap(*reversed(given), {"name": step.name})))


def export_as(run: Run, step: DatasetStep, dataset: Dataset, kind: str) -> None:
    """Write `exports/NAME/KIND`. It is also written again if its files have been changed.

    Args:
        run: the recipe's run, which knows what is up to date.
        step: the dataset's entry in the recipe.
        dataset: the built one.
        kind: the name of the format.
    """
    name = f"export {step.name} {kind}"
    folder = run.out / "exports" / step.name / kind
    checks = sorted(load_results(dataset, "check", CheckResult))  # A card states the verdict.
    release = _release(run, step, dataset)
    code = (EXPORTING, load_format(kind).identity())
    identity = identity_of(dataset.fingerprint(), dataset.manifest, checks, release and release.model_dump(), code)
    if folder.exists() and run.state.is_done(name, identity) and run.state.result(name) == folder_hash(folder):
        return
    with run.step(name):
        export(dataset, folder, to=kind, release=release, force=True)
        run.state.finish(name, identity, folder_hash(folder))
