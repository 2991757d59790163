"""CSV and TSV."""

import logging
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from recast.formats.common.corpus import Corpus
from recast.formats.common.format import Format
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import LaidOut
from recast.formats.csv.reading import SUFFIXES, delimited_rows, find_header, scitail_rows
from recast.formats.csv.writing import write_targets

logger = logging.getLogger(__name__)


class Csv(Format):
    """A table for spreadsheets. An export has a row for each target."""

    suffixes = SUFFIXES
    turn = 60
    why_not_imported = "a CSV export lacks the records' info; import an hf or jiant export"

    @override
    def recognises(self, file: InputFile) -> bool:
        return file.suffix in SUFFIXES or bool(find_header(file) or file.columns or scitail_rows(file))

    @override
    def read_table(self, file: InputFile) -> Iterator[LaidOut]:
        headless = scitail_rows(file)
        if headless and file.columns:
            logger.warning("%s has no named columns, so --column does nothing for it", file.path.name)
        return headless or delimited_rows(file)

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        return write_targets(corpus, folder)


FORMAT = Csv
