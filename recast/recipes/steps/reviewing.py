"""A dataset's reviews: merging them, scoring its labels against them, and drawing the next sample."""

from recast.core.identity import identity_of
from recast.dataset.folder import Dataset
from recast.formats import load_format
from recast.formats.common.format import Use
from recast.recipes.context import Run
from recast.recipes.recipe import DatasetStep
from recast.reviewing.merge import merge_corrections
from recast.reviewing.samples import RECORDS, sample
from recast.scoring.score import Score, score
from recast.storage.files import write_json


def merge(run: Run, step: DatasetStep, dataset: Dataset) -> bool:
    """Bring in the step's files of decisions. Returns whether any decision was new."""
    added = merge_corrections(dataset.path, run.find(list(step.merge), {}))["added"]
    if added:
        with run.step(f"merge {step.name}") as tell:
            tell(f"{added:,} decision(s) added")
    return bool(added)


def score_labels(run: Run, step: DatasetStep, dataset: Dataset) -> Score:
    """Write `scores/NAME.json`. Scoring is quick, so it is always done, but it counts as a step only if it has news."""
    name = f"score {step.name}"
    file = run.out / "scores" / f"{step.name}.json"
    result = score(dataset)
    identity = identity_of(result.to_json())
    if not (file.exists() and run.state.is_done(name, identity)):
        with run.step(name) as tell:
            write_json(file, result.to_json())
            run.state.finish(name, identity)
            tell(result.summary)
    return result


def draw_sample(run: Run, step: DatasetStep, dataset: Dataset) -> None:
    """Write `samples/NAME.jsonl`, or a tool's folder, unless it is there: it may hold labels that were not merged."""
    if not step.sample:
        return
    out = run.out / "samples" / f"{step.name}.jsonl"
    if not load_format(step.sample.to or RECORDS, Use.SAMPLE).sample_files(out):
        out = out.with_suffix("")
    if not out.exists():
        with run.step(f"sample {step.name}") as tell:
            drawn = sample(dataset.path, out, **step.sample.model_dump(exclude_none=True))
            tell(f"{len(drawn.records)} record(s) to label in {out}")
