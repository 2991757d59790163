"""The interface of a parser, and finding one by name."""

from abc import abstractmethod
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from recast.annotation.given import Layer
from recast.annotation.sentence import Sentence
from recast.core.component import Component, make_component
from recast.core.config import takes
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.core.registry import Registry, subclass_of
from recast.models.encoder import DeviceOptions
from recast.models.spacy_models import DEFAULT_MODEL


class ParserOptions(DeviceOptions):
    """The options that every parser has. The device and the number type are those of every model that annotates."""

    pretokenized: bool = Field(default=False, description="Take the text's own spaces as its tokens.")
    accurate: bool = Field(
        default=False,
        description="Find trees, roles and gaps from one pass of RoBERTa-base. It is fetched, and is much slower.",
    )


class SpacyOptions(ParserOptions):
    """The options of a spaCy model as a parser."""

    correct_trees: bool = Field(
        default=True, description="Pass the trees of en_core_web_sm, _md and _lg through the learned corrector."
    )

    @model_validator(mode="after")
    def _refuse_opposites(self) -> Self:
        if self.accurate and not self.correct_trees:
            raise ValueError("--accurate works by correcting the trees, so it cannot go with --no-correct-trees")
        return self


class Parser(Component):
    """A model that turns texts into Universal Dependencies sentences. `load_parser` makes one.

    A subclass writes `parse`. It may travel to a worker, so it loads its model late.
    """

    Options = ParserOptions
    can_be_accurate: ClassVar[bool] = False  # Whether it does anything about the option `accurate`.

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        if self.options.accurate and not self.can_be_accurate:
            raise InputError(f"--accurate corrects the trees of a spaCy model, and cannot be used with {name}")

    @property
    def language(self) -> str | None:
        """The code of the one language that it knows. With None, it is given texts in any."""
        return None

    def lacks(self, layer: Layer) -> str | None:
        """Why it cannot find this layer, if it cannot. It is asked after `prepare`."""
        return None

    def prepare(self, progress: Progress) -> None:
        """Fetch what is missing, before any worker needs it."""

    def models(self) -> dict[str, Json]:
        """The `revision` of each transformer that it reads, by name, so that probing one on these labels warns."""
        return {}

    @abstractmethod
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        """Each text is words separated by single spaces, and its sentence's tokens must spell it."""


PARSERS: Registry[type[Parser]] = Registry(
    "parser",
    {
        "spacy": "recast.parsing.spacy_parser:SpacyParser",
        "stanza": "recast.parsing.stanza_parser:StanzaParser",
        "tokens": "recast.parsing.tokenizer:Tokenizer",
    },
    subclass_of(Parser),
)


@takes(SpacyOptions)
def load_parser(name: str = DEFAULT_MODEL, **options: Any) -> Parser:
    """A parser, which turns texts into Universal Dependencies sentences. Its model is loaded when it first parses.

    Args:
        name: a spaCy model's name or folder, "stanza[:LANGUAGE]", "tokens[:LANGUAGE]", or another package's parser.

    Returns:
        The Parser.

    Example:
        >>> (sentence,) = recast.load_parser().parse(["No dog barked."])
        >>> [word.deprel for word in sentence]
        ['det', 'nsubj', 'root', 'punct']
    """
    return make_component(PARSERS, name, "spacy", options)


def installed_version(package: str, *, extra: str) -> str:
    """The version of a package that a parser needs. If it is missing, the error names recast's extra that has it."""
    from importlib.metadata import PackageNotFoundError

    try:
        return version(package)
    except PackageNotFoundError as error:
        raise InputError(f"this parser needs {package}; install recast with its [{extra}] extra") from error
