"""From the sources that a user names to one stream of examples with unique ids."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from itertools import count as count_from
from pathlib import Path
from typing import Any

from recast.core.errors import MAX_SENTENCE_CHARACTERS, MAX_SENTENCE_WORDS, InputError
from recast.core.examples import NEUTRAL, Example
from recast.core.identity import identity_of
from recast.core.records import Json, Rejection
from recast.core.split_names import split_in, split_name
from recast.core.text import is_text, letters
from recast.sources import structured, treebanks, winogender
from recast.sources.conll import conll_examples, looks_like_conll
from recast.sources.delimited import delimited_rows, find_header, scitail_rows
from recast.sources.in_memory import Rows, as_sources
from recast.sources.layouts import Layout, Unrecognised, letter_n, plain, read_label, recognise, unrecognised
from recast.sources.markup import is_xml, xml_rows
from recast.sources.options import ReadOptions
from recast.sources.parallel import parallel_rows
from recast.sources.prose import require_prose
from recast.sources.structured import Row, hub_revision
from recast.sources.text import read_lines, suffix
from recast.storage.first_seen import FirstSeen
from recast.storage.hashes import file_hash

logger = logging.getLogger(__name__)

Source = str | Path
TREE_SUFFIXES = (".mrg", ".tree", ".trees", ".ptb", ".penn", ".parse")
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
CONLL_SUFFIXES = (
    ".conllu",
    ".conllup",
    ".conll",
    ".conll09",
    ".gold_conll",
    ".auto_conll",
    ".v4_gold_conll",
    ".v4_auto_conll",
)
SUFFIXES = (*TABLE_SUFFIXES, *TREE_SUFFIXES, *CONLL_SUFFIXES, ".xml", ".txt")
LOOK_AHEAD = 500  # rows, for what a label's letter means
MAX_SIGNS_IN_A_ROW = 200
ENOUGH_DOCUMENTS = 10
_NOT_DATA = re.compile(r"readme|licen[cs]e|copying|changelog", re.IGNORECASE)
TREE_START = re.compile(r"\s*\(\s*(\(|[A-Z][^\s()]*\s*(\(|$)|$)")


def expand(sources: Any) -> list[Source | Rows]:
    """Files, `hf:` names and rows in memory, with folders opened."""
    found: list[Source | Rows] = []
    for source in as_sources(sources):
        if isinstance(source, Rows):
            found.append(source)
            continue
        path = Path(source)
        if str(source).startswith("hf:"):
            found.append(str(source))
        elif str(source).startswith("nltk:"):
            found += treebanks.nltk_treebank(str(source).removeprefix("nltk:"))
        elif path.is_dir():
            inside = [
                file
                for file in sorted(path.rglob("*"))
                if file.is_file() and suffix(file) in SUFFIXES and not _NOT_DATA.match(file.name)
                if not any(part.startswith(".") for part in file.relative_to(path).parts)
            ]
            if not inside:
                raise InputError(f"{source}: holds no file that ends in {', '.join(SUFFIXES)}")
            found += inside
        elif path.is_file():
            found.append(path)
        else:
            raise InputError(f"{source}: no such file or folder")
    return list(dict.fromkeys(found))


@dataclass
class SourceReader:
    """Iterate it once. `described` then holds each source's name, hash, layout and credit, for the manifest."""

    sources: Any
    options: ReadOptions = field(default_factory=ReadOptions)
    wants_pairs: bool = False
    described: list[Json] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.sources = expand(self.sources)

    def _parts(self) -> Iterator[tuple[Iterator[Example], str | None]]:
        """Each source's examples, and the split that its name gives them."""
        if self.options.parallel:
            for files, part in parallel_rows(self.sources, self.options):
                name = " + ".join(file.name for file in files)
                self.described.append({"name": name, "sha256": identity_of(list(map(file_hash, files))), "rows": 0})
                yield self._keyed(part.rows, part.name, name), part.split
            return
        for source in self.sources:
            if isinstance(source, Path):
                self.described.append({"name": source.name, "sha256": file_hash(source), "rows": 0})
                yield self._file_examples(source), split_in(source.name) or split_in(source.parent.name)
            elif isinstance(source, Rows):
                self.described.append({"name": source.name, "rows": 0})
                yield self._keyed(self._hashed(source.rows), source.name, source.name), source.split
            else:
                config = source.partition("#")[2].partition(":")[0] or None
                self.described.append({"name": source, "config": config, "revision": hub_revision(source), "rows": 0})
                for name, rows in structured.hub_splits(source):
                    yield self._keyed(self._hashed(rows), name, name), split_name(name.rpartition(":")[2])

    def _hashed(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Rows that come from no file are known by their content."""
        for row in rows:
            self.described[-1]["content"] = identity_of(self.described[-1].get("content"), row)
            yield row

    def __iter__(self) -> Iterator[Example]:
        try:
            yield from self._examples()
        except Unrecognised as error:
            cure = "--column premise=NAME --column hypothesis=NAME"
            raise InputError(
                f"{error}; name yours with {cure if self.wants_pairs else f'--column text=NAME, or {cure}'}"
            ) from error
        except RecursionError as error:
            raise InputError(
                f"{self.described[-1]['name']}: a value is nested too deeply to read; drop that column"
            ) from error

    def _examples(self) -> Iterator[Example]:
        taken, openings = FirstSeen(), {}  # type: ignore[var-annotated]
        for examples, split in self._parts():
            for number, example in enumerate(examples):
                example.split, name = split, self.described[-1]["name"]
                if not number and suffix(
                    Path(twin := openings.setdefault(tuple(map(letters, example.texts)), name))
                ) != suffix(Path(name)):
                    logger.warning(
                        "%s and %s start with the same row; if they are one corpus in two formats, name only one",
                        twin,
                        name,
                    )
                for candidate in _id_candidates(example):
                    if taken.add(candidate) is None:
                        example.id = candidate
                        break
                example.texts = tuple(" ".join(text.split()) for text in example.texts)
                example.rejection = example.rejection or unusable(example)
                self.described[-1]["rows"] += 1
                yield example

    def _file_examples(self, path: Path) -> Iterator[Example]:
        kind, encoding = suffix(path), self.options.encoding
        if self.options.plain_text:
            return self._lines(path)
        if kind in (".xlsx", ".xls", ".ods", ".zip", ".docx", ".pdf"):
            raise InputError(f"{path}: {kind} files are not read; save or unpack the data as CSV or plain text")
        if kind == ".parquet":
            return self._keyed(structured.parquet_rows(path), path.name, str(path))
        if kind in (".jsonl", ".ndjson"):
            return self._keyed(structured.json_lines(path, encoding, numbers_as_text=True), path.name, str(path))
        if kind == ".json":
            return self._keyed(structured.json_rows(path, encoding), path.name, str(path))
        if is_xml(path):
            return self._table(xml_rows(path), path.name)
        first = next((line for line in read_lines(path, encoding) if line.strip() and line[0] != "#"), "")
        if kind in CONLL_SUFFIXES or (
            kind not in TABLE_SUFFIXES and looks_like_conll(first, list(islice(read_lines(path, encoding), 3)))
        ):
            self._note(Layout("conllu"))
            return conll_examples(path, encoding)
        if kind in TREE_SUFFIXES or (kind not in TABLE_SUFFIXES and TREE_START.match(first)):
            self._note(Layout("trees"))
            return treebanks.tree_examples(path, encoding, by_document=len(self.sources) >= ENOUGH_DOCUMENTS)
        if rows := scitail_rows(path, self.options):
            return self._table(rows, path.name)
        if kind in TABLE_SUFFIXES or self.options.columns or find_header(path, self.options):
            return self._table(delimited_rows(path, self.options), path.name)
        require_prose(path, encoding)
        return self._lines(path)

    def _lines(self, path: Path) -> Iterator[Example]:
        self._note(Layout("plain-text"))
        lines = (
            (number, line) for number, line in enumerate(read_lines(path, self.options.encoding), 1) if line.strip()
        )
        return (Example(str(n), (line,), f"{path.name}:{number}") for n, (number, line) in enumerate(lines, 1))

    def _note(self, layout: Layout) -> None:
        self.described[-1].update(layout=layout.name, credit=layout.credit, licence=layout.licence)

    def _keyed(self, rows: Iterable[structured.Row], name: str, where: str) -> Iterator[Example]:
        """Rows that carry their own column names, which may differ from one row to the next."""

        def with_layouts() -> Iterator[tuple[int, Json, Layout]]:
            columns, layout = None, None
            for number, row in rows:
                if row.keys() != columns:
                    columns, layout = row.keys(), recognise(row, self.options.columns) or layout
                if layout is None:
                    raise unrecognised(f"{where}:{number}", row, self.options.columns)
                yield number, row, layout

        return self._table(with_layouts(), name)

    def _table(self, rows: Iterable[tuple[int, Json, Layout]], name: str) -> Iterator[Example]:
        ahead = list(islice(rows := iter(rows), LOOK_AHEAD))
        meant = letter_n(_cell(row.get(layout.columns.get("label", ""))) for _, row, layout in ahead)
        for count, (number, row, layout) in enumerate(chain(ahead, rows), 1):
            example = self._example(row, layout, str(count), f"{name}:{number}")
            if example.label in ("n", "N"):
                example.label = NEUTRAL if layout.name == "anli" else meant or example.label
            if count == 1:
                if layout.name == "winogender" and winogender.with_answer(example).rejection:
                    layout = replace(layout, credit=None, licence=None)
                self._note(layout)
            if layout.name == "winogender-templates":
                yield from winogender.expand_template(example)
            else:
                yield winogender.with_answer(example) if layout.name == "winogender" else example

    def _example(self, row: Json, layout: Layout, ordinal: str, source: str) -> Example:
        cells = {role: _cell(row.get(column)) for role, column in layout.columns.items()}
        texts = (cells.pop("text"),) if "text" in cells else (cells.pop("premise"), cells.pop("hypothesis"))
        name, group = cells.pop("id", "").strip() or ordinal, cells.pop("group", "").strip()
        label = read_label(cells.pop("label", self.options.label or ""), self.options.label_names)
        others = {plain(k): _cell(v) for k, v in row.items() if k not in layout.columns.values()}
        fields = {key: value.strip() for key, value in (others | cells).items() if value}
        example = Example(name, texts, source, label, fields, (f"group:{group}",) if group else ())
        if not is_text("".join([name, group, label or "", *texts, *fields.values()])):
            return Example(ordinal, ("",), source, rejection=Rejection("not-text", "holds half of a surrogate pair"))
        if any(isinstance(row.get(layout.columns.get(r, "")), list | dict) for r in ("text", "premise", "hypothesis")):
            example.rejection = Rejection("not-text", "the text is a list or an object, not a string")
        return example


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(str, value))
    return "" if value is None else str(value)


def _id_candidates(example: Example) -> Iterator[str]:
    yield example.id
    yield f"{example.source.rpartition(':')[0]}:{example.id}"
    yield f"{example.source}:{example.id}"
    yield from (f"{example.source}:{example.id}#{copy}" for copy in count_from(2))


def unusable(example: Example) -> Rejection | None:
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
    return [
        (source.parent.name, source.name, file_hash(source))
        if isinstance(source, Path)
        else (source, hub_revision(str(source)))
        for source in expand(sources)
    ]
