"""The warnings that go with a probe's figures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from recast.dataset.answering import answering_models, teaching_models
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import ProbeResult
from recast.evaluation.intervals import MIN_GROUPS
from recast.models.encoder import Encoder
from recast.probes.defaults import language_cautions
from recast.probes.features import Extraction
from recast.probes.table import SHARED_TEST, Table


def made_labels(dataset: Dataset, name: str, revision: object) -> bool:
    """Whether this model, known by its name or its revision, decided records, or taught or served the annotator."""
    if any(model.is_named(name) for model in [*answering_models(dataset), *teaching_models(dataset)]):
        return True
    models = dataset.about.annotator.models if dataset.about.annotator else {}
    bare_name = name.partition("@")[0]
    return any(
        used.partition("@")[0] == bare_name or described.get("revision", "") == revision
        for used, described in models.items()
    )


def _decoder_caution(encoder: Encoder, table: Table) -> str:
    """Say how many targets a model that reads from left to right sees without the rest of their text."""
    lengths = np.array([text.count(" ") + 1 for text in table.texts])[table.record]
    ends = table.spans[:, :, 1].max(1)
    early = (ends < lengths - 1).mean()  # The last token is usually punctuation.
    in_premise = f", {(table.sides.max(1) == 0).mean():.0%} before the hypothesis" if table.sides.any() else ""
    return (
        f"{encoder.name} is a decoder, and {early:.0%} of the targets end before their text does{in_premise}: "
        "evidence that comes later is hidden from them; --twice feeds the text twice and reads the second copy"
    )


def encoder_cautions(encoder: Encoder, dataset: Dataset, table: Table, extraction: Extraction) -> Iterator[str]:
    """Yield a warning for each way in which this encoder does not suit this dataset.

    Args:
        encoder: the probed one.
        dataset: says what made its labels, and in which language it is.
        table: its targets.
        extraction: what encoding them gave.
    """
    described = encoder.describe()
    if not described.get("untrained") and made_labels(dataset, encoder.name, described.get("revision")):
        yield f"{encoder.name} helped to make these labels, which may flatter it; test another encoder"
    yield from language_cautions(encoder, dataset)
    if not encoder.reads_ahead:
        yield _decoder_caution(encoder, table)
    if extraction.windowed_texts:
        yield f"{extraction.windowed_texts} text(s) too long for {encoder.name} were encoded in overlapping windows"


def _has_novel_label(table: Table) -> np.ndarray:
    """For each target, whether it has a label that the probed dataset lacks."""
    if table.has_label_sets:
        return table.members[table.label, table.outputs :].sum(1) > 0
    return table.label >= table.classes


def label_set_cautions(table: Table, results: Sequence[ProbeResult] = ()) -> Iterator[str]:
    """Yield a note on what the figures mean, if targets have several labels."""
    if not table.has_label_sets:
        return
    labels_per_target = table.members.sum(1)[table.label]
    several = int((labels_per_target > 1).sum())
    caution = (
        f"{several:,} target(s) have several labels, so the probe answers each label by itself, and accuracy "
        "counts a target only if all its labels are right"
    )
    scores = [f"{row.micro_f1.text()} for {row.encoder} ({row.head})" for row in results if row.micro_f1]
    if scores:
        caution += f"; micro F1 is {', '.join(scores)}"
    yield caution


def split_cautions(table: Table, tested: Mapping[str, np.ndarray]) -> Iterator[str]:
    """Yield a warning for each tested split that is too small, shares text with training, or has unknown labels."""
    for name, targets in tested.items():
        records = np.unique(table.record[targets])
        if name == SHARED_TEST:
            yield f"{len(records):,} test record(s) share text with training, and are scored apart, as {name!r}"
            continue
        groups = len(np.unique(table.group[targets]))
        if groups < MIN_GROUPS:
            yield f"the {name} part has {groups} independent group(s), too few for an interval"
        if shared := int(table.shared[records].sum()):
            yield (
                f"{shared:,} of the {len(records):,} records of {name} share text with train or val; "
                "--by shared sets them apart"
            )
        if novel := int(_has_novel_label(table)[targets].sum()):
            yield f"{novel:,} target(s) of {name} have a label that the probed dataset lacks, and count as wrong"
