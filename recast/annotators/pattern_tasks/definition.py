"""What the file of a pattern task may say, besides its schema."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from recast.annotators.pattern_tasks.rewrites import PairRule
from recast.core.config import Names, StrictModel
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.core.languages import language_code
from recast.storage.text_files import read_lines

MAX_RULES = 200
MAX_LIST_BYTES = 10_000_000
_SPAN_KINDS = ("word", "subtree", "between", "stretch")
_REFERENCE = r"^[^.\s]+\.\w+$"


def _as_span(given: Any) -> Any:
    return {"word": given} if isinstance(given, str) else given


def _as_negatives(given: Any) -> Any:
    return {"label": given} if isinstance(given, str) else given


class SpanRule(StrictModel):
    """Which words a span covers: one of `word`, `subtree`, `between` and `stretch`.

    without: dependents to leave out of a subtree, with all below them, by their relation or their name in the pattern.
    between, stretch: two names. A stretch includes those two words.
    """

    word: str | None = None
    subtree: str | None = None
    without: Names = ()
    between: tuple[str, str] | None = None
    stretch: tuple[str, str] | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in _SPAN_KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"a span is a name, or a table with one of {', '.join(_SPAN_KINDS)}")
        if self.without and not self.subtree:
            raise ValueError("only a subtree can be without some dependents")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The words of the pattern on which it stands."""
        return self.between or self.stretch or (self.word or self.subtree or "",)


Span = Annotated[SpanRule, BeforeValidator(_as_span)]


class TargetRule(StrictModel):
    """A target of each match. Its label is `label`, or the value of a `feature` such as V.Number."""

    span1: Span
    span2: Span | None = None
    label: str | None = None
    feature: str | None = Field(default=None, pattern=_REFERENCE)

    @model_validator(mode="after")
    def _has_one_label(self) -> Self:
        if (self.label is None) == (self.feature is None):
            raise ValueError('a target has either a label, or a feature such as "V.Number"')
        return self

    @property
    def spans(self) -> tuple[SpanRule, ...]:
        """One for a vertex, and two for an edge."""
        return (self.span1, self.span2) if self.span2 else (self.span1,)


class Rule(StrictModel):
    """A request, and the targets and the pairs that each of its matches gives."""

    name: str = ""
    match: str
    targets: tuple[TargetRule, ...] = Field(min_length=1, max_length=20)
    pairs: tuple[PairRule, ...] = Field(default=(), max_length=20)


class NegativeRule(StrictModel):
    """Edges that share the end `keep` with a target, and have any other word at the other end."""

    label: str
    keep: Literal["span1", "span2"] = "span1"


class Rules(StrictModel):
    """The keys of a task's file that are not its schema's. The manual's page on own tasks describes each."""

    rules: tuple[Rule, ...] = Field(min_length=1, max_length=MAX_RULES)
    lists: dict[str, tuple[str, ...]] = {}
    otherwise: str | None = None
    negatives: Annotated[NegativeRule | None, BeforeValidator(_as_negatives)] = None
    balance: Names | None = None
    language: Annotated[str, AfterValidator(language_code)] | None = None
    background: Names | None = None
    pair_conditions: str = ""


def _list_file(name: str, folder: Path) -> Path:
    """The file of a word list, which must be a .txt file in or below the task's folder.

    A task from a stranger must not read the user's other files, since its lists end up in the dataset.
    """
    is_hidden = any(part.startswith(".") for part in Path(name).parts)
    is_plain = name.lower().endswith(".txt") and name.isprintable() and not is_hidden and not Path(name).is_absolute()
    file = (folder / name).resolve() if is_plain else None
    if not file or file.suffix.lower() != ".txt" or not file.is_relative_to(folder.resolve()):
        raise InputError(f"the word list {name!r} must be a .txt file in the task's own folder, or in one below it")
    if not file.is_file():
        raise InputError(f"the word list {name!r} is not there, in {folder}")
    if file.stat().st_size > MAX_LIST_BYTES:
        raise InputError(f"the word list {name!r} is larger than the limit of {MAX_LIST_BYTES:,} bytes")
    return file


def read_word_list(file: Path) -> list[str]:
    """Read a list with an entry a line. Empty lines, and those that start with # and a space, are passed over."""
    lines = (line.strip() for line in read_lines(file, "utf-8-sig"))
    return sorted({line for line in lines if line and not line.startswith("# ")})


def with_lists_inlined(settings: Json, folder: Path) -> Json:
    """The settings, with the words of each list that names a file in place of that name."""
    lists = settings.get("lists")
    if not isinstance(lists, dict):
        return settings
    inlined = {
        name: read_word_list(_list_file(words, folder)) if isinstance(words, str) else words
        for name, words in lists.items()
    }
    return settings | {"lists": inlined}
