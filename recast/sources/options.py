"""How to read a source."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recast.core.config import Config, Names, Usage
from recast.core.languages import LanguageOption

Encoding = Annotated[str, Field(description="Of the input, such as cp1252 or utf-16.")]


def _as_pairs(given: Any) -> Any:
    """Strings of the form COLUMN=VALUE, from one or several such, or from a dict of values or of lists of them."""
    if isinstance(given, Mapping):
        written: list[str] = []
        for column, values in given.items():
            listed = values if isinstance(values, list | tuple) else [values]
            written += [f"{column}={value}" for value in listed]
        return tuple(written)
    pairs = (given,) if isinstance(given, str) else tuple(given)
    if wrong := [pair for pair in pairs if not re.fullmatch(r"[^=]+=.+", str(pair))]:
        raise ValueError(f"{wrong[0]!r} is not of the form COLUMN=VALUE")
    return pairs


_Column = Annotated[str, Field(coerce_numbers_to_str=True)]  # A column's number may stand for its name.


class LabelOption(Config):
    """The option that gives a label to input without one."""

    label: str | None = Field(default=None, description="The NLI label of input that has no label column.")


class ReadOptions(LanguageOption, LabelOption):
    """The options of every command that reads sources."""

    encoding: Encoding = "utf-8-sig"
    format: Annotated[str | None, Usage(metavar="NAME")] = Field(
        default=None, description="Of the files, such as bio or conllu, if their names and first lines do not tell."
    )
    columns: Annotated[dict[str, _Column], Usage("--column", "ROLE=NAME")] = Field(
        default={}, description="Map a column, as in text=Review, split=Part or tags=3."
    )
    label_names: Annotated[tuple[str, ...], Usage(commas=True)] = Field(
        default=(), description="The names of labels 0, 1, 2..., with commas between."
    )
    plain_text: bool = Field(default=False, description="Take each line of a file as a text, whatever it looks like.")
    parallel: bool = Field(
        default=False, description="The sources are line-parallel files: premises, hypotheses, and then labels."
    )
    documents: bool = Field(default=True, description="Keep the sentences of a source's document in one split.")

    def columns_in_use(self) -> list[str]:
        """The columns that other options than `columns` name."""
        return []


class BuildReadOptions(ReadOptions):
    """The options with which a build reads its sources."""

    holdout: Annotated[tuple[str, ...], BeforeValidator(_as_pairs), Usage(metavar="COLUMN=VALUE")] = Field(
        default=(),
        description="Matching rows form the split VALUE, which is only ever tested on. A word that a pattern names may "
        "stand for the column: V.lemma=want, V.lemma=want,try or, for a share of its values, V.lemma=20%.",
    )
    keep: Annotated[Names, Usage(metavar="COLUMN")] = Field(
        default=(), description="Carry a source column into info.fields."
    )

    def columns_in_use(self) -> list[str]:
        """The kept columns, and those that hold rows out."""
        return [*self.keep, *(pair.partition("=")[0] for pair in self.holdout)]
