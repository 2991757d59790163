"""A text with one annotator's annotations, as every tool's format has it, and the log of what went wrong."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from recast.annotation.records import Rejection
from recast.annotation.spans import Span
from recast.core.findings import Finding
from recast.core.json_rows import Json
from recast.schemas.rules import shape_problem

SPAN_LAYER = "spans"
RELATION_LAYER = "relations"
# Two labels that recast gives to a tool, besides the schema's.
BARE_LABEL = "unlabelled-span"  # for an edge's end, since a tool joins only labelled spans
REJECT_LABEL = "reject-record"  # with which a reviewer rejects a record of a sample


@dataclass(eq=False, kw_only=True)
class Annotation:
    """What spans and relations share. `attribute_lines` has the attributes that stand on a line of their own.

    `normalisations` are its entries in other resources, such as Wikipedia:534.
    """

    layer: str
    label: str | None
    line: int = 0
    attributes: dict[str, str] = field(default_factory=dict)
    attribute_lines: dict[str, int] = field(default_factory=dict)
    normalisations: list[str] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class ToolSpan(Annotation):
    """One or more stretches of a text, counted in its characters. `quote` is what the tool says stands there."""

    layer: str = SPAN_LAYER
    stretches: list[Span]
    quote: str | None = None

    @property
    def has_width(self) -> bool:
        """False for one that only marks a place between two characters."""
        return any(start != end for start, end in self.stretches)


@dataclass(eq=False, kw_only=True)
class ToolRelation(Annotation):
    """An arrow from one span to another. An end that has no label need not be among its text's spans."""

    layer: str = RELATION_LAYER
    source: ToolSpan
    target: ToolSpan


@dataclass(eq=False, kw_only=True)
class ToolText:
    """One annotator's version of one text.

    Attributes:
        name: what the tool calls the text.
        is_document: whether two annotators' versions have the same `name`, and not only the same text.
        annotator: as the file names them. Otherwise `stand_in`, a folder's or a file's name, tells versions apart.
        made: when the annotator first saved this version, if the file says.
        lacks: the kinds of annotation that its file cannot hold, of "relations" and "attributes".
        is_curated: whether the tool marks this version as the agreed one.
        tokens, sentences: where the tool has them. `sentences` gives the line of each, by its first character.
        features: for each layer that has no label apart from its features, their names in order.
        fields: what the file says of the whole text.
        known: if recast wrote the text, the id, split, number of tokens (`length`) and info of each record in it.
        skipped: why nobody annotated the text, if the file says so.
    """

    name: str
    text: str
    file: Path = Path()
    line: int = 0
    is_document: bool = False
    annotator: str = ""
    stand_in: str = ""
    made: str = ""
    lacks: tuple[str, ...] = ()
    is_curated: bool = False
    spans: list[ToolSpan] = field(default_factory=list)
    relations: list[ToolRelation] = field(default_factory=list)
    tokens: list[Span] | None = None
    sentences: dict[int, int] | None = None
    features: dict[str, list[str]] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    known: list[Json] = field(default_factory=list)
    skipped: Rejection | None = None

    @property
    def author(self) -> str:
        """A name for whoever made this version."""
        return self.annotator or self.stand_in


def is_only_a_number(annotator: str) -> bool:
    """Whether an annotator has no name but a tool's number, which another installation gives to someone else."""
    return annotator.startswith("user-") and annotator.removeprefix("user-").isdigit()


def checked_known(records: list[Json]) -> list[Json]:
    """What recast wrote about a text's records, if it is still whole. Raises ValueError."""
    for known in records:
        is_named = isinstance(known.get("id"), str) and isinstance(known.get("split") or "", str)
        has_length = type(known.get("length")) is int and known["length"] > 0
        if (
            not is_named
            or not has_length
            or shape_problem({"id": "", "text": "", "targets": [], "info": known.get("info", {})})
        ):
            raise ValueError("what recast wrote about its record has been changed")
    return records


def place_name(file: Path | str, line: int) -> str:
    """As in notes.ann:12. Line 0 stands for the whole file."""
    return f"{file}:{line}" if line else str(file)


class Log:
    """The faults of some files, and counts of what reading them changed or left out."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.notes: Counter[str] = Counter()
        self.first_noted: dict[str, str] = {}

    def fault(self, code: str, file: Path, line: int, message: str) -> None:
        """Report something that is wrong in a file.

        Args:
            code: the finding's, such as "span-range".
            file, line: where it is.
            message: what is wrong.
        """
        self.findings.append(Finding(code, str(file), line, message))

    def note(self, what: str, file: Path, line: int, count: int = 1) -> None:
        """Count something that is no fault, but that the records will not hold as the file does.

        Args:
            what: its kind, under which it is counted.
            file, line: where it is.
            count: how many there are. With 0, nothing is noted.
        """
        if count:
            self.notes[what] += count
            self.first_noted.setdefault(what, place_name(file, line))

    @contextmanager
    def reading(self, what: str, file: Path, line: int) -> Iterator[None]:
        """Report the error that a piece of the wrong shape raises in the block, and go on after it."""
        try:
            yield
        except KeyError as error:
            self.fault("annotation-syntax", file, line, f"{what} lacks {error}")
        except ValueError as error:
            self.fault("annotation-syntax", file, line, f"{what} cannot be read: {error}")
        except (TypeError, AttributeError, IndexError):
            self.fault("annotation-syntax", file, line, f"{what} does not have the shape that its tool writes")
