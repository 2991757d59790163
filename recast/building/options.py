"""The options of a build, and the parser that they name."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from recast.building.pair_making import PairOptions
from recast.core.config import Config, Name, Names, Usage
from recast.dataset.selection import Selection
from recast.models.spacy_models import DEFAULT_MODEL
from recast.parsing.parser import Parser, ParserOptions, load_parser
from recast.sources.options import BuildReadOptions
from recast.tasks.options import TaskOptions
from recast.tasks.task import Task


class ParserChoice(Config):
    """The option that names the parser."""

    parser: Annotated[Name, Usage(path=True)] = Field(
        default=DEFAULT_MODEL,
        description="A spaCy model's name or folder, stanza, tokens, or another installed parser. "
        "Other languages get their own spaCy model.",
    )


class Work(Config):
    """The option that says how many processes to use."""

    jobs: Annotated[int | None, Usage(incidental=True)] = Field(
        default=None, ge=1, description="Processes that parse and annotate. By default a long build uses every core."
    )


class BuildOptions(ParserChoice, Work, Selection):
    """The options of a build, besides those of its sources, its task and its parser."""

    split: str = Field(
        default="80/10/10", description="Shares of train, val and test; none; or source, for the source's own splits."
    )
    limit: int | None = Field(default=None, ge=1, description="Keep a sample of at most this many records.")
    balance: Annotated[Names, Usage(metavar="KEY,...", commas=True)] = Field(
        default=(),
        description="Leave out targets until the labels are balanced within each word, upos, position, distance, "
        "nearby word (word-1, word+2) or word that a pattern names (V.lemma).",
    )
    scheduler: Annotated[str | None, Usage(metavar="ADDRESS", incidental=True)] = Field(
        default=None, description="Run on this Dask scheduler's workers."
    )
    max_crashes: Annotated[float, Usage(incidental=True)] = Field(
        default=0.05, ge=0, le=1, description="Fail if the parser or the annotator crashes on more than this share."
    )


BUILD_CONFIGS = (BuildOptions, PairOptions, BuildReadOptions, TaskOptions)


def parser_for(task: Task, options: Mapping[str, Any]) -> Parser:
    """The parser that the options name. If the task declares a `device` or the like, it keeps that to itself."""
    redeclared = {name for name in ParserOptions.model_fields if task.options.redeclares(name)} - {"pretokenized"}
    shared = {name: value for name, value in options.items() if name not in redeclared}
    return load_parser(ParserChoice.pick(options).parser, **shared)


def is_default_parser(parser: Parser) -> bool:
    """Whether it is the default one, with its default settings."""
    return parser.name == DEFAULT_MODEL and parser.options.correct_trees and not parser.options.accurate
