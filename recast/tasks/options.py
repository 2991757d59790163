"""The options that every task has. A task with more subclasses them."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from recast.core.config import Usage
from recast.core.json_rows import Json
from recast.models.wordnet import load_wordnet
from recast.parsing.parser import ParserOptions
from recast.storage.hashes import file_hash
from recast.storage.text_files import read_lines


class FileText(str):
    """A file's content, read once, so that workers need no shared disk."""

    name: str
    sha256: str


def _read(path: Any) -> FileText | None:
    if isinstance(path, FileText) or not path:
        return path or None
    text = FileText("".join(read_lines(Path(path), "utf-8-sig")))
    text.name = Path(path).name
    text.sha256 = file_hash(Path(path))
    return text


def _described(text: FileText | None) -> Json | None:
    return None if text is None else {"name": text.name, "sha256": text.sha256}


def _wordnet_version(used: bool) -> str | None:
    return load_wordnet().get_version() if used else None


FileOption = Annotated[str | None, PlainValidator(_read), PlainSerializer(_described), Usage(metavar="FILE", path=True)]


class TaskOptions(ParserOptions):
    """The options that every task has, as `item.options`. Subclass it to add your own."""

    seed: Annotated[int, Field(description="Seed of all that is drawn at random.")] = 0
    wordnet: Annotated[bool, PlainSerializer(_wordnet_version)] = Field(
        default=False, description="Use WordNet, through NLTK."
    )
    cache: Annotated[bool, Usage(incidental=True)] = Field(
        default=True, description="Keep parses and models' annotations for later builds."
    )
    for_one_text: ClassVar[Json] = {}  # the defaults that are different in `annotate`

    @model_validator(mode="after")
    def _find_wordnet(self) -> Self:
        if self.wordnet:
            load_wordnet()
        return self
