"""What a source itself says about its sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from recast.annotation.sentence import Phrase, Role

Layer = Literal["tags", "features", "dependencies", "roles", "names", "constituents", "mentions"]
FOUND_BY_MODELS: tuple[Layer, ...] = ("tags", "features", "dependencies", "roles", "names")
UNANNOTATED = "unannotated"  # The key of a comment that names words whose labels are unknown.


@dataclass(frozen=True, slots=True, eq=False)
class Given:
    """A source's own annotation of one sentence.

    text: its tokens, with single spaces between them. Phrases count these tokens.
    columns: its words as lines of CoNLL-U, with `_` for what the source lacks.
    layers: the kinds of annotation that it has.
    roles: count the words of `columns`.
    tree: its bracketed tree.
    unread: the layer of each phrase that no span of tokens can hold, such as a mention in two parts, and of each role
        whose label is not PropBank's.
    parts_of_entities: each entity that is a part of another, with that other, as Ann is of "they".
    meta: what its comments say, such as its sent_id.
    """

    text: str
    columns: str
    layers: tuple[Layer, ...] = ()
    names: list[Phrase] | None = None
    constituents: list[Phrase] | None = None
    mentions: list[Phrase] | None = None
    roles: list[Role] | None = None
    tree: str | None = None
    unread: tuple[Layer, ...] = ()
    parts_of_entities: tuple[tuple[str, str], ...] = ()
    meta: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """Where a sentence stands: the name of its document, all that document's sentences, and its index among them."""

    name: str
    sentences: list[Given]
    index: int
