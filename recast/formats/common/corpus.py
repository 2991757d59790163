"""What a format is given to write."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.schemas.task_schema import TaskSchema

RowsOfSplit = Callable[[str], Iterator[Json]]


class Parsing(NamedTuple):
    """A parser's name, and a function that parses texts whose tokens stand between spaces."""

    name: str
    parse: Callable[[list[str]], list[Sentence]]


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Records on their way out, and what a format may need to know about them.

    Attributes:
        schema: their labels and rules.
        splits: the names of their splits. A sample has one, whose name is empty.
        records: streams one split's records, anew at each call.
        background: the labels that mark nothing.
        sidecars: further rows by their kind, such as the test items "pairs". Each streams one split's rows.
        origin_of: says where a target's label came from, such as "rule" or "reviewer".
        whole_layer: "upos", "xpos", "features" or "dependencies", if the targets are all of that layer of a treebank.
        load_parser: gives a parser for their language, if there is one.
    """

    schema: TaskSchema
    splits: Sequence[str]
    records: Callable[[str], Iterator[Record]]
    background: Collection[str] = ()
    sidecars: Mapping[str, RowsOfSplit] = field(default_factory=dict)
    origin_of: Callable[[Target], str | None] = lambda target: target.origin
    whole_layer: str | None = None
    load_parser: Callable[[], Parsing] | None = None

    def all_records(self) -> Iterator[Record]:
        """The records of every split."""
        for split in self.splits:
            yield from self.records(split)
