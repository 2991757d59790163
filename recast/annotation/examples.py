"""One row of a source."""

from dataclasses import dataclass, field

from recast.annotation.given import Given, Place
from recast.annotation.records import Rejection
from recast.annotation.sentence import Role
from recast.core.json_rows import Json

ENTAILMENT = "entailment"
CONTRADICTION = "contradiction"
NEUTRAL = "neutral"
NOT_ENTAILED = "not-entailed"
NLI_LABELS = (ENTAILMENT, CONTRADICTION, NEUTRAL, NOT_ENTAILED)


@dataclass(slots=True)
class Example:
    """One row of a source, before it is parsed.

    Attributes:
        texts: one text, or a premise and a hypothesis.
        source: its file and line.
        label: its NLI label.
        fields: the row's other columns.
        shares: names of what it shares with other rows, such as a document. Such rows land in one split.
        conllu, tree, roles: its own dependency tree, bracketed tree and semantic roles, if the source gives them.
        rejection: why no task can use it, if that is so.
        split: where it belongs, if the source or --holdout says so.
        kept: the columns that --keep names.
        given: all of the source's own annotation.
        document: where the sentence stands in its document.
        language: a code such as "de", if the source or --language names one.
    """

    id: str
    texts: tuple[str, ...]
    source: str = ""
    label: str | None = None
    fields: Json = field(default_factory=dict)
    shares: tuple[str, ...] = ()
    conllu: str | None = None
    tree: str | None = None
    rejection: Rejection | None = None
    split: str | None = None
    kept: dict[str, str] = field(default_factory=dict)
    roles: list[Role] | None = None
    given: Given | None = field(default=None, repr=False, compare=False)
    document: Place | None = field(default=None, repr=False, compare=False)
    language: str | None = None

    @property
    def is_pair(self) -> bool:
        """Whether it has a hypothesis as well as a premise."""
        return len(self.texts) > 1
