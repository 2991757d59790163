"""What only a dataset's makers can say of it: its name, version, authors, licence, citation and intended use."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from recast.core.config import Names, StrictModel
from recast.core.errors import InputError, describe, require_version
from recast.dataset.folder import Dataset
from recast.storage.reading import read_settings

RELEASE_FILE = "release.toml"
RELEASE_VERSION = 1
_LICENCE = AliasChoices("licence", "license")


def _as_version(given: Any) -> Any:
    if isinstance(given, float):  # TOML would read 1.10 as 1.1.
        raise ValueError('write it in quotes, as in "1.0.0"')
    return str(given) if isinstance(given, int) else given


class SourceTerms(StrictModel):
    """A corpus that the dataset draws on, and that recast does not know by itself."""

    credit: str = Field(min_length=1)
    licence: str = Field(default="", validation_alias=_LICENCE)


class Release(StrictModel):
    """The details under which a dataset is published. Each may be left out.

    Attributes:
        name, version, authors, date, url: as they should be cited.
        licence: an identifier such as "CC-BY-4.0".
        citation: BibTeX, or plain text.
        description, intended_use: paragraphs for the card.
        limits: known limits, besides those that recast can count.
        sources: the `credit` and the `licence` of each corpus that recast does not know.
        name_reviewers: keep the names of reviewers and annotators, and their notes.
    """

    format_version: int = RELEASE_VERSION
    name: str = ""
    version: Annotated[str, BeforeValidator(_as_version)] = ""
    authors: Names = ()
    date: datetime.date | None = None
    url: str = ""
    licence: str = Field(default="", validation_alias=_LICENCE)
    citation: str = ""
    description: str = ""
    intended_use: str = ""
    limits: Names = ()
    sources: tuple[SourceTerms, ...] = ()
    name_reviewers: bool = False


ReleaseLike = str | Path | Mapping[str, Any] | Release


def load_release(release: ReleaseLike | None, dataset: Dataset) -> Release | None:
    """The details that are given, or else those of the dataset's own release.toml, if it has one."""
    if release is None:
        release = dataset.folder / RELEASE_FILE
        if not (dataset.path.is_dir() and release.is_file()):
            return None
    if isinstance(release, Release):
        return release
    where = "the release" if isinstance(release, Mapping) else release
    settings = release if isinstance(release, Mapping) else read_settings(Path(release))
    require_version(settings.get("format_version", RELEASE_VERSION), RELEASE_VERSION, where)
    try:
        return Release.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error
