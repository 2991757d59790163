"""brat's standoff format: NAME.txt holds a text, and NAME.ann a line for each annotation."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from recast.formats.brat.conf import Values, write_configuration
from recast.formats.brat.names import KNOWN_FILE
from recast.formats.brat.reading import read_text
from recast.formats.brat.writing import write_texts
from recast.formats.common.corpus import Corpus
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.shown import shown_records
from recast.formats.common.tools.texts import Log, ToolText

_RECORDS_A_TEXT = 25  # brat lists a folder's texts in one table, and draws a text all at once.


class Brat(ToolFormat):
    """brat's standoff files, with their configuration."""

    suffixes = (".ann",)
    turn = 10
    one_text_a_file = True
    text_suffix = ".txt"
    passed_over = (Path(KNOWN_FILE).stem,)
    lists_unread_texts = True
    holds_details = True

    @override
    def read_texts(self, file: InputFile, log: Log) -> Iterator[ToolText]:
        yield read_text(file.path, file.encoding, log)

    @override
    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        values: Values = defaultdict(set)
        for split in corpus.splits:
            write_texts(shown_records(corpus, split), folder / "data" / split, values, records_a_text=_RECORDS_A_TEXT)
        write_configuration(corpus, folder / "data", values, can_reject=False)
        return {split: f"data/{split}" for split in corpus.splits}

    @override
    def write_sample(self, corpus: Corpus, out: Path) -> None:
        values: Values = defaultdict(set)
        # A text for each record, so that those that nobody read can be deleted.
        write_texts(shown_records(corpus, ""), out, values, records_a_text=1)
        write_configuration(corpus, out, values, can_reject=True)


FORMAT = Brat
