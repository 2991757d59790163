"""The language of a source, as a code such as "de"."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, Field

from recast.core.config import Config, Usage
from recast.core.errors import InputError

ENGLISH = "en"
_SHORT_CODE_LENGTH = 2
_CODE = re.compile(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]{2,8})*")
# As Universal Dependencies, CorefUD and Universal Propositions name their files: de_pud-ud-test.conllu.
_FILE_NAME = re.compile(r"([a-z]{2,3})(_\w+)?-(ud|sud|up|corefud)-(train|dev|test|mini)")


def language_code(given: str) -> str:
    """The usual code for "de", "DE", "deu", "de-AT" or "German"."""
    from babel.core import get_global

    given = given.strip()
    if found := _CODE.fullmatch(given):
        code = found[1].lower()
        if len(code) == _SHORT_CODE_LENGTH:
            return code
        return get_global("language_aliases").get(code, code).partition("_")[0]
    for code, name in _names().items():
        if name.casefold() == given.casefold():
            return code.partition("_")[0]
    raise InputError(f"{given!r} is no language; give a code such as de, zh or grc")


class LanguageOption(Config):
    """The option that names the language of the texts."""

    language: Annotated[
        str | None, AfterValidator(lambda code: code and language_code(code)), Usage(metavar="CODE")
    ] = Field(default=None, description="Of the texts, as in de. It chooses the parser. A UD file's name gives it too.")


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    return dict(Locale(ENGLISH).languages)


def language_name(code: str) -> str:
    """A language's name and code, as in "German (de)", or the code alone if its name is not known."""
    return f"{_names()[code]} ({code})" if code in _names() else code


def languages_text(codes: Iterable[str]) -> str:
    """A dataset's languages, as in "German (de) and French (fr)"."""
    return " and ".join("a language that was not named" if code == "und" else language_name(code) for code in codes)


def language_in(file_name: str) -> str | None:
    """The language that a treebank's file is named for."""
    found = _FILE_NAME.match(file_name)
    return found[1] if found else None
