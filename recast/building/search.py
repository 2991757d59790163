"""`search`: where a pattern matches in some sources."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import Field

from recast.annotation.examples import Example
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import ROOT
from recast.annotation.targets import Target
from recast.annotators.pattern_tasks.definition import read_word_list
from recast.annotators.pattern_tasks.layers import (
    EDGE_LAYERS,
    asked_features,
    graphs_of,
    layer_needs,
    most_used,
    used_layers,
)
from recast.building.build import Build
from recast.building.executors import start_workers
from recast.building.forecast import Forecast
from recast.building.options import ParserChoice, Work
from recast.building.outcomes import ONE_CHUNK_AT_A_TIME, Parses, prepared_item
from recast.building.parses import ParseSupply
from recast.building.tgrep import TreePattern
from recast.core.config import Config, Names, Usage, refuse_unknown, takes
from recast.core.display import Drawn
from recast.core.errors import InputError, unknown_name
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.text import listed_counts
from recast.formats.trees.tree import parse_tree
from recast.patterns import Graph, Match, Pattern
from recast.patterns.graph import ENHANCED, META
from recast.patterns.pattern import feature_of
from recast.patterns.vocabulary import Seen, feature_term, suggestions, survey, terms_of
from recast.schemas.definition import Label
from recast.schemas.task_schema import TaskSchema
from recast.sources.options import ReadOptions
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotator, Item, Task

NO_VALUE = "(none)"
_GREW_BLOCK = re.compile(r"\s*(%[^\n]*\s*)*(\w+\s*\{|(pattern|with|without)\b|$)")
_SCHEMA = TaskSchema(name="search", kind="vertex", labels={"match": Label()})
_TREE_KEYS = ("label", "words")


class SearchOptions(Config):
    """The options of a search, besides those of reading and parsing."""

    by: Annotated[Names, Usage(metavar="NAME.FEATURE")] = Field(
        default=(), description="Count the matches for each value of a feature, as in V.lemma or e.label."
    )
    enhanced: bool = Field(default=False, description="Let every clause see enhanced edges, as Grew does.")
    examples: int = Field(default=5, ge=0, le=1000, description="How many matches to show.")
    lists: Annotated[dict[str, Any], Usage("--list", "NAME=FILE", path=True)] = Field(
        default={}, description="The words that @NAME stands for in the request, one a line."
    )


@dataclass(frozen=True)
class SearchResult(Drawn):
    """What a search found.

    matches: their number, in `matched_rows` of the `rows` that were searched.
    parsed_rows: how many of those rows were searched in the parser's trees, since their source gave none.
    groups: the number of matches for each combination of values of the features in `by`, the commonest first.
    examples: the first matches, each as a record whose targets are labelled with the pattern's names.
    skipped: the rows that could not be searched, by reason.
    """

    matches: int
    matched_rows: int
    rows: int
    parsed_rows: int
    by: tuple[str, ...]
    groups: dict[tuple[str, ...], int]
    examples: list[Record]
    skipped: dict[str, int]
    warnings: list[str]

    def to_json(self) -> Json:
        """What `search --json` prints."""
        groups = [dict(zip(self.by, values)) | {"matches": count} for values, count in self.groups.items()]
        return vars(self) | {"by": list(self.by), "groups": groups, "examples": [r.to_json() for r in self.examples]}

    def summary(self) -> str:
        """The counts, and whose trees they rest on, in a sentence."""
        noun = "match" if self.matches == 1 else "matches"
        counted = f"{self.matches:,} {noun} in {self.matched_rows:,} of {self.rows:,} rows"
        if not self.parsed_rows:
            return f"{counted}, in the source's own trees"
        return f"{counted}, of which the parser gave the trees of {self.parsed_rows:,}"


@dataclass
class _Found:
    """The result so far, or that of one chunk."""

    most_examples: int
    counts: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    groups: Counter[tuple[str, ...]] = field(default_factory=Counter)
    examples: list[Record] = field(default_factory=list)
    seen: Seen = field(default_factory=dict)

    @property
    def wants_example(self) -> bool:
        return len(self.examples) < self.most_examples

    def count(self, item: Item, matches: int) -> None:
        self.counts["rows"] += 1
        self.counts["parsed_rows"] += item.parsed
        self.counts["matched_rows"] += bool(matches)
        self.counts["matches"] += matches

    def add(self, other: "_Found") -> None:
        for name in ("counts", "skipped", "groups"):
            getattr(self, name).update(getattr(other, name))
        self.examples = [*self.examples, *other.examples][: self.most_examples]
        for kind, values in other.seen.items():
            self.seen.setdefault(kind, set()).update(values)


class _Finder(Protocol):
    """A pattern of either language, and what it needs of the rows."""

    needs: Json  # fields of an Annotator

    def find(self, items: list[Item], found: _Found) -> None: ...

    def warnings(self, found: _Found) -> Iterable[str]: ...


class _InDependencies:
    """A request in the language of Grew-match, which is sought in dependency trees."""

    def __init__(self, request: str, options: SearchOptions) -> None:
        lists = {name: _words(words) for name, words in options.lists.items()}
        self._pattern = Pattern(request, lists=lists, layers=EDGE_LAYERS, enhanced=options.enhanced)
        self._by = options.by
        self._terms = terms_of(self._pattern)
        names = [*self._pattern.word_names, *self._pattern.edge_names]
        for owner, _, feature in (key.partition(".") for key in options.by):
            if owner not in (*names, META) or not feature:
                raise InputError(
                    f"--by takes a name of the pattern and a feature, as in V.lemma; it has {', '.join(names)}"
                )
            self._terms += feature_term(feature) if owner in self._pattern.word_names else []
        features = asked_features([self._pattern], options.by)
        self._layers = used_layers([self._pattern], features)
        self.needs = layer_needs(self._layers, features) | {"uses": most_used([self._pattern], features)}

    def find(self, items: list[Item], found: _Found) -> None:
        graphs = list(graphs_of(items, self._layers))
        found.seen = survey(self._terms, (graph for sides in graphs for graph in sides))
        found.seen[ENHANCED] = {
            f"{ENHANCED}:{label}" for sides in graphs for word in sides[0].words for _, label in word.enhanced
        }
        for item, sides in zip(items, graphs):
            matches = [self._matches(item, graph) for graph in sides]
            found.count(item, sum(map(len, matches)))
            if self._by:
                for graph, of_side in zip(sides, matches):
                    found.groups.update(self._group(match, graph) for match in of_side)
            if found.wants_example:
                self._add_examples(item, matches, found)

    def _matches(self, item: Item, graph: Graph) -> list[Match]:
        try:
            return self._pattern.matches(graph)
        except InputError as error:
            raise InputError(f"{item.example.source}: {error}") from error

    def _group(self, match: Match, graph: Graph) -> tuple[str, ...]:
        values = []
        for key in self._by:
            owner, _, name = key.partition(".")
            values.append(feature_of(match, key) if owner in match else graph.meta.get(name))
        return tuple(value or NO_VALUE for value in values)

    def _add_examples(self, item: Item, matches: Sequence[list[Match]], found: _Found) -> None:
        names = self._pattern.word_names
        for of_side, (_, offset) in zip(matches, item.with_offsets()):
            for match in sorted(of_side, key=lambda match: [match[name].index for name in names]):
                shown = [name for name in names if match[name].index != ROOT and not match[name].is_empty]
                spans = {name: match[name].span for name in shown}
                targets = [Target((offset + start, offset + end), name) for name, (start, end) in spans.items()]
                if found.wants_example:
                    found.examples.append(item.record(targets))

    def warnings(self, found: _Found) -> Iterable[str]:
        yield from self._pattern.request.cautions
        yield from suggestions(self._terms, found.seen)
        if self._pattern.passes_over(found.seen.get(ENHANCED, ())):
            yield "Grew would also match this treebank's enhanced edges with this request; --enhanced does so"


class _InBrackets:
    """A tgrep pattern, which is sought in bracketed trees."""

    def __init__(self, request: str, options: SearchOptions) -> None:
        self._pattern = TreePattern(request)
        self._by = options.by
        self.needs = {"reads": "text"}
        for key in set(options.by).difference(_TREE_KEYS):
            raise unknown_name("key for --by with a tgrep pattern", key, _TREE_KEYS)

    def find(self, items: list[Item], found: _Found) -> None:
        for item in items:
            given = item.example.given
            if not given or not given.tree:
                how = "for dependency trees and plain text, write a request as in `pattern { V -[obj]-> O }`"
                raise InputError(f"{item.example.source}: has no bracketed tree, which a tgrep pattern needs; {how}")
            tokens = given.text.split()
            matches = self._pattern.matches(parse_tree(given.tree))
            found.count(item, len(matches))
            for label, (start, end) in matches:
                values = {"label": label, "words": " ".join(tokens[start:end]).lower()}
                found.groups.update([tuple(values[key] or NO_VALUE for key in self._by)] if self._by else [])
                if found.wants_example:
                    targets = [Target((start, end), label or "ROOT")] if start < end else []
                    found.examples.append(item.record(targets, sides=[tokens]))

    def warnings(self, found: _Found) -> Iterable[str]:
        return ()


def _words(given: Any) -> Collection[str]:
    return read_word_list(Path(given)) if isinstance(given, str | Path) else list(map(str, given))


def _search_chunk(
    finder: _Finder, task: Task, options: TaskOptions, examples: int, chunk: tuple[list[Example], Parses]
) -> _Found:
    rows, parses = chunk
    found = _Found(examples)
    with ONE_CHUNK_AT_A_TIME:
        prepared = [prepared_item(task, options, row, parses) for row in rows]
        lost = (item for item in prepared if not isinstance(item, Item))
        found.skipped.update(item.reason if isinstance(item, Rejection) else "parser-error" for item in lost)
        if items := [item for item in prepared if isinstance(item, Item)]:
            finder.find(items, found)
    return found


def _unused(_item: Item) -> Rejection:
    return Rejection("not-annotated", "a search reads items, and makes no records of them")


def _run(finder: _Finder, build: Build, sources: Any, examples: int, progress: Progress) -> _Found:
    found = _Found(examples)
    reader = build.reader(sources)
    forecast = Forecast(reader, sources)
    with ExitStack() as stack:
        folder = None if build.annotating.cache else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workers = stack.enter_context(start_workers(build.jobs(), None))
        chunks = build.chunks(reader, ParseSupply(build.parser, folder, progress), workers)
        work = partial(_search_chunk, finder, build.task, build.annotating, examples)
        for size, of_chunk in workers.in_order(work, ((len(chunk[0]), chunk) for chunk in chunks)):
            found.add(of_chunk)
            forecast.advance(size)
            workers.expect(forecast.seconds_left())
            progress("Searching rows", forecast.done, forecast.total)
    return found


@takes(SearchOptions, ParserChoice, Work, ReadOptions, TaskOptions)
def search(request: str, sources: Any, *, progress: Progress = silent, **options: Any) -> SearchResult:
    """Find a pattern in a source's own trees, or in parses of its text.

    Args:
        request: a request in the language of Grew-match or, for bracketed trees, a tgrep pattern.
        sources: as for `build`.
        progress: is told how many rows have been searched.

    Returns:
        The number of matches, their groups, and some examples.

    Example:
        >>> found = recast.search("pattern { V -[obj]-> O }", [{"text": "She wrote a letter."}], by="O.form")
        >>> found.groups
        {('letter',): 1}
    """
    settings = SearchOptions.pick(options)
    is_grew = _GREW_BLOCK.match(request)
    finder: _Finder = _InDependencies(request, settings) if is_grew else _InBrackets(request, settings)
    task = Task.of(_SCHEMA, Annotator(annotate=_unused, **finder.needs))
    build = Build(task, {name: value for name, value in options.items() if name not in SearchOptions.model_fields})
    refuse_unknown(options, SearchOptions, ParserChoice, Work, ReadOptions, task.options, build.parser.Options)
    found = _run(finder, build, sources, settings.examples, progress)
    warnings = list(finder.warnings(found)) if found.counts["rows"] else []
    if found.skipped:
        warnings.append(f"rows that could not be searched: {listed_counts(found.skipped)}")
    return SearchResult(
        **{name: found.counts[name] for name in ("matches", "matched_rows", "rows", "parsed_rows")},
        by=settings.by,
        groups=dict(sorted(found.groups.items(), key=lambda group: (-group[1], group[0]))),
        examples=found.examples,
        skipped=dict(found.skipped),
        warnings=warnings,
    )
