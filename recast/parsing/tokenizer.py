"""spaCy's rules for dividing a text into tokens, as a parser that needs no model."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from typing_extensions import override

from recast.annotation.given import Layer
from recast.annotation.sentence import ROOT, Sentence, Word
from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH, language_code, language_name
from recast.models.spacy_models import PIPELINES
from recast.parsing import OTHER_TREES
from recast.parsing.parser import Parser, SpacyOptions

_ANY_LANGUAGE = "xx"
# By default spaCy divides Korean with a program that pip does not install. Its Korean pipelines use these rules.
_SETTINGS = {"ko": {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}}


class Tokenizer(Parser):
    """The parser `tokens:CODE`. Its words have no tags, and each is a root."""

    Options = SpacyOptions

    @property
    @override
    def language(self) -> str:
        return language_code(self.argument or ENGLISH)

    @override
    def lacks(self, layer: Layer) -> str:
        if self.language in PIPELINES:
            return f"the parser {self.name} gives only tokens"
        return (
            f"there are only tokens for {language_name(self.language)}; name a spaCy model or stanza with --parser, "
            f"or give a treebank. recast fetches pipelines for {', '.join(PIPELINES)}"
        )

    @override
    def describe(self) -> Json:
        return {
            "name": f"spaCy's tokenizer ({self.language})",
            "version": version("spacy"),
            "pretokenized": self.options.pretokenized,
            "conversion": str(OTHER_TREES),
        }

    @override
    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        return [_bare_sentence(self._tokens(text)) for text in texts]

    def _tokens(self, text: str) -> list[str]:
        if self.options.pretokenized:
            return text.split()
        # A few of spaCy's tokens hold a space, as Spanish "EE. UU." does. A record's cannot.
        return [piece for token in _blank_pipeline(self.language).make_doc(text) for piece in token.text.split()]


def _bare_sentence(tokens: Sequence[str]) -> Sentence:
    return Sentence([Word(index, token, token.lower(), "_", "", ROOT, "") for index, token in enumerate(tokens)])


@cache
def _blank_pipeline(language: str) -> Any:
    """That of the language or, if spaCy has no rules for it, the one that divides at spaces and punctuation."""
    import spacy

    known = language if find_spec(f"spacy.lang.{language}") else _ANY_LANGUAGE
    try:
        return spacy.blank(known, config=_SETTINGS.get(known, {}))
    except ImportError as error:
        problem = f"spaCy needs another package for {language_name(language)} ({first_line(error)})"
        raise InputError(f"{problem}; or put spaces between the words, and pass --pretokenized") from error
