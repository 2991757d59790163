"""Building, generating or importing a recipe's datasets."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from recast.building import BUILDING
from recast.building.build import Build
from recast.building.generate import generate, generator_identity, generator_of
from recast.building.options import BUILD_CONFIGS
from recast.building.schema_checks import find_schema
from recast.building.writer import BuildResult
from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.dataset.folder import Dataset
from recast.dataset.manifest import Manifest
from recast.decisions.log_file import CORRECTIONS_FILE
from recast.exchange.importing import IMPORTING, import_dataset
from recast.formats import added_readers
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep, ImportRequest
from recast.sources.reader import source_identities
from recast.storage.hashes import file_hash, folder_hash
from recast.tasks.registry import load_task

logger = logging.getLogger(__name__)

_TASK_FILES = (".py", ".toml", ".json", ".safetensors")


@dataclass(frozen=True)
class Maker:
    """How to make one dataset. Its identity needs a manifest, since one that parsed nothing depends on no parser."""

    identity: Callable[[Manifest], str]
    make: Callable[[], BuildResult]


def _importer(run: Run, step: DatasetStep, request: ImportRequest) -> Maker:
    source = Path(run.locate(step.sources)[0])
    options = request.model_dump(by_alias=True, exclude_none=True)
    schema = None
    if request.task_schema:
        options["schema"] = run.find(request.task_schema, {})
        schema = find_schema(options["schema"]).to_json()
    # A brat file's text lies beside it.
    files = [source, source.with_suffix(".txt"), source.with_suffix(".ann")]
    content = folder_hash(source) if source.is_dir() else list(map(file_hash, filter(Path.is_file, files)))
    identity = identity_of(content, request.model_dump(), schema, IMPORTING, *added_readers())
    return Maker(
        lambda _: identity, partial(import_dataset, source, run.dataset_paths[step.name], force=True, **options)
    )


def maker_of(run: Run, step: DatasetStep) -> Maker:
    """Check the step's task and options, and do nothing yet."""
    if step.imported:
        return _importer(run, step, step.imported)
    named = step.task
    if named.endswith(_TASK_FILES):
        named = str(run.annotator_paths.get(named, run.folder / named))
    task = load_task(named)
    path = run.dataset_paths[step.name]
    if step.generate:
        config = generator_of(task).options
        options = run.resolved(step.options, config)
        identity = identity_of(generator_identity(task), config.of(**options).recorded(), BUILDING)
        return Maker(lambda _: identity, partial(generate, named, path, force=True, progress=run.progress, **options))
    plan = Build(named, {"jobs": run.jobs} | run.device | run.resolved(step.options, *BUILD_CONFIGS, task.options))
    sources = run.locate(step.sources)
    return Maker(
        lambda about: identity_of(plan.identity(parsed=bool(about.parser)), source_identities(sources)),
        partial(plan.run, sources, path, force=True, progress=run.progress),
    )


def _earlier_dataset(path: Path) -> Dataset | None:
    try:
        return Dataset(path)
    except InputError:
        return None


def _identity(maker: Maker, dataset: Dataset) -> str:
    corrections = dataset.folder / CORRECTIONS_FILE
    return identity_of(maker.identity(dataset.about), file_hash(corrections) if corrections.exists() else None)


def _can_stay(run: Run, name: str, maker: Maker, earlier: Dataset) -> bool:
    """Whether the earlier dataset can be used again. One that was edited by hand is rebuilt only with `force`."""
    is_current = run.state.is_done(name, _identity(maker, earlier))
    as_built = run.state.result(name)
    if not as_built or earlier.fingerprint(corrections=False) == as_built:
        return is_current
    if run.force:
        return False
    if not is_current:
        raise InputError(
            f"{earlier.path}: was edited since the recipe built it, and is out of date; --force rebuilds it"
        )
    logger.warning("%s was edited since the recipe built it, and is used as it is; --force rebuilds it", earlier.path)
    return True


def build(run: Run, step: DatasetStep, maker: Maker) -> Dataset:
    """The step's dataset, made again if anything that it depends on has changed."""
    name = f"build {step.name}"
    earlier = _earlier_dataset(run.dataset_paths[step.name])
    if earlier and _can_stay(run, name, maker, earlier):
        return earlier
    with run.step(name) as tell:
        run.state.forget(name)  # An interruption must not make the new build look like an edit.
        dataset = Dataset(maker.make().path)
        run.state.finish(name, _identity(maker, dataset), dataset.fingerprint(corrections=False))
        tell(f"{dataset.about.counts.records:,} records, {dataset.about.counts.rejected:,} rows rejected")
    return dataset
