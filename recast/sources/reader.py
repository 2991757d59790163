"""From the sources that a user names to one stream of examples with unique ids."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count as count_from
from pathlib import Path
from typing import Any

from recast.annotation.examples import Example
from recast.annotation.given import Layer
from recast.annotation.records import Rejection
from recast.core.errors import MAX_SENTENCE_CHARACTERS, MAX_SENTENCE_WORDS, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json, Row
from recast.core.languages import language_in
from recast.core.split_names import split_in, split_name
from recast.core.text import letters
from recast.formats import added_readers
from recast.formats.common.format import Use
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import Layout, Unrecognised, read_label
from recast.formats.hf.reading import hub_revision, hub_splits
from recast.sources.finding import Source, found_in, source_format
from recast.sources.in_memory import Rows, as_sources
from recast.sources.misreading import named_source_format, real_texts, refuse_tools_file
from recast.sources.options import ReadOptions
from recast.sources.parallel import joined_rows, parallel_sets
from recast.sources.tables import TableReader
from recast.storage.first_seen import FirstSeen
from recast.storage.hashes import file_hash
from recast.storage.text_files import suffix

logger = logging.getLogger(__name__)

MAX_SIGNS_IN_A_ROW = 200
PLAIN_TEXT = "plain-text"
ENOUGH_DOCUMENTS = 10
_COLUMNS_OF_PAIRS = "--column premise=NAME --column hypothesis=NAME"
_COLUMNS_OF_LAYER = {
    "names": "--column word=NAME --column tags=NAME, or numbers, for a word on each row, or else --column text=NAME",
    "tags": "--column word=NAME --column pos=NAME, or numbers, for a word on each row, or else --column text=NAME",
}
ANNOTATED_LAYOUTS = ("conllu", "bio", "trees", "tagged-tokens", "tokens", "words")


def expand(sources: Any) -> list[Source | Rows]:
    """The files, `hf:` names and rows in memory that some sources stand for, with folders opened."""
    return list(found_in(as_sources(sources), any_suffix=True))


@dataclass
class SourceReader:
    """A stream of the examples of some sources. It can be iterated once.

    Attributes:
        wants_pairs: whether the task reads premises and hypotheses, which decides the advice in an error.
        described: each source's name, hash, layout, language and credit, for the manifest. It fills as they are read.
        wanted: the layer of annotation that the task takes from its sources.
        any_relations: whether the task can read trees with other relations than those of Universal Dependencies.
    """

    sources: Any
    options: ReadOptions = field(default_factory=ReadOptions)
    wants_pairs: bool = False
    described: list[Json] = field(default_factory=list)
    wanted: Layer | None = None
    any_relations: bool = False

    def __post_init__(self) -> None:
        named = as_sources(self.sources)
        self._parallel = parallel_sets(named, self.options) if self.options.parallel else []
        self._splits = found_in(list(chain(*self._parallel)) or named, any_suffix=bool(self.options.format))
        self.sources = list(self._splits)

    @property
    def _format(self) -> str | None:
        """The name of the files' format, if the user gave it."""
        return self.options.format or (PLAIN_TEXT if self.options.plain_text else None)

    def named_splits(self) -> dict[str, str | None]:
        """For each source, the split that its name gives it. That of a whole Hub dataset is "several"."""
        named: dict[str, str | None] = {}
        for source, split in self._splits.items():
            if isinstance(source, str):
                named[source] = source.removeprefix("hf:").partition(":")[2] or "several"
            else:
                named[str(source) if isinstance(source, Path) else source.name] = split
        return named

    def _parts(self) -> Iterator[tuple[Iterator[Example], str | None]]:
        """Each source's examples, and the split that its name gives them."""
        if self._parallel:
            yield from map(self._parallel_part, self._parallel)
            return
        names = _distinct_names(source for source in self.sources if isinstance(source, Path))
        for source in self.sources:
            if isinstance(source, Path):
                self.described.append({"name": names[source], "sha256": file_hash(source), "rows": 0})
                yield self._file_examples(source), self._splits[source]
            elif isinstance(source, Rows):
                self.described.append({"name": source.name, "rows": 0})
                yield self._table(source.name).keyed(self._hashed(source.rows), source.name), source.split
            else:
                yield from self._hub_parts(source)

    def _parallel_part(self, files: list[Path]) -> tuple[Iterator[Example], str | None]:
        name = " + ".join(file.name for file in files)
        self.described.append({"name": name, "sha256": identity_of(list(map(file_hash, files))), "rows": 0})
        premises = files[0]
        examples = self._table(premises.name).keyed(joined_rows(files, self.options.encoding), name)
        return examples, split_in(premises.name) or self._splits[premises]

    def _hub_parts(self, source: str) -> Iterator[tuple[Iterator[Example], str | None]]:
        config = source.partition("#")[2].partition(":")[0] or None
        self.described.append({"name": source, "config": config, "revision": hub_revision(source), "rows": 0})
        for name, rows in hub_splits(source):
            yield self._table(name).keyed(self._hashed(rows), name), split_name(name.rpartition(":")[2])

    def _hashed(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass rows on while hashing them, since rows that come from no file are known by their content."""
        for row in rows:
            self.described[-1]["content"] = identity_of(self.described[-1].get("content"), row)
            yield row

    def __iter__(self) -> Iterator[Example]:
        try:
            yield from self._examples()
        except Unrecognised as error:
            advice = _COLUMNS_OF_LAYER.get(self.wanted or "", "--column text=NAME")
            if self.wants_pairs:
                advice = _COLUMNS_OF_PAIRS
            elif not self.wanted:
                advice += f", or {_COLUMNS_OF_PAIRS}"
            raise InputError(f"{error}; name yours with {advice}") from error
        except RecursionError as error:
            raise InputError(
                f"{self.described[-1]['name']}: a value is nested too deeply to read; drop that column"
            ) from error

    def _examples(self) -> Iterator[Example]:
        ids = FirstSeen()
        source_by_first_row: dict[tuple[str, ...], str] = {}
        for examples, split in self._parts():
            described = self.described[-1]
            is_file = "sha256" in described
            language = self.options.language or language_in(
                Path(described["name"]).name if is_file else described["name"]
            )
            if language:
                described["language"] = language
            says_what_is_text = self._format == PLAIN_TEXT or "text" in self.options.columns
            checked = examples if says_what_is_text else real_texts(examples)
            for number, example in enumerate(checked):
                if number == 0:
                    first_row = tuple(map(letters, example.texts))
                    earlier = source_by_first_row.setdefault(first_row, described["name"])
                    _warn_of_twin(earlier, described)
                example.id = _claim_id(example, ids)
                example.split = split
                example.language = language
                example.texts = tuple(" ".join(text.split()) for text in example.texts)
                example.rejection = example.rejection or unusable(example)
                if not self.options.documents:
                    example.shares = tuple(key for key in example.shares if not key.startswith("document:"))
                described["rows"] += 1
                yield example

    def _file_examples(self, path: Path) -> Iterator[Example]:
        file = InputFile(
            path,
            self.options.encoding,
            columns=self.options.columns,
            further_columns=self.options.columns_in_use(),
            label_names=self.options.label_names,
            wanted=self.wanted,
            any_relations=self.any_relations,
            is_one_of_many=len(self.sources) >= ENOUGH_DOCUMENTS,
        )
        if self._format:
            its_format = named_source_format(self._format)
        else:
            refuse_tools_file(file)
            its_format = source_format(file)
        if its_format.serves(Use.TABLE):
            yield from self._table(path.name).examples(its_format.read_table(file))
            return
        self._note(Layout(its_format.layout))
        for role in self.options.columns.keys() - its_format.column_roles:
            logger.warning("%s has no column for the role %s, so --column does nothing for it", path.name, role)
        label = read_label(self.options.label or "", self.options.label_names)
        for example in its_format.read_examples(file):
            example.label = example.label or label
            yield example

    def _table(self, name: str) -> TableReader:
        return TableReader(name, self.options, self._note, self.wanted)

    def _note(self, layout: Layout) -> None:
        self.described[-1].update(layout=layout.name, credit=layout.credit, licence=layout.licence)


def _distinct_names(files: Iterable[Path]) -> dict[Path, str]:
    """Each file's name, after as many of its folders as tell it from other files of that name."""
    by_name = defaultdict(list)
    for file in files:
        by_name[file.name].append(file)
    names: dict[Path, str] = {}
    for namesakes in by_name.values():
        paths = [Path(os.path.abspath(file)).parts for file in namesakes]
        depth = next(depth for depth in count_from(1) if len({parts[-depth:] for parts in paths}) == len(set(paths)))
        names |= {file: Path(*parts[-depth:]).as_posix() for file, parts in zip(namesakes, paths)}
    return names


def _warn_of_twin(earlier: str, described: Json) -> None:
    """Warn if a source starts with the same row as an earlier one of another format."""
    if suffix(Path(earlier)) != suffix(Path(described["name"])):
        advice = "if they are one corpus in two formats, name only one"
        logger.warning("%s and %s start with the same row; %s", earlier, described["name"], advice)


def _id_candidates(example: Example) -> Iterator[str]:
    yield example.id
    yield f"{example.source.rpartition(':')[0]}:{example.id}"
    yield f"{example.source}:{example.id}"
    yield from (f"{example.source}:{example.id}#{copy}" for copy in count_from(2))


def _claim_id(example: Example, taken: FirstSeen) -> str:
    """The first of the example's possible ids that is still free. It is then taken."""
    for name in _id_candidates(example):
        earlier = taken.add(name)
        if earlier is None:
            break
    return name


def unusable(example: Example) -> Rejection | None:
    """Why an example cannot be annotated, if a text of it is empty or past a limit."""
    for text in example.texts:
        if not text:
            return Rejection("empty-text", "a text is empty")
        if len(text) > MAX_SENTENCE_CHARACTERS or text.count(" ") >= MAX_SENTENCE_WORDS:
            limits = f"{MAX_SENTENCE_WORDS:,} words or {MAX_SENTENCE_CHARACTERS:,} characters"
            return Rejection("too-long", f"a text is past the limit of {limits}")
        # Each sign is a token, and the tokenizer's cost grows with the square of a run of them.
        runs = list(map(len, re.findall(r"[^\w\s]+", text))) if len(text) > MAX_SIGNS_IN_A_ROW else []
        if max(runs, default=0) > MAX_SIGNS_IN_A_ROW or sum(runs) > MAX_SENTENCE_WORDS:
            return Rejection(
                "too-long",
                f"a text is past the limit of {MAX_SENTENCE_WORDS:,} punctuation marks, "
                f"or {MAX_SIGNS_IN_A_ROW} in a row",
            )
    return None


def source_identities(sources: Iterable[Source]) -> list[object]:
    """What the rows of named sources depend on. A file's name gives ids and splits, so it counts too."""
    identities: list[object] = [*added_readers()]
    for source in expand(sources):
        if isinstance(source, Path):
            identities.append((source.parent.name, source.name, file_hash(source)))
        else:
            identities.append((source, hub_revision(str(source))))
    return identities
