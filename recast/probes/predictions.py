"""Each target's prediction, as a DataFrame or a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.errors import InputError
from recast.core.json_rows import json_line
from recast.formats.parquet import parquet_rows
from recast.probes.table import Table
from recast.probes.trial import Trial
from recast.storage.files import refuse_other_kind, whole_file
from recast.storage.tables import write_csv

_SIGNATURES = {
    ".parquet": rb"^PAR1",
    ".csv": rb"^(\xef\xbb\xbf)?(encoder,head,layer|model,id),",
    ".jsonl": rb'^\{"(encoder|model)"',
}


def target_frame(table: Table, targets: np.ndarray) -> Any:
    """A pandas frame that says what each target is. `span2` and `words2` are None in a vertex task."""
    import pandas

    records = table.record[targets]
    tokens = {record: table.texts[record].split() for record in set(records)}
    first_spans = table.spans[targets, 0].tolist()
    second_spans = table.spans[targets, 1].tolist() if table.has_edges else [None] * len(targets)

    def words(spans: list[Any]) -> list[str | None]:
        return [" ".join(tokens[record][slice(*span)]) if span else None for record, span in zip(records, spans)]

    columns = {
        "split": [table.splits[split] for split in table.split[targets]],
        "id": table.ids_of(targets),
        "span1": first_spans,
        "span2": second_spans,
        "label": [table.label_names[label] for label in table.label[targets]],
        "words1": words(first_spans),
        "words2": words(second_spans),
        "text": [table.texts[record] for record in records],
    }
    return pandas.DataFrame(columns)


def prediction_frame(table: Table, tested: Mapping[str, np.ndarray], trials: Mapping[tuple[str, str], Trial]) -> Any:
    """A pandas frame with a row for each probe and tested target. `probability` is that of the predicted label.

    The predictions are those of each probe's first seed, which is the one that can be saved.
    """
    import pandas

    targets_by_split = {split: target_frame(table, targets) for split, targets in tested.items()}
    frames = []
    for (encoder, head), trial in trials.items():
        for split, answers in trial.answers.items():
            predicted, probability = answers.named(table.output_names)
            frame = targets_by_split[split].assign(
                encoder=encoder, head=head, layer=trial.layer, split=split, predicted=predicted, probability=probability
            )
            frames.append(frame)
    first = ["encoder", "head", "layer", "split", "id", "span1", "span2", "label", "predicted", "probability"]
    return pandas.concat(frames, ignore_index=True)[[*first, "words1", "words2", "text"]]


def _holds_other_parquet_data(path: Path) -> bool:
    if not path.exists() or not path.stat().st_size:
        return False
    _, first_row = next(parquet_rows(path), (0, {}))
    return "predicted" not in first_row


def check_prediction_file(path: Path) -> None:
    """Refuse a path of an unknown format, or one at which a file holds something other than predictions."""
    kind = path.suffix.lower()
    if kind not in _SIGNATURES:
        raise InputError(f"{path}: predictions are written as {', '.join(_SIGNATURES)}")
    refuse_other_kind(path, "a file of predictions", _SIGNATURES[kind])
    if kind == ".parquet" and _holds_other_parquet_data(path):
        raise InputError(
            f"{path}: exists and is not a file of predictions, so recast will not replace it; name another file"
        )


def write_predictions(frame: Any, path: Path) -> None:
    """Write a frame of predictions as Parquet, CSV or JSON Lines, according to the path's suffix."""
    with whole_file(path) as draft:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(draft, index=False)
        elif path.suffix.lower() == ".csv":
            columns = [name for name in ("span1", "span2") if name in frame]
            spans = {name: frame[name].map(lambda span: span and json.dumps(span)) for name in columns}
            write_csv(draft, frame.assign(**spans).to_dict("records"))
        else:
            draft.write_text("".join(map(json_line, frame.to_dict("records"))), encoding="utf-8", newline="\n")
