"""What a format is given to read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from recast.annotation.given import Layer
from recast.annotation.records import Record
from recast.schemas.task_schema import TaskSchema
from recast.storage.text_files import read_lines, suffix

USUAL_ENCODING = "utf-8-sig"


@dataclass(frozen=True, eq=False)
class InputFile:
    """A file on its way in, and what its reader may need to know of the command.

    Attributes:
        path: where it is. It may be gzipped.
        encoding: of its text.
        columns: the column that the user named for each role, such as "text".
        further_columns: those that other options name.
        label_names: the labels that the numbers 0, 1, 2... stand for.
        wanted: the layer of annotation that the task takes from its sources, such as "names".
        any_relations: whether the task can read trees with other relations than those of Universal Dependencies.
        is_one_of_many: whether there are enough other files for each to stay whole in one split.
        schema: that of the export that it belongs to.
        handed_out: when it is merged, the records that went out in samples, by their ids.
    """

    path: Path
    encoding: str = USUAL_ENCODING
    columns: Mapping[str, str] = field(default_factory=dict)
    further_columns: Sequence[str] = ()
    label_names: Sequence[str] = ()
    wanted: Layer | None = None
    any_relations: bool = False
    is_one_of_many: bool = False
    schema: TaskSchema | None = None
    handed_out: Mapping[str, Record] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        """Its suffix in lower case, not counting a final .gz."""
        return suffix(self.path)

    def lines(self) -> Iterator[str]:
        """Its lines, each ending in a bare newline. What is not text raises InputError, with its line."""
        return read_lines(self.path, self.encoding)

    def first_line(self) -> str:
        """Its first line that is neither blank nor a comment, or "" if it has none."""
        return next((line for line in self.lines() if line.strip() and line[0] != "#"), "")
