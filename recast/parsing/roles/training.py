"""`roles train`: a role labeller from PropBank data."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from recast.annotation.examples import Example
from recast.annotation.sentence import UNKNOWN_HEAD, Role, Sentence
from recast.core.errors import DataError, InputError, describe
from recast.core.progress import Progress, silent
from recast.formats.common.columns.roles import propbank_label
from recast.formats.jsonl import json_lines
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions
from recast.models.spacy_models import DEFAULT_MODEL
from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.given_roles import with_given_roles
from recast.parsing.parser import Parser, load_parser
from recast.sources.options import ReadOptions
from recast.sources.reader import Source, SourceReader, expand
from recast.storage.text_files import suffix

EPOCHS = 30
LEAST_SENTENCES = 20
_PARSED_AT_ONCE = 500
_NO_ROLE = re.compile(r"([CR]-)?(V|REL)|LINK-\w+")  # The predicate itself, and links between arguments.


class _Argument(BaseModel):
    label: str
    head: int | None = Field(default=None, ge=0)
    span: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _have_a_place(self) -> Self:
        if self.head is None and self.span is None:
            raise ValueError("an argument needs a head or a span")
        return self

    @field_validator("label")
    @classmethod
    def _spell_as_propbank(cls, label: str) -> str:
        spelt = propbank_label(label.upper())
        if "ARG" not in spelt and not _NO_ROLE.fullmatch(spelt):
            raise ValueError(f"{label!r} is not one of PropBank's labels, such as ARG0, A0 or ARGM-TMP")
        return spelt


class _Frame(BaseModel):
    predicate: int = Field(ge=0)
    roleset: str = Field(pattern=r"^\S+$")
    arguments: list[_Argument]


class _Line(BaseModel):
    words: list[Annotated[str, Field(pattern=r"^\S+$")]] = Field(min_length=1)
    frames: list[_Frame]
    annotated: Literal["all", "verbs", "listed"] = "all"

    @model_validator(mode="after")
    def _stay_inside(self) -> Self:
        arguments = [argument for frame in self.frames for argument in frame.arguments]
        words = [frame.predicate for frame in self.frames] + [argument.head or 0 for argument in arguments]
        if max(words, default=0) >= len(self.words):
            raise ValueError("a predicate or a head lies outside the words")
        if any(a.span and not 0 <= a.span[0] < a.span[1] <= len(self.words) for a in arguments):
            raise ValueError("a span is empty or lies outside the words")
        return self


@dataclass(frozen=True)
class FramedWords:
    """A sentence of PropBank data before it is parsed. The fields are those of a RoleExample."""

    words: tuple[str, ...]
    rolesets: dict[int, str]
    roles: list[Role]
    annotated: Literal["all", "verbs", "listed"] = "all"


def framed_row(row: object) -> FramedWords:
    """One line of words and frames. Raises pydantic's ValidationError."""
    line = _Line.model_validate(row)
    roles = []
    for frame in line.frames:
        for argument in (argument for argument in frame.arguments if "ARG" in argument.label):
            head = UNKNOWN_HEAD if argument.head is None else argument.head
            roles.append(Role(frame.predicate, head, argument.label, "", argument.span, frame.roleset))
    rolesets = {frame.predicate: frame.roleset for frame in line.frames}
    return FramedWords(tuple(line.words), rolesets, roles, line.annotated)


def _framed_lines(path: Path, encoding: str) -> Iterator[FramedWords]:
    for number, row in json_lines(path, encoding):
        try:
            yield framed_row(row)
        except ValidationError as error:
            raise InputError(f"{path}:{number}: {describe(error)}") from error


def _tree_of(example: Example, parser: Parser) -> Sentence:
    if example.conllu:
        return sentence_from_conllu(example.conllu, example.roles)
    if example.roles is None:
        raise InputError(f"{example.source}: has neither roles nor a tree; give a CoNLL file or frames as .jsonl")
    (parsed,) = parser.parse(example.texts)
    return with_given_roles(parsed, parsed.tokens, example.roles)


def _read(
    sources: Source | Iterable[Source], encoding: str, parser: Parser
) -> tuple[list[FramedWords], dict[tuple[str, ...], Sentence]]:
    """The sentences that have roles, and the trees that the sources give, by their words."""
    framed: list[FramedWords] = []
    given = {}
    for source in expand(sources):
        if isinstance(source, Path) and suffix(source) == ".jsonl":
            framed += _framed_lines(source, encoding)
            continue
        for example in SourceReader([source], ReadOptions(encoding=encoding)):
            tree = _tree_of(example, parser)
            if example.conllu:
                given[tuple(tree.tokens)] = tree
            if tree.roles is not None:
                rolesets = {role.predicate: role.roleset or f"{tree[role.predicate].lemma}.01" for role in tree.roles}
                framed.append(FramedWords(tuple(tree.tokens), rolesets, tree.roles))
    return framed, given


def _pinned(encoder: str) -> str:
    """The network's weights fit one revision's vectors only."""
    if Path(encoder).is_dir():
        raise InputError(f"--encoder {encoder}: a folder can change or move; name a model on the Hub")
    return f"{encoder.partition('@')[0]}@{Checkpoint(encoder).revision}"


def train_role_model(
    sources: Source | Iterable[Source],
    out: str | Path,
    *,
    epochs: int = EPOCHS,
    parser: str = DEFAULT_MODEL,
    encoder: str | None = None,
    encoding: str = "utf-8-sig",
    force: bool = False,
    progress: Progress = silent,
) -> Path:
    """Train a role labeller, for use with `--roles FILE`.

    It learns from the parser's own trees, as it will meet them, and from any tree that a source has of the same words.

    Args:
        sources: JSON Lines of words and frames, or CoNLL files with roles or trees.
        out: the file to write.
        epochs: passes over the data.
        parser: the one whose trees it will meet.
        encoder: a Hub model whose frozen vectors it also reads, in training and whenever it labels.
        encoding: of the sources.
        force: replace a labeller that is already at `out`.
        progress: is told how far the parsing and the training have come.

    Returns:
        The path of the file.
    """
    from recast.parsing.learned.context import Context
    from recast.parsing.learned.network import Schedule, Shape
    from recast.parsing.roles.examples import RoleExample
    from recast.parsing.roles.labeller import Labeller

    Labeller.check_place(Path(out))
    if Path(out).exists() and not force:
        raise InputError(f"{out}: already exists; pass --force to replace it")
    # A corrected tree of a sentence that the corrector was trained on is too good, so the uncorrected one is used too.
    parsers = [load_parser(parser, pretokenized=True, correct_trees=correct) for correct in (True, False)]
    parsers[0].prepare(progress)
    context = Context(encoder=_pinned(encoder)) if encoder else None
    framed, given = _read(sources, encoding, parsers[0])
    if sum(bool(sentence.roles) for sentence in framed) < LEAST_SENTENCES or epochs < 1:
        raise DataError(f"training needs at least {LEAST_SENTENCES} sentences with roles, and one epoch")

    examples = []
    for start in range(0, len(framed), _PARSED_AT_ONCE):
        progress("Parsing", start, len(framed))
        some = framed[start : start + _PARSED_AT_ONCE]
        texts = [" ".join(sentence.words) for sentence in some]
        corrected, uncorrected = (each.parse(texts) for each in parsers)
        vectors = context.vectors(corrected, DeviceOptions()) if context else [None] * len(some)
        for sentence, encoded, *trees in zip(some, vectors, corrected, uncorrected):
            if sentence.words in given:
                trees.append(given[sentence.words])
            examples.append(RoleExample(trees, sentence.rolesets, sentence.roles, sentence.annotated, encoded))
    labeller = Labeller.fit(examples, shape=Shape(context=context), schedule=Schedule(epochs=epochs), progress=progress)
    return labeller.save(out)
