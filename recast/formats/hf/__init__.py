"""Hugging Face's datasets."""

import json
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from recast.core.errors import InputError
from recast.core.json_rows import Row
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile
from recast.formats.hf.writing import write_configurations
from recast.formats.parquet import parquet_rows


class HuggingFace(Format):
    """Parquet files and a card, for datasets.load_dataset and the Hub."""

    turn = LAST_TURN

    @override
    def recognises(self, file: InputFile) -> bool:
        return file.suffix == ".parquet"

    @override
    def read_records(self, file: InputFile) -> Iterator[Row]:
        if not file.schema:
            raise InputError(f"{file.path}: import the export's whole folder, which names the labels")
        labels = list(file.schema.labels)
        for number, row in parquet_rows(file.path):
            targets = [one | {"label": labels[one["label"]], "info": json.loads(one["info"])} for one in row["targets"]]
            yield number, {"id": row["id"], "text": row["text"], "targets": targets, "info": json.loads(row["info"])}

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        return write_configurations(corpus, folder)


FORMAT = HuggingFace
