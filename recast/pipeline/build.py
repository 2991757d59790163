"""`build` and `annotate`: sources in, records out."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from recast.annotators.monotonicity.operators import read_operators
from recast.annotators.registry import load_task
from recast.annotators.task import AnnotatorOptions, Task
from recast.annotators.wordnet import load_wordnet
from recast.parsing.cache import ParseCache
from recast.parsing.models import DEFAULT_MODEL
from recast.parsing.parsers import Parser
from recast.pipeline.executors import Workers, start_workers
from recast.pipeline.outcomes import Outcome, annotate_chunk, annotate_example, parse_chunk, texts_to_parse
from recast.pipeline.splits import parse_split
from recast.pipeline.writer import DatasetWriter, corrected, dataset_folder
from recast.schemas.corrections import CORRECTIONS_FILE, Corrections
from recast.schemas.dataset import file_hash
from recast.schemas.errors import InputError
from recast.schemas.findings import Finding
from recast.schemas.records import Json, Record, Rejection
from recast.sources.examples import Example, ReadOptions
from recast.sources.layouts import read_label
from recast.sources.reader import Source, SourceReader, as_sources, unusable
from recast.sources.text import read_lines
from recast.sources.trees import parse_tree
from recast.storage.cache import cache_folder
from recast.storage.progress import Progress, silent

CHUNK_ROWS = 256


@dataclass(frozen=True)
class BuildResult:
    """`findings` names the corrections that no longer fit, and those on which reviewers disagree."""

    path: Path
    manifest: Json
    findings: list[Finding]

    @property
    def counts(self) -> Json:
        return self.manifest["counts"]


def _annotator_options(seed: int, pretokenized: bool, wordnet: bool, operators: str | Path | None) -> AnnotatorOptions:
    text = "".join(read_lines(Path(operators), "utf-8-sig")) if operators else None
    if text is not None:
        read_operators(text, operators)
    if wordnet:
        load_wordnet()
    return AnnotatorOptions(seed, pretokenized, wordnet, text)


class _Parses:
    """Gives each chunk its parses. Only this process touches the cache, so workers need no shared disk."""

    def __init__(self, parser: Parser, folder: Path, progress: Progress) -> None:
        self._parser, self._folder, self._progress = parser, folder, progress
        self._cache: ParseCache | None = None
        self.identity: dict[str, object] | None = None

    def _opened(self) -> ParseCache:
        if self._cache is None:  # Late, because CoNLL-U and trees need no model.
            self.identity = self._parser.identity(self._progress)
            self._cache = ParseCache(self._folder, self.identity)
        return self._cache

    def attach(
        self, task: Task, chunks: Iterable[list[Example]], workers: Workers
    ) -> Iterator[tuple[list[Example], dict[str, str]]]:
        in_flight: set[str] = set()

        def jobs() -> Iterator[tuple[tuple[list[Example], dict[str, str], list[str], list[str]], list[str]]]:
            for chunk in chunks:
                texts = dict.fromkeys(text for example in chunk for text in texts_to_parse(task, example))
                known = self._opened().get(texts) if texts else {}
                awaited = [text for text in texts if text not in known and text in in_flight]
                missing = [text for text in texts if text not in known and text not in in_flight]
                in_flight.update(missing)
                yield (chunk, known, awaited, missing), missing

        for (chunk, known, awaited, missing), parsed in workers.in_order(partial(parse_chunk, self._parser), jobs()):
            if parsed:
                self._opened().put(parsed)
            in_flight.difference_update(missing)
            yield chunk, known | parsed | (self._opened().get(awaited) if awaited else {})


def _outcomes(
    task: Task,
    options: AnnotatorOptions,
    examples: Iterable[Example],
    parses: _Parses,
    workers: Workers,
    progress: Progress,
) -> Iterator[Outcome]:
    stream = iter(task.prepare(examples, options) if task.prepare else examples)
    chunks = parses.attach(task, iter(lambda: list(islice(stream, CHUNK_ROWS)), []), workers)
    done = 0
    for _, outcomes in workers.in_order(partial(annotate_chunk, task, options), ((None, chunk) for chunk in chunks)):
        done += len(outcomes)
        progress("Annotating rows", done, None)
        yield from outcomes


def build(
    task: str | Path | Task,
    sources: Source | Iterable[Source],
    out: str | Path,
    *,
    split: str = "80/10/10",
    seed: int = 0,
    limit: int | None = None,
    parser: str = DEFAULT_MODEL,
    pretokenized: bool = False,
    wordnet: bool = False,
    operators: str | Path | None = None,
    encoding: str = "utf-8-sig",
    columns: Mapping[str, str] | None = None,
    label_names: Sequence[str] = (),
    label: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = True,
    force: bool = False,
    progress: Progress = silent,
) -> BuildResult:
    """Recast `sources` into a dataset folder at `out`, which appears whole or not at all."""
    task, shares, out = load_task(task), parse_split(split), Path(out)
    if jobs < 1 or (limit is not None and limit < 1):
        raise InputError("jobs and limit must be at least 1")
    options = _annotator_options(seed, pretokenized, wordnet, operators)
    reading = ReadOptions(
        encoding=encoding, columns=dict(columns or {}), label_names=tuple(label_names), default_label=label
    )
    reader = SourceReader(as_sources(sources), reading)
    with ExitStack() as stack:
        folder = stack.enter_context(dataset_folder(out, force=force))
        parse_folder = (
            cache_folder("parses") if cache else Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))
        )
        parses = _Parses(Parser(parser, pretokenized), parse_folder, progress)
        corrections = Corrections(out / CORRECTIONS_FILE, task.schema)
        workers = stack.enter_context(start_workers(jobs, scheduler))
        writer = DatasetWriter(folder, task.schema, task.sidecars, task.tallies)
        writer.write(
            corrected(_outcomes(task, options, reader, parses, workers, progress), corrections),
            shares,
            seed=seed,
            limit=limit,
        )
        recorded = {
            "split": split,
            "limit": limit,
            "pretokenized": pretokenized,
            "wordnet": load_wordnet().get_version() if wordnet else None,
            "operators": {"name": Path(operators).name, "sha256": file_hash(Path(operators))} if operators else None,
            "encoding": encoding,
            "columns": reading.columns,
            "label_names": list(label_names),
            "label": label,
        }
        manifest = writer.write_manifest(sources=reader.described, parser=parses.identity, seed=seed, options=recorded)
    return BuildResult(out, manifest, list(corrections.findings()))


def annotate(
    task: str | Path | Task,
    text: str,
    hypothesis: str | None = None,
    *,
    label: str | None = None,
    fields: Mapping[str, str] | None = None,
    seed: int = 0,
    parser: str = DEFAULT_MODEL,
    pretokenized: bool = False,
    wordnet: bool = False,
    operators: str | Path | None = None,
    progress: Progress = silent,
) -> Record | Rejection:
    """Annotate one example. `fields` stands for a table's other columns, such as `answer` for sa-ap."""
    task, options = load_task(task), _annotator_options(seed, pretokenized, wordnet, operators)
    tree = parse_tree(text) if task.reads == "tree" else None
    texts = [" ".join(tree.words())] if tree else [text] if hypothesis is None else [text, hypothesis]
    given = read_label(label, ()) if label else next(iter(task.labels), None)
    example = Example(
        "1", tuple(" ".join(t.split()) for t in texts), "", given, dict(fields or {}), tree=str(tree) if tree else None
    )
    example.rejection = unusable(example)
    reader = Parser(parser, pretokenized)
    if wanted := texts_to_parse(task, example):
        reader.identity(progress)
    return annotate_example(task, options, example, parse_chunk(reader, wanted))
