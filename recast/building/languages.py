"""Choosing a parser for a language, and refusing what the task's rules or that parser are not made for."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from recast.annotation.examples import Example
from recast.annotation.given import Layer
from recast.building.items import texts_to_parse
from recast.core.errors import InputError
from recast.core.languages import ENGLISH, LanguageOption, language_name
from recast.core.progress import Progress
from recast.models.spacy_models import PIPELINES
from recast.parsing.parser import Parser
from recast.tasks.task import Task

_TAKE_A_LANGUAGE = ("stanza", "tokens")  # after a colon


def needed_layer(task: Task, keys: Collection[str] = ()) -> Layer | None:
    """What a parser must find for a build of the task that selects by these keys. None if tokens are enough."""
    annotator = task.annotator
    if annotator.takes in ("tags", "features", "names"):
        return annotator.takes
    if annotator.uses == "tokens":
        return "tags" if any(key == "upos" or ".lemma" in key for key in keys) else None
    return annotator.uses


def with_parser(options: Mapping[str, Any], layer: Layer | None) -> Mapping[str, Any]:
    """The options, with a parser that finds the layer in their language, unless they name a model themselves."""
    language = LanguageOption.pick(options).language
    named = options.get("parser")
    if not language or language == ENGLISH:
        return options
    if named in (None, "spacy"):
        named = PIPELINES[language] if layer and language in PIPELINES else f"tokens:{language}"
    return {**options, "parser": f"{named}:{language}" if named in _TAKE_A_LANGUAGE else named}


def _require_rules(task: Task, example: Example) -> None:
    of_rules = task.annotator.language
    if example.language and of_rules not in (None, example.language) and not task.finds_in_source(example):
        raise InputError(
            f"{example.source or 'the text'}: is in {language_name(example.language)}, and {task.schema.name} rests on "
            f"rules for {language_name(of_rules or '')}; `recast tasks` shows which tasks take any language"
        )


def _require_language(parser: Parser, task: Task, example: Example) -> None:
    language = example.language or task.annotator.language or ENGLISH
    if parser.language in (None, language):
        return
    problem = f"{parser.name} is a parser for {language_name(parser.language or '')}"
    if not example.language and language == ENGLISH:
        raise InputError(f"{problem}; if the texts are in that language, pass --language {parser.language}")
    raise InputError(
        f"{example.source or 'the text'}: is in {language_name(language)} and must be parsed for {task.schema.name}, "
        f"but {problem}; pass --language {language}, and no other language's --parser"
    )


def in_known_languages(
    examples: Iterable[Example], task: Task, parser: Parser, layer: Layer | None, progress: Progress
) -> Iterator[Example]:
    """The examples, up to one that the task's rules or the parser are not made for. That is an error.

    Args:
        examples: the rows. The parser is not even fetched while they bring their own annotation.
        task: whose rules may be for one language.
        parser: for the rows that need one.
        layer: what it must find.
        progress: is told when a model is being fetched.
    """
    parsed_languages: set[str | None] = set()
    for example in examples:
        _require_rules(task, example)
        if example.language not in parsed_languages and texts_to_parse(task, example):
            parsed_languages.add(example.language)
            _require_language(parser, task, example)
            parser.prepare(progress)
            if layer and (reason := parser.lacks(layer)):
                raise InputError(f"{task.schema.name} needs {layer}, but {reason}")
        yield example
