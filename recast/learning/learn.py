"""`learn`: an annotator from a dataset's reviewed records."""

import logging
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from recast.core.errors import DataError, InputError
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.answering import answering_in
from recast.dataset.folder import Dataset, open_dataset
from recast.learning.annotator import About, LearnedAnnotator
from recast.learning.cross_validation import CrossValidation, count_groups
from recast.learning.records import sentence_hashes
from recast.learning.results import Learned
from recast.learning.teaching import Taught, Teaching
from recast.models.encoder import DeviceOptions
from recast.scoring.gold import Reviewed, answered_records, gold_set

logger = logging.getLogger(__name__)

LEAST_RECORDS = 10
LEAST_GROUPS = 3
MOST_ANSWERS = 10_000  # of a language model's. Their vectors must fit in memory.


def _too_few_to_measure(taught: Taught) -> str | None:
    tested = sum(taught.tested)
    if tested < LEAST_RECORDS:
        return f"learning needs {LEAST_RECORDS} records that were accepted one by one, and there are {tested}"
    if count_groups(taught) < LEAST_GROUPS:
        return f"the reviewed records share documents or sentences; measuring needs {LEAST_GROUPS} groups that do not"
    return None


def _held_out_in_turn(taught: Taught) -> Taught:
    """The lessons to cross-validate. Without enough of people's, a model's serve, but only to calibrate confidences."""
    if taught.teachers and _too_few_to_measure(taught):
        return replace(taught, tested=[True] * len(taught.tested))
    return taught


def shortfall(taught: Taught) -> str | None:
    """Why these decisions are too few to learn from, if they are."""
    if problem := _too_few_to_measure(_held_out_in_turn(taught)):
        return problem
    background = taught.lessons.evidence[0].background
    if not any(label not in background for targets in taught.lessons.gold for _, label in targets):
        return "no reviewed record has a target to learn from"
    return None


def fit_and_measure(
    teaching: Teaching, taught: Taught, *, curve: bool = True, progress: Progress = silent
) -> tuple[LearnedAnnotator, Learned]:
    """The model of all the lessons, and what cross-validation on people's decisions says of it.

    Args:
        teaching: the reader of the dataset, which knows its rule.
        taught: the decided records, as lessons.
        curve: also measure it with fewer of them, which takes longer.
        progress: is told of each fold.
    """
    is_measured = not _too_few_to_measure(taught)
    validation = CrossValidation(_held_out_in_turn(taught), progress)
    gain = validation.lead(validation.trials, validation.rule_trials) if teaching.rule and is_measured else None
    keeps_rule = gain is not None and gain.value <= 0
    final_trials = validation.rule_trials if keeps_rule else validation.trials
    of_targets, of_records = validation.calibrations(final_trials)
    figures: Json = {}
    if is_measured:
        points, last_doubling = validation.curve() if curve else ([], None)
        figures = {
            "tested": len(validation.trials),
            "sampled": sum(bool(record.sampled) for record in compress(taught.reviewed, taught.tested)),
            "folds": len(validation.folds),
            "model": validation.marks(validation.trials),
            "rule": validation.marks(validation.rule_trials) if teaching.rule else None,
            "curve": points,
            "last_doubling": last_doubling,
            "trade": validation.trade(final_trials, of_records),
        }
    report = Learned(
        task=teaching.schema.name,
        encoder=teaching.reader.encoder_name,
        records=len(taught.ruled),
        teachers=dict(taught.teachers) or None,
        gain=gain,
        keeps_rule=keeps_rule,
        **figures,
    )
    about = About(
        rule=teaching.rule,
        encoder=teaching.reader.encoder_name,
        revision=teaching.reader.encoder.describe().get("revision"),
        trees=teaching.reader.trees,
        keeps_rule=keeps_rule,
        teachers=answering_in(record.decision for record in taught.reviewed) or None,
        of_targets=of_targets,
        of_records=of_records,
        report=report.to_json(),
    )
    read = [*taught.ruled, *taught.rejected]
    hashes = np.array(sorted({number for record in read for number in sentence_hashes(record)}), np.uint64)
    progress("Learning from all the reviews", 0, None)
    return replace(LearnedAnnotator.fit(taught.lessons), about=about, taught=hashes), report


def _answers_to_learn_from(dataset: Dataset) -> list[Reviewed]:
    """Past the limit they are drawn at random, in an order of their own that spares the random queue."""
    corrections = dataset.corrections
    keys = [key for key in corrections.keys if corrections.latest_answer(key) and not corrections.final(key)]
    if len(keys) > MOST_ANSWERS:
        logger.warning("of the %d records that a model labelled, a random %d teach", len(keys), MOST_ANSWERS)
    chosen = set(sorted(keys, key=lambda key: digest("lesson", key))[:MOST_ANSWERS])
    annotation = {one.automatic.key: one for one in dataset.stored() if one.automatic.key in chosen} if chosen else {}
    return list(answered_records(corrections, annotation.values()))


def learn(
    dataset: str | Path | Dataset,
    out: str | Path,
    *,
    encoder: str | Path | None = None,
    device: str = "cpu",
    dtype: str = "auto",
    force: bool = False,
    progress: Progress = silent,
) -> Learned:
    """Fit an annotator to a dataset's reviewed records, and write it where `build` can use it as a task.

    It reads the dataset's rule as evidence, if there is one. It also learns from a language model's decisions, but
    people's weigh more, and only they measure it. The same decisions give the same file.

    Args:
        dataset: a dataset folder with at least ten records that a person has accepted or a model has labelled.
        out: the file to write, whose name ends in .safetensors.
        encoder: the model whose vectors it reads. By default a small one for the dataset's language.
        device, dtype: where that model runs, and in what precision.
        force: replace an earlier model at `out`.
        progress: is told how far encoding and cross-validation have come.

    Returns:
        What it achieved in cross-validation, beside the rule.

    Example:
        A sample comes back from its reviewer, here with no label changed, and an annotator learns from it.

        >>> built = recast.build("monotonicity", "fixtures/quantifiers.tsv", "marks", limit=40)
        >>> drawn = recast.sample(built.path, "sample.jsonl", size=12)
        >>> counts = recast.merge_corrections(built.path, ["sample.jsonl"])
        >>> learned = recast.learn(built.path, "marks.safetensors")
        >>> learned.records, learned.keeps_rule
        (12, True)
    """
    dataset = open_dataset(dataset)
    out = Path(out)
    if out.suffix != ".safetensors":
        raise InputError(f"{out}: a model's name must end in .safetensors, by which `build` knows it")
    LearnedAnnotator.check_place(out)
    if out.exists() and not force:
        raise InputError(f"{out}: already exists; pass --force to replace it")
    reviewed = [*gold_set(dataset).records, *_answers_to_learn_from(dataset)]
    if not reviewed:
        raise DataError(f"{dataset.path}: no record has been reviewed; start with `recast review`, `sample` or `ask`")
    device_options = DeviceOptions.of(device=device, dtype=dtype)
    teaching = Teaching(dataset, str(encoder) if encoder else None, device_options, progress)
    taught = teaching.taught(reviewed)
    if problem := shortfall(taught):
        raise DataError(f"{dataset.path}: {problem}; review more")
    model, report = fit_and_measure(teaching, taught, progress=progress)
    model.save(out)
    return report.model_copy(update={"path": str(out)})
