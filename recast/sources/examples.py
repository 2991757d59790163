"""One row of a source, and the options that say how to read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from recast.schemas.records import Json, Rejection

ENTAILMENT, CONTRADICTION, NEUTRAL, NOT_ENTAILED = "entailment", "contradiction", "neutral", "not-entailed"


@dataclass(slots=True)
class Example:
    """`texts` holds one text, or a premise and a hypothesis. `fields` holds the row's other columns."""

    id: str
    texts: tuple[str, ...]
    source: str = ""
    label: str | None = None
    fields: Json = field(default_factory=dict)
    shares: tuple[str, ...] = ()
    conllu: str | None = None
    tree: str | None = None
    rejection: Rejection | None = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    encoding: str = "utf-8-sig"
    columns: Mapping[str, str] = field(default_factory=dict)
    label_names: tuple[str, ...] = ()
    default_label: str | None = None
