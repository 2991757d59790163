"""jiant 2."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from typing_extensions import override

from recast.annotation.records import Record
from recast.core.json_rows import Row
from recast.core.split_names import SPLITS
from recast.formats.common.corpus import Corpus
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile
from recast.formats.jiant.writing import write_data, write_task
from recast.formats.jsonl import json_lines


class Jiant(Format):
    """Edge-probing files for jiant 2, with the module that registers the task."""

    turn = LAST_TURN
    needs_splits: ClassVar[tuple[str, ...]] = SPLITS

    @override
    def read_records(self, file: InputFile) -> Iterator[Row]:
        return json_lines(file.path, file.encoding)

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        files = write_data(corpus, folder, ".jsonl", Record.to_json)
        write_task(corpus, folder, files)
        return files


FORMAT = Jiant
