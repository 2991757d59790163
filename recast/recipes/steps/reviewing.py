"""A dataset's reviews: merging them, asking a language model, scoring its labels, and drawing the next sample."""

from itertools import groupby

from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.formats import load_format
from recast.formats.common.format import Use
from recast.recipes.context import Run
from recast.recipes.recipe import AskRequest, DatasetStep, SampleRequest
from recast.reviewing.ask import ask
from recast.reviewing.merge import merge_corrections
from recast.reviewing.samples import RECORDS, sample
from recast.scoring.score import Score, score
from recast.storage.files import write_json


def merge(run: Run, step: DatasetStep, dataset: Dataset) -> int:
    """Bring in the step's files of decisions. Returns how many decisions were new."""
    added = 0
    for (model, reviewer), requests in groupby(step.merge, lambda request: (request.model, request.reviewer)):
        files = run.find([request.file for request in requests], {})
        added += merge_corrections(dataset.path, files, model=model, reviewer=reviewer)["added"]
    if added:
        with run.step(f"merge {step.name}") as tell:
            tell(f"{added:,} decision(s) added")
    return added


def _arguments(run: Run, request: AskRequest | SampleRequest) -> Json:
    arguments = request.model_dump(exclude_none=True)
    files = {
        name: run.find(arguments[name], run.model_paths) for name in ("guidelines", "encoder") if name in arguments
    }
    return arguments | files


def ask_model(run: Run, step: DatasetStep, dataset: Dataset) -> int:
    """Ask about the records that are due, until the model has labelled `size` of them. Returns how many were new."""
    if not step.ask:
        return 0
    arguments = _arguments(run, step.ask)
    if step.ask.size:
        trial: Json = arguments | {"size": 1, "queue": "all", "dry_run": True}
        version = ask(dataset.path, **trial).version
        corrections = Dataset(dataset.path).corrections
        answers = (corrections.answers(key).get(step.ask.model) for key in corrections.keys)
        arguments["size"] -= sum(bool(one and one.asked and one.asked.version == version) for one in answers)
        if arguments["size"] < 1:
            return 0
    result = ask(dataset.path, progress=run.progress, **arguments)
    if result.due or result.decided:
        with run.step(f"ask {step.name}") as tell:
            tell("; ".join(map(str.strip, [result.summary(), *result.advice()])))
    return result.decided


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
            drawn = sample(dataset.path, out, **_arguments(run, step.sample))
            tell(f"{len(drawn.records)} record(s) to label in {out}")
