"""A recipe file. A step's further keys are the options of its call, and are checked against their declarations."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from recast.asking.options import RequestOptions
from recast.core.config import StrictModel
from recast.core.errors import InputError, describe, require_version, unknown_name
from recast.core.json_rows import Json
from recast.formats import load_format
from recast.formats.common.format import Use
from recast.migrations.recipes import upgrade_recipe
from recast.models.encoder import DEFAULT_ENCODER
from recast.publishing.release import Release
from recast.storage.reading import read_settings
from recast.tasks.abilities import Trainer
from recast.tasks.registry import builtin_tasks

RECIPE_VERSION = 2
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"


class _Step(StrictModel):
    """A table of the recipe. `get` says where to get its sources, in case they are missing."""

    get: str = ""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The sources that it reads."""
        raise NotImplementedError


class _StepWithOptions(_Step):
    model_config = ConfigDict(extra="allow")

    @property
    def options(self) -> Json:
        """Its further keys."""
        return dict(self.model_extra or {})


class _RecordsRequest(StrictModel):
    """Which records to take. Further keys say how a language model is asked."""

    model_config = ConfigDict(extra="allow")

    size: int | None = Field(default=None, ge=1)
    queue: str | None = None
    split: str | None = None
    encoder: str | None = None

    @model_validator(mode="after")
    def _has_known_options(self) -> Self:
        try:
            RequestOptions.of(**(self.model_extra or {}) | {"guidelines": None})  # That file is looked for later.
        except InputError as error:
            raise ValueError(str(error)) from error
        return self


class SampleRequest(_RecordsRequest):
    """The arguments of `recast.sample`."""

    to: str | None = None
    model: str | None = None
    blind: bool | None = None


class AskRequest(_RecordsRequest):
    """The arguments of `recast.ask`. Here `size` is how many records the model should have labelled in all."""

    model: str
    url: str | None = None
    concurrency: int | None = None
    budget: int | None = None


class MergeRequest(StrictModel):
    """A file to merge, and its author as `recast.merge_corrections` takes that."""

    file: str
    model: str | None = None
    reviewer: str | None = None


class ImportRequest(StrictModel):
    """The arguments of `recast.import_dataset`."""

    task_schema: str | None = Field(default=None, alias="schema")
    layer: str | None = None
    split: str | None = None
    seed: int | None = Field(default=None, ge=0)
    encoding: str | None = None
    format: str | None = None
    language: str | None = None


class LearnRequest(StrictModel):
    """The arguments of `recast.learn`."""

    encoder: str | None = None


class DatasetStep(_StepWithOptions):
    """A dataset, and what to do with it.

    Attributes:
        generate: the task's generator takes the place of sources.
        imported: under the key `import`. Its one source holds the labels, and it has no task.
        release: adds to the recipe's own.
        check, probe: arguments that add to the recipe's own.
        merge: files of decisions or labelled samples, to bring in after the build.
        ask: have a language model label its records.
        score: compare its labels with the reviewed ones.
        sample: write the next records to be labelled.
        learn: fit an annotator to its reviews. A later dataset's task may then be "NAME.safetensors".
    """

    name: str = Field(pattern=_NAME)
    task: str = ""
    sources: tuple[str, ...] = ()
    generate: bool = False
    imported: ImportRequest | None = Field(default=None, alias="import")
    release: Release | None = None
    check: Json = {}
    probe: Json = {}
    merge: tuple[MergeRequest, ...] = ()
    ask: AskRequest | None = None
    score: bool = False
    sample: SampleRequest | None = None
    learn: LearnRequest | None = None

    @field_validator("merge", mode="before")
    @classmethod
    def _as_tables(cls, given: Any) -> Any:
        """A file's name stands for a table, and one file for a list of one."""
        files = given if isinstance(given, list | tuple) else [given]
        return [{"file": file} if isinstance(file, str) else file for file in files]

    @model_validator(mode="after")
    def _has_material(self) -> Self:
        if bool(self.sources) == self.generate:
            raise ValueError("a dataset needs either sources or generate = true")
        if bool(self.task) == (self.imported is not None):
            raise ValueError("a dataset needs either a task or import = {}")
        if self.imported and (len(self.sources) != 1 or self.options):
            raise ValueError("an import has one source, a file or a folder, and its options under `import`")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        """Its sources."""
        return self.sources


class FinetuneStep(_StepWithOptions):
    """A model to fine-tune. Its name then stands for the trained model among the recipe's encoders."""

    name: str = Field(pattern=_NAME)
    encoder: str
    sources: tuple[str, ...] = Field(min_length=1)

    @property
    def inputs(self) -> tuple[str, ...]:
        """Its training pairs."""
        return self.sources


class BehaveStep(_StepWithOptions):
    """Models to score on test items. `predictions` is the kind of file to write them to."""

    name: str = Field(pattern=_NAME)
    sources: tuple[str, ...] = Field(min_length=1)
    predictions: Literal["parquet", "csv", "jsonl", True, False] = False

    @property
    def inputs(self) -> tuple[str, ...]:
        """Its test items."""
        return self.sources


class EraseStep(_StepWithOptions):
    """A dataset to erase from a model. Without `on`, a generated dataset's own items are scored."""

    dataset: str
    on: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        """Its test items."""
        return self.on


class TrainStep(_Step):
    """A model of `task`'s own, to train and to score. In the file it stands in the table that the task names."""

    name: str = Field(pattern=_NAME)
    task: str
    kind: str
    train: tuple[str, ...] = Field(min_length=1)
    test: tuple[str, ...] = Field(min_length=1)

    @property
    def inputs(self) -> tuple[str, ...]:
        """What it is trained and tested on."""
        return self.train + self.test


class Recipe(StrictModel):
    """A suite of steps. The manual's page on recipes explains each key."""

    format_version: int = RECIPE_VERSION
    title: str = "Probing report"
    note: str = ""
    data: str = "."
    check_encoder: str = DEFAULT_ENCODER
    exports: tuple[str, ...] = ()
    release: Release | None = None
    names: dict[str, str] = {}
    check: Json = {}
    probe: Json | None = None
    datasets: tuple[DatasetStep, ...] = ()
    finetune: tuple[FinetuneStep, ...] = ()
    behave: tuple[BehaveStep, ...] = ()
    erase: tuple[EraseStep, ...] = ()
    trained: tuple[TrainStep, ...] = ()

    @property
    def generated(self) -> set[str]:
        """The names of its datasets that have test items. Among a later step's sources, each stands for those."""
        return {step.name for step in self.datasets if step.generate or step.options.get("pairs")}

    def needs(self) -> list[tuple[str, str]]:
        """Each source that the recipe does not make itself, and where to get it."""
        read_plainly = [(source, step.get) for step in (*self.datasets, *self.trained) for source in step.inputs]
        of_items = [
            (source, step.get) for step in (*self.finetune, *self.behave, *self.erase) for source in step.inputs
        ]
        return read_plainly + [(source, get) for source, get in of_items if source not in self.generated]


def _trainers() -> dict[str, Trainer]:
    """The trainer of each built-in task that has models of its own."""
    trainers = {task.schema.name: task.ability(Trainer) for task in builtin_tasks()}
    return {name: trainer for name, trainer in trainers.items() if trainer}


def _with_train_steps(settings: Json, path: Path) -> Json:
    """The settings, with the tables of every task's own models gathered under `trained`."""
    settings = dict(settings)
    steps = []
    for task, trainer in _trainers().items():
        table = settings.pop(trainer.recipe_table, [])
        if not isinstance(table, list) or not all(isinstance(step, dict) for step in table):
            raise InputError(f"{path}: write each model as a table under [[{trainer.recipe_table}]]")
        for step in table:
            kind = step.get("kind", trainer.kinds[0])
            if kind not in trainer.kinds:
                raise InputError(f"{path}: {unknown_name('kind', str(kind), trainer.kinds)}")
            steps.append(step | {"task": task, "kind": kind})
    return settings | {"trained": steps}


def _check_names(recipe: Recipe, path: Path) -> None:
    datasets = [step.name for step in recipe.datasets]
    for step in recipe.erase:
        if step.dataset not in datasets:
            raise InputError(f"{path}: [[erase]]: {unknown_name('dataset', step.dataset, datasets)}")
    learned_later = {f"{step.name}.safetensors" for step in recipe.datasets if step.learn}
    for dataset in recipe.datasets:
        if dataset.task in learned_later:
            raise InputError(
                f"{path}: {dataset.name} needs {dataset.task}, so it must come after the dataset that learns it"
            )
        learned_later.discard(f"{dataset.name}.safetensors")
    for kind in recipe.exports:
        try:
            load_format(kind, Use.EXPORT)
        except InputError as error:
            raise InputError(f"{path}: exports: {error}") from error


def load_recipe(path: Path) -> Recipe:
    """Read and check a recipe file. Nothing is run."""
    settings = read_settings(path)
    require_version(settings.get("format_version", RECIPE_VERSION), (1, RECIPE_VERSION), path)
    try:
        recipe = Recipe.model_validate(_with_train_steps(upgrade_recipe(settings), path))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    _check_names(recipe, path)
    return recipe
