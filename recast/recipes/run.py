"""`run`: do each step of a recipe in its turn, skipping what is up to date, and write the report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recast.behaviour.results import BehaviourResult, Erasure
from recast.building.options import Work
from recast.core.config import refuse_unknown, takes
from recast.core.errors import InputError
from recast.core.findings import Finding
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import StudyResult
from recast.models.encoder import DeviceOptions
from recast.recipes.context import NOT_FILES, OnStep, Run
from recast.recipes.recipe import load_recipe
from recast.recipes.state import State
from recast.recipes.steps import (
    behaving,
    building,
    checking,
    erasing,
    exporting,
    finetuning,
    learning,
    probing,
    reviewing,
    training,
)
from recast.reports.gathering import gather
from recast.reports.html import write_report
from recast.scoring.score import Score

MIN_PROBED_GROUPS = 3  # Fewer cannot fill three parts, and the verdict says so.


@dataclass(frozen=True)
class RunResult:
    """The result of `run`: what each step found, whether it ran now or earlier. The dicts are by the step's name.

    Attributes:
        checks: what `check --json` prints for each dataset.
        gap_scores: the scores of each model that a task trained for itself.
        report: the page's path.
        ran: the steps that had work to do.
        findings: corrections that no longer fit, and those on which reviewers disagree.
        studies: each dataset's probing results.
        erasures: the finding of each erasure, in the recipe's order.
        behaviours: what the models of each `behave` step did.
        scores: how each scored dataset's labels compare with the reviewed ones.
    """

    checks: dict[str, Json]
    gap_scores: dict[str, Json]
    report: Path
    ran: list[str]
    findings: list[Finding]
    studies: dict[str, StudyResult] = field(default_factory=dict)
    erasures: list[Erasure] = field(default_factory=list)
    behaviours: dict[str, BehaviourResult] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)


def _require_sources(work: Run) -> None:
    missing = []
    for source, get in work.recipe.needs():
        (place,) = work.locate([source])
        if not place.startswith(NOT_FILES) and not Path(place).exists():
            missing.append(f"{place} (get it from {get})" if get else place)
    if missing:
        raise InputError(f"missing: {'; '.join(dict.fromkeys(missing))}; name the folder of corpora with --data")


def _make_datasets(work: Run) -> dict[str, Dataset]:
    # Every step whose task exists is planned first, so that a bad option stops nothing midway.
    plannable = [step for step in work.recipe.datasets if step.task not in work.annotator_paths]
    makers = {step.name: building.maker_of(work, step) for step in plannable}
    datasets = {}
    for step in work.recipe.datasets:
        maker = makers.get(step.name) or building.maker_of(work, step)
        dataset = building.build(work, step, maker)
        # People's decisions come first, since they may be the model's examples.
        if reviewing.merge(work, step, dataset) + reviewing.ask_model(work, step, dataset):
            dataset = building.build(work, step, maker)
        learning.learn_annotator(work, step, dataset)
        reviewing.draw_sample(work, step, dataset)
        datasets[step.name] = dataset
    return datasets


def _run_steps(work: Run) -> RunResult:
    recipe = work.recipe
    datasets = _make_datasets(work)
    scores = {
        step.name: reviewing.score_labels(work, step, datasets[step.name]) for step in recipe.datasets if step.score
    }
    for tuning in recipe.finetune:
        finetuning.finetune(work, tuning)
    checks = {}
    studies = {}
    # One that has a sample and no labels still waits for its first reviewer, so there is nothing to check or report.
    labelled = [step for step in recipe.datasets if datasets[step.name].about.counts.labels or not step.sample]
    for step in labelled:
        dataset = datasets[step.name]
        checking.validate(work, step, dataset)
        checks[step.name] = checking.check(work, step, dataset)
        is_probed = recipe.probe is not None or step.probe
        if is_probed and checks[step.name].groups >= MIN_PROBED_GROUPS:
            studies[step.name] = probing.probe(work, step, dataset)
        for kind in recipe.exports:
            exporting.export_as(work, step, dataset, kind)
    behaviours = {step.name: behaving.behave(work, step) for step in recipe.behave}
    erasures = [erasing.erase(work, step, datasets[step.dataset]) for step in recipe.erase]
    gap_scores = {step.name: training.train(work, step) for step in recipe.trained}

    work.progress("Writing the report", 0, None)
    page = write_report(
        gather([datasets[step.name] for step in labelled], only=work.identities),
        work.out / "report.html",
        title=recipe.title,
        note=recipe.note,
        names=recipe.names,
        gap_scores=gap_scores,
        behaviours=list(behaviours.values()),
    )
    return RunResult(
        checks={name: check.to_json() for name, check in checks.items()},
        gap_scores=gap_scores,
        report=page,
        ran=work.ran,
        findings=[finding for dataset in datasets.values() for finding in dataset.corrections.findings()],
        studies=studies,
        erasures=erasures,
        behaviours=behaviours,
        scores=scores,
    )


@takes(Work, DeviceOptions)
def run(
    recipe: str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    force: bool = False,
    progress: Progress = silent,
    on_step: OnStep | None = None,
    **options: Any,
) -> RunResult:
    """Do every step of a recipe that is not up to date, and write its report.

    Args:
        recipe: a TOML file of datasets, models and what to do with them.
        out: the folder for all that is made. Run into it again to resume.
        data: the folder that holds the sources. By default, where the recipe says.
        force: rebuild a dataset even if its files were edited by hand.
        progress: is told of each step and its stages.
        on_step: gets the name and a summary of each step that has a result to tell.

    Returns:
        What each step found, and the report's path.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("suite.toml").write_text('''
        ... [[datasets]]
        ... name = "pronouns"
        ... task = "sa-ap"
        ... sources = ["pronouns.csv"]
        ... ''')
        >>> recast.run("suite.toml", "suite", data="fixtures").ran
        ['build pronouns', 'validate pronouns', 'check pronouns']
        >>> recast.run("suite.toml", "suite", data="fixtures").ran
        []
    """
    device: Json = dict(options)
    refuse_unknown(device, Work, DeviceOptions)
    jobs = device.pop("jobs", None)
    loaded = load_recipe(Path(recipe))
    folder = Path(recipe).parent
    work = Run(
        recipe=loaded,
        folder=folder,
        data=Path(data) if data else folder / loaded.data,
        out=Path(out),
        state=State(Path(out), force=force),
        jobs=jobs,
        device=device,
        force=force,
        progress=progress,
        on_step=on_step,
    )
    _require_sources(work)
    return _run_steps(work)
