"""Bringing other reviewers' corrections, and labelled samples, into a dataset."""

import getpass
import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.pairs import open_layer
from recast.decisions.decision import PAIRS_LAYER, Author, Decision
from recast.decisions.log_file import read_decisions
from recast.formats import formats_for, recognised, record_format
from recast.formats.common.format import Use
from recast.formats.common.input_file import InputFile
from recast.formats.common.replies import Reply
from recast.reviewing.batches import BatchReplies, MergedBatch
from recast.reviewing.repetition import SampleFile
from recast.reviewing.returns import Returned, Returns
from recast.reviewing.session import Session
from recast.reviewing.tool_returns import refuse_shared_numbers, returned_by_annotator, reviewer_name
from recast.scoring.agreement import reviewer_agreement
from recast.sources.tools.finding import tool_files

logger = logging.getLogger(__name__)


def _is_log(file: Path) -> bool:
    """Does the file hold decisions, and not records? A log may end in a line that a crash cut short."""
    if not file.is_file():
        raise InputError(f"{file}: holds no annotation tool's files" if file.is_dir() else f"{file}: no such file")
    with file.open("rb") as lines:
        first = next((line for line in lines if line.strip()), b"")
    return not first or (b'"action"' in first and b'"record_id"' in first)


def _as_a_models(decision: Decision, model: str) -> Decision:
    """A logged decision, as one by this model."""
    if decision.author == Author(model, "model"):
        return decision
    new_id, *replaces = (identity_of(model, name) for name in (decision.id, *decision.replaces))
    return decision.model_copy(update={"reviewer": model, "by": "model", "id": new_id, "replaces": tuple(replaces)})


def _logged_decisions(file: Path, dataset: Dataset, model: str | None) -> list[Decision]:
    """The decisions in another log. A dataset beside it knows best how to read them."""
    theirs = dataset
    with suppress(InputError):
        theirs = Dataset(file.parent)
    decisions = []
    for line, decision in read_decisions(file, theirs.older.decisions):
        if decision.task != dataset.schema.name:
            raise InputError(
                f"{file}:{line}: a decision about {decision.task}, but the dataset is {dataset.schema.name}"
            )
        decision = decision.in_layer(dataset.about.layer)
        decisions.append(_as_a_models(decision, model) if model else decision)
    return decisions


def _returned_rows(path: Path, dataset: Dataset, encoding: str, format: str | None) -> list[Returned]:
    """The records of a labelled sample that is no annotation tool's."""
    handed_out = {outing.record_id: outing.seen for outing in dataset.ledger.samples()}
    file = InputFile(path, encoding, handed_out=handed_out)
    hashes = SampleFile.of([path])
    return [Returned(f"{path}:{line}", row, hashes) for line, row in record_format(file, format).read_records(file)]


def _sample_decisions(session: Session, rows: list[Returned], name: str | None, model: str | None) -> list[Decision]:
    """The decisions that one author's rows add. With no `name` and no `model`, the author is whoever is logged in."""
    author = Author(model, "model") if model else Author(name or getpass.getuser())
    returns = Returns(session, author, is_named=bool(model or name))
    decisions = returns.decisions(rows)
    repetition = returns.repetition
    if repetition.earlier_names:
        names = " and ".join(sorted(repetition.earlier_names))
        logger.warning("these labels were merged before, as those of %s, so they are no second opinion", names)
    if repetition.overruled:
        logger.warning(
            "%d line(s) were merged before and have been corrected since, so they are passed over; "
            "to make one count again, give it a note",
            repetition.overruled,
        )
    return decisions


def _batches(paths: list[Path], encoding: str) -> dict[Path, Iterator[tuple[str, Reply]]]:
    """The files that hold a language model's replies to a batch of requests, each with its reader."""
    batches = {}
    for file in (InputFile(path, encoding) for path in paths if path.is_file()):
        if its_format := recognised(file, formats_for(Use.BATCH)):
            batches[file.path] = its_format.read_replies(file)
    return batches


def _answered(session: Session, batches: dict[Path, Iterator[tuple[str, Reply]]], model: str | None) -> MergedBatch:
    reader = BatchReplies(session, model)
    for path, replies in batches.items():
        reader.read(path, replies)
    return reader.finish()


def merge_corrections(
    dataset: str | Path | Dataset,
    files: str | Path | Iterable[str | Path],
    *,
    reviewer: str | None = None,
    model: str | None = None,
    encoding: str = "utf-8-sig",
    format: str | None = None,
) -> Json:
    """Add to a dataset the decisions that it lacks. If any file is faulty, nothing is added.

    Args:
        dataset: a dataset folder, or its folder `pairs`, to judge those.
        files: other reviewers' `corrections.jsonl`, or samples that someone has labelled: files of records, or an
            annotation tool's files or folders. Or a language model's answers to a batch of requests; a faulty one
            among those leaves only its own record undecided.
        reviewer: who labelled the samples. By default whom a tool's files name, or else your login name.
            Where the files name several, each keeps their own name, and a mere number has this one added.
        model: the name of the model that made the labels, if no person did. They are then never gold. The
            answers to a batch are always a model's, by default the one that they name.
        encoding, format: of the samples.

    Returns:
        How many decisions were `added`, the inter-annotator agreement, and their `conflicts`. After a batch, also
        the `tokens` that it used, how many records stay `undecided` for each reason, and those `faults` in words.
    """
    if model and reviewer:
        raise InputError("the labels are a reviewer's or a model's, so name only one of the two")
    dataset = open_layer(dataset)
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    decisions: list[Decision] = []
    rows: list[Returned] = []
    batches = _batches(paths, encoding)
    if batches and reviewer:
        raise InputError(f"{next(iter(batches))}: holds a language model's answers, which are no reviewer's")
    paths = [path for path in paths if path not in batches]
    from_tools = [path for path in paths if path.exists() and tool_files([path], encoding, format)]
    for file in (path for path in paths if path not in from_tools):
        if _is_log(file):
            decisions += _logged_decisions(file, dataset, model)
        else:
            rows += _returned_rows(file, dataset, encoding, format)
    with closing(Session(dataset, "", {})) as session:
        decisions += _sample_decisions(session, rows, reviewer, model)
        of_tools = tool_files(from_tools, encoding, format) if from_tools else []
        returned = returned_by_annotator(of_tools, session, encoding) if of_tools else {}
        for annotator, records in returned.items():
            name = reviewer_name(annotator, reviewer, is_alone=len(returned) == 1)
            decisions += _sample_decisions(session, records, name, model)
        if returned and not reviewer:
            refuse_shared_numbers(decisions, dataset.corrections)
        answered = _answered(session, batches, model) if batches else MergedBatch()
        decisions += answered.decisions
        keys = session.index.number_of
    new = {decision.id: decision for decision in decisions if decision.id not in dataset.corrections.decisions}
    of_this_kind = (one for one in new.values() if (one.layer == PAIRS_LAYER) == (dataset.about.layer == PAIRS_LAYER))
    foreign = {decision.key for decision in of_this_kind} - keys.keys()
    if foreign:
        logger.warning(
            "%d decided record(s) are not in this dataset; their decisions are kept for a build that has them",
            len(foreign),
        )
    dataset.corrections.append(new.values())
    ours = [key for key in dataset.corrections.keys if key in keys]
    agreement = reviewer_agreement(dataset.corrections, ours)
    of_batches = {
        "tokens": answered.tokens,
        "undecided": dict(answered.faults.counts),
        "faults": answered.faults.lines(),
    }
    return {"added": len(new), **agreement.to_json(), **(of_batches if batches else {})}
