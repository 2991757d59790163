"""`run`: build, validate, check, probe, export and report a suite, skipping what is up to date."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from recast.exports import export
from recast.gaps.evaluation import evaluate_gap_model
from recast.gaps.models import train_gap_model
from recast.parsing.models import DEFAULT_MODEL
from recast.pipeline.build import build
from recast.pipeline.validate import require_valid
from recast.probes.settings import DEFAULT_ENCODER
from recast.reports.html import report
from recast.schemas.dataset import MANIFEST_FILE, Dataset, file_hash
from recast.schemas.errors import InputError, describe, require_version
from recast.schemas.findings import Finding
from recast.schemas.groups import digest
from recast.schemas.records import Json
from recast.schemas.task_schema import StrictModel, read_settings
from recast.sources.reader import expand
from recast.storage.files import write_json
from recast.storage.progress import Progress, silent
from recast.storage.results import load_result

RECIPE_VERSION = 1
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"


class _Corpus(StrictModel):
    name: str = Field(pattern=_NAME)
    get: str = ""  # where to get the files


class DatasetStep(_Corpus):
    task: str
    sources: tuple[str, ...] = Field(min_length=1)
    split: str = "80/10/10"
    seed: int = 0
    limit: int | None = None
    parser: str = DEFAULT_MODEL
    pretokenized: bool = False
    wordnet: bool = False
    operators: str | None = None
    encoding: str = "utf-8-sig"
    columns: dict[str, str] = Field(default_factory=dict)
    label_names: tuple[str, ...] = ()
    label: str | None = None


class GapStep(_Corpus):
    kind: Literal["ranker", "higgins"] = "ranker"
    train: tuple[str, ...] = Field(min_length=1)
    test: tuple[str, ...] = Field(min_length=1)


class ProbeStep(StrictModel):
    encoders: tuple[str, ...] = (DEFAULT_ENCODER,)
    heads: tuple[str, ...] = ("linear", "mlp")
    layers: str | tuple[int, ...] = "last"
    baselines: tuple[str, ...] = ("random", "spacy")
    control: str = "type"
    mdl: bool = False
    pooling: str = "attention"
    preset: str = "default"
    seed: int = 0
    seeds: int = 3
    max_records: int | None = None
    twice: bool = False


class Recipe(StrictModel):
    format_version: int = RECIPE_VERSION
    title: str = "Probing report"
    data: str = "."
    check_encoder: str = DEFAULT_ENCODER
    exports: tuple[Literal["hf", "jiant", "jiant-v1", "csv"], ...] = ()
    probe: ProbeStep | None = None
    datasets: tuple[DatasetStep, ...] = ()
    gap_models: tuple[GapStep, ...] = ()


@dataclass(frozen=True)
class RunResult:
    checks: dict[str, Json]
    gap_scores: dict[str, Json]
    report: Path
    ran: list[str]
    findings: list[Finding]


def load_recipe(path: Path) -> Recipe:
    settings = read_settings(path)
    require_version(settings.get("format_version", RECIPE_VERSION), RECIPE_VERSION, path)
    try:
        recipe = Recipe.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    names = [step.name for step in (*recipe.datasets, *recipe.gap_models)]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{path}: a recipe needs [[datasets]] or [[gap_models]], each with a name of its own")
    return recipe


@cache
def _code_hash() -> str:
    package = Path(__file__).parent
    return digest(*(file_hash(f) for f in sorted(package.rglob("*")) if f.suffix in (".py", ".toml", ".txt"))).hex()


class _Run:
    """`state.json` holds, for each finished step, a hash of all that went into it."""

    def __init__(self, folder: Path, data: Path, out: Path, progress: Progress) -> None:
        self.folder, self.data, self.out, self.progress = folder, data, out, progress
        self._file = out / "state.json"
        self.state: Json = read_settings(self._file) if self._file.exists() else {"format_version": RECIPE_VERSION}
        require_version(self.state.get("format_version"), RECIPE_VERSION, self._file)
        self.ran: list[str] = []

    def locate(self, sources: tuple[str, ...]) -> list[str]:
        return [source if source.startswith(("hf:", "nltk:")) else str(self.data / source) for source in sources]

    def hashes(self, sources: list[str]) -> list[str]:
        return [file_hash(source) if isinstance(source, Path) else source for source in expand(sources)]

    def step(self, name: str, inputs: object, exists: bool, work: Callable[[], Any]) -> Any:
        """The work's result, which must be JSON; from the last run, if the inputs are the same."""
        key = digest(_code_hash(), json.dumps(inputs, sort_keys=True)).hex()
        if not exists or self.state.get(name, {}).get("key") != key:
            self.progress(name, 0, None)
            self.state[name] = {"result": work(), "key": key}
            write_json(self._file, self.state)
            self.ran.append(name)
        return self.state[name]["result"]

    def build(self, step: DatasetStep, jobs: int, force: bool) -> Dataset:
        name, path, sources = f"build {step.name}", self.out / "datasets" / step.name, self.locate(step.sources)
        options = step.model_dump(exclude={"name", "get", "task", "sources"})
        task = str(self.folder / step.task) if step.task.endswith(".py") else step.task
        options["operators"] = step.operators and str(self.folder / step.operators)
        own_files = [Path(task).with_suffix(s) for s in (".py", ".toml", ".json") if task != step.task]
        extras = [
            file_hash(f)
            for f in map(Path, filter(None, [*own_files, options["operators"], path / "corrections.jsonl"]))
            if f.exists()
        ]
        exists = (path / MANIFEST_FILE).exists()

        def work() -> str:
            if (
                exists
                and name in self.state
                and not force
                and Dataset(path).fingerprint(corrections=False) != self.state[name]["result"]
            ):
                raise InputError(
                    f"{path}: was edited since the recipe built it, and is out of date; --force rebuilds it"
                )
            self.state.pop(name, None)
            write_json(self._file, self.state)  # An interruption must not make the new build look like an edit.
            build(task, sources, path, jobs=jobs, force=True, progress=self.progress, **options)
            return Dataset(path).fingerprint(corrections=False)

        self.step(name, [step.model_dump(exclude={"get"}), self.hashes(sources), extras], exists, work)
        return Dataset(path)

    def study(self, name: str, dataset: Dataset, recipe: Recipe, device: str) -> Json:
        from recast.probes.study import probe
        from recast.probes.verdict import check

        records = dataset.fingerprint()
        shared: Json = {"device": device, "progress": self.progress}
        self.step(f"validate {name}", records, True, lambda: require_valid(dataset))
        checked = load_result(dataset, "check") or {}
        figures = self.step(
            f"check {name}",
            records,
            checked.get("encoder") == recipe.check_encoder,
            lambda: check(dataset, encoder=recipe.check_encoder, **shared).figures,
        )
        if recipe.probe and figures["groups"] >= 3:  # Fewer cannot fill three parts, and the verdict says so.
            options = recipe.probe.model_dump() | shared
            probed = load_result(dataset, "probe") is not None
            self.step(
                f"probe {name}",
                [records, recipe.probe.model_dump()],
                probed,
                lambda: probe(dataset, **options).figures["task"],
            )
        for to in recipe.exports:
            target = self.out / "exports" / name / to
            self.step(f"export {name} {to}", [records, figures], target.exists(), partial(_export, dataset, target, to))
        return figures

    def gap_model(self, step: GapStep) -> Json:
        train, test, model = self.locate(step.train), self.locate(step.test), self.out / "models" / f"{step.name}.json"
        return self.step(
            f"gaps {step.name}",
            [step.kind, self.hashes(train), self.hashes(test)],
            model.exists(),
            lambda: evaluate_gap_model(train_gap_model(train, model, kind=step.kind, force=True), test),
        )


def _export(dataset: Dataset, target: Path, to: str) -> None:
    export(dataset, target, to=to, force=True)


def run(
    recipe: str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    jobs: int = 1,
    device: str = "cpu",
    force: bool = False,
    progress: Progress = silent,
) -> RunResult:
    """Sources are found under `data`, or where the recipe says. `force` allows rebuilding over edits made by hand."""
    plan, folder = load_recipe(Path(recipe)), Path(recipe).parent
    work = _Run(folder, Path(data) if data else folder / plan.data, Path(out), progress)
    needs = [
        *((step, step.sources) for step in plan.datasets),
        *((step, step.train + step.test) for step in plan.gap_models),
    ]
    missing = {
        f"{source}{f' (get it from {step.get})' if step.get else ''}": None
        for step, sources in needs
        for source in work.locate(sources)
        if not source.startswith(("hf:", "nltk:")) and not Path(source).exists()
    }
    if missing:
        raise InputError(f"missing: {'; '.join(missing)}; name the folder of corpora with --data")
    datasets = {step.name: work.build(step, jobs, force) for step in plan.datasets}
    checks = {name: work.study(name, dataset, plan, device) for name, dataset in datasets.items()}
    gap_scores = {step.name: work.gap_model(step) for step in plan.gap_models}
    page = report(datasets.values(), work.out / "report.html", title=plan.title, gap_scores=gap_scores)
    return RunResult(
        checks, gap_scores, page, work.ran, [f for dataset in datasets.values() for f in dataset.corrections.findings()]
    )
