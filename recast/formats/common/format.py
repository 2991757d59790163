"""What every format is."""

from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import ClassVar

from recast.annotation.examples import Example
from recast.core.component import Component
from recast.core.json_rows import Json, Row
from recast.formats.common.corpus import Corpus
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import LaidOut, with_layouts
from recast.formats.common.replies import Reply

LAST_TURN = 100


class Use(Enum):
    """Something that a format can serve for, as the methods of which it must define one."""

    SOURCE = ("read_examples", "read_rows", "read_table")  # build, search and all else that reads sources
    TABLE = ("read_rows", "read_table")  # a source with named columns
    RECORDS = ("read_records",)  # import, and review --merge
    TOOL = ("read_texts",)  # the same, and validate; see `ToolFormat`
    EXPORT = ("write",)
    SAMPLE = ("write_sample", "write_requests")
    BATCH = ("write_requests", "read_replies")  # a sample for a language model, and its answers


class Format(Component):
    """A kind of file. A subclass defines only the methods that it needs, and each command finds it by those.

    The first line of its docstring describes it in the commands' help.

    Attributes:
        suffixes: those of its files, in lower case, as in ".csv". A source with such a suffix is offered only to the
            formats that list it.
        turn: formats are asked whether they recognise a file in this order, the lowest first.
        column_roles: those that --column can name in its files, if it is no table.
        needs_splits: those without which it cannot be exported.
        why_not_imported: what to tell someone who imports its export, if it has no reader of records.
        merged_as: what to call the file that comes back, if that is not the sample itself.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    turn: ClassVar[int] = 0
    column_roles: ClassVar[tuple[str, ...]] = ()
    needs_splits: ClassVar[tuple[str, ...]] = ()
    why_not_imported: ClassVar[str] = "this export's format has no reader of records; import an hf or jiant export"
    merged_as: ClassVar[str] = ""

    def serves(self, use: Use) -> bool:
        """Whether it defines a method for this use."""
        return any(getattr(type(self), method, None) is not getattr(Format, method, None) for method in use.value)

    @property
    def layout(self) -> str:
        """What a manifest calls a source in this format, unless that is a table."""
        return self.name

    def recognises(self, file: InputFile) -> bool:
        """Whether the file is in this format. By default its suffix decides."""
        return file.suffix in self.suffixes

    def read_examples(self, file: InputFile) -> Iterator[Example]:
        """Yield the texts of a source, with any annotation that it gives them."""
        raise NotImplementedError

    def read_rows(self, file: InputFile) -> Iterator[Row]:
        """Yield each row of a source that is a table: its number, and its cells by their columns."""
        raise NotImplementedError

    def read_table(self, file: InputFile) -> Iterator[LaidOut]:
        """Yield the same rows with their layout. By default the names of each row's columns tell it."""
        return with_layouts(self.read_rows(file), str(file.path), file.columns, file.encoding)

    def read_records(self, file: InputFile) -> Iterator[Row]:
        """Yield each record's line, and the record as `Record.to_json` would give it. The caller checks it."""
        raise NotImplementedError

    def write(self, corpus: Corpus, folder: Path) -> dict[str, str]:
        """Export the corpus into an empty folder. Returns the path of each split's records in that folder."""
        raise NotImplementedError

    def sample_files(self, out: Path) -> dict[Path, bytes]:
        """The files that make up a sample at `out`, or none if it is a folder.

        Each has a regular expression that its first bytes will match, so that no other kind of file is replaced.
        """
        return {}

    def write_sample(self, corpus: Corpus, out: Path) -> None:
        """Write records that are to be labelled. `out` is an empty folder, unless `sample_files` names it."""
        raise NotImplementedError

    def write_requests(self, requests: Iterable[tuple[str, Json]], out: Path) -> None:
        """Write a sample for a language model. Each request is an id, and a body in OpenAI's chat protocol."""
        raise NotImplementedError

    def read_replies(self, file: InputFile) -> Iterator[tuple[str, Reply]]:
        """Yield each request's id, and what came back for it."""
        raise NotImplementedError
