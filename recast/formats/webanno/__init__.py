"""WebAnno TSV 3."""

from collections.abc import Iterator

from typing_extensions import override

from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.format import ToolFormat, head_of
from recast.formats.common.tools.texts import Log, ToolText
from recast.formats.webanno.reading import read_text


class WebAnno(ToolFormat):
    """WebAnno TSV 3, which WebAnno and INCEpTION export."""

    suffixes = (".tsv", ".tsv3")
    turn = 10
    one_text_a_file = True
    passed_over = ("INITIAL_CAS",)  # INCEpTION's copy of a document before anyone annotated it
    lists_unread_texts = True

    @override
    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes and "#FORMAT=WebAnno" in head_of(file)[:1000]

    @override
    def read_texts(self, file: InputFile, log: Log) -> Iterator[ToolText]:
        yield read_text(file, log)


FORMAT = WebAnno
