"""Importing a dataset of our own, as to split it anew. It keeps its annotation, its schema and its decisions."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recast.building.outcomes import Outcome
from recast.building.writer import BuildResult, Labelling, dataset_writer, layer_of
from recast.core.errors import InputError
from recast.core.languages import language_code
from recast.dataset.answering import ASKED_FOLDER
from recast.dataset.folder import Dataset
from recast.dataset.manifest import MANIFEST_FILE, read_manifest
from recast.dataset.splits import load_splitter
from recast.schemas.task_schema import TaskSchema
from recast.tasks.registry import task_of

logger = logging.getLogger(__name__)


def is_dataset(path: Path) -> bool:
    """Whether this is a dataset's folder, or the file of one of its splits."""
    folder = path if path.is_dir() else path.parent
    manifest = folder / MANIFEST_FILE
    if not manifest.is_file() or b'"recast_version"' not in manifest.read_bytes():
        return False
    return path.is_dir() or (path.suffix == ".jsonl" and path.stem in read_manifest(folder)[1].counts.splits)


def _outcomes(dataset: Dataset, *, keeps_splits: bool) -> Iterator[Outcome]:
    for stored in dataset.stored():
        outcome = Outcome.kept(stored.automatic, stored.split if keeps_splits else None)
        yield replace(outcome, left_out=stored.left_out)


def copy_dataset(
    path: Path,
    out: Path,
    *,
    schema: str | Path | TaskSchema | None,
    split: str | None,
    seed: int,
    language: str | None,
    force: bool,
) -> BuildResult:
    """Write a dataset again.

    Args:
        path: its folder, or the file of one split.
        out, schema, split, seed, language, force: as for `import_dataset`.
    """
    dataset = Dataset(path)
    about = dataset.about
    its_schema = Dataset(path, schema=schema).schema
    if dataset.corrections.keys and its_schema.name != dataset.schema.name:
        raise InputError(f"{path}: its decisions are about {dataset.schema.name}, so a new schema must keep that name")
    if about.items:
        logger.warning("the test items of %s are tied to its splits, and are not copied", path)
    labelling = Labelling(its_schema, task_of(dataset), layer_of(dataset), about.origins, about.background)
    with dataset_writer(out, labelling, force=force, inputs=dataset.files.values()) as writer:
        writer.inherit(dataset)
        splitter = load_splitter(split or "none", seed=seed)
        writer.write(_outcomes(dataset, keeps_splits=not split), splitter, filters=about.filters)
        kept = ("sources", "parser", "annotator", "imported", "generated", "agreement", "sentences_once")
        result = writer.finish(
            **{name: getattr(about, name) for name in kept},
            own_splits=bool(about.given_splits),
            languages=[language_code(language)] if language else about.languages,
            held_out=None if split else about.held_out,
            copied=True,
            seed=seed if split else about.seed,
            options=about.options | ({"split": split} if split else {}),
        )
    copy = Dataset(out)
    if dataset.corrections.decisions:
        copy.corrections.append(one.in_layer(labelling.layer) for one in dataset.corrections.decisions.values())
    if handed_out := dataset.ledger.read():
        copy.ledger.add(handed_out)
    if (dataset.folder / ASKED_FOLDER).is_dir() and not (out / ASKED_FOLDER).exists():
        shutil.copytree(dataset.folder / ASKED_FOLDER, out / ASKED_FOLDER)
    return result
