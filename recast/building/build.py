"""`build`: sources in, records out."""

import logging
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import chain, islice, repeat, takewhile
from pathlib import Path
from typing import Any

from recast.annotation.examples import Example
from recast.building import BUILDING
from recast.building.balancing import NO_BALANCE, balance_keys
from recast.building.crashes import watch_crashes
from recast.building.executors import Workers, is_recasts_own, start_workers
from recast.building.forecast import Forecast
from recast.building.holding_out import word_holdouts
from recast.building.items import texts_to_parse
from recast.building.kept_outcomes import KeptOutcomes
from recast.building.languages import in_known_languages, needed_layer, with_parser
from recast.building.options import BUILD_CONFIGS, BuildOptions, is_default_parser, parser_for
from recast.building.outcomes import Outcome, Parses, annotate_chunk
from recast.building.pair_making import PairMaker, PairOptions
from recast.building.parses import ParseSupply
from recast.building.scouting import Scout, Scouted, can_be_read_again
from recast.building.validate import iter_findings
from recast.building.writer import BuildResult, Labelling, dataset_writer
from recast.core.config import refuse_unknown, takes
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.split_names import UNSPLIT
from recast.core.text import listed_counts
from recast.dataset.manifest import Manifest, read_manifest
from recast.dataset.selection import Selection
from recast.dataset.splits import load_splitter
from recast.models.devices import place
from recast.models.encoder import DeviceOptions
from recast.parsing import GIVEN_TREES
from recast.sources import READING
from recast.sources.options import BuildReadOptions
from recast.sources.placing import placed
from recast.sources.reader import ANNOTATED_LAYOUTS, SourceReader
from recast.tasks.abilities import Surveying
from recast.tasks.registry import TASKS, load_task, note_task
from recast.tasks.task import Task

logger = logging.getLogger(__name__)

# Small chunks keep every worker busy on a small corpus; large ones give the networks full batches.
FIRST_CHUNKS = (256,) * 4
CHUNK_ROWS = 1024


def _in_chunks(examples: Iterable[Example]) -> Iterator[list[Example]]:
    stream = iter(examples)
    sizes = chain(FIRST_CHUNKS, repeat(CHUNK_ROWS))
    return takewhile(bool, (list(islice(stream, size)) for size in sizes))


class Build:
    """A task, a parser, a splitter and their options, ready to run."""

    def __init__(self, task: str | Path | Task, options: Mapping[str, Any]) -> None:
        self._named = task
        self.task = load_task(task)
        self._asked_reading = BuildReadOptions.pick(options)
        # The source's reader holds rows out by their columns. Only the selection can hold them out by a named word.
        self._held_words = word_holdouts(self.task, self._asked_reading.holdout)
        of_columns = tuple(request for request in self._asked_reading.holdout if request not in self._held_words)
        self.reading = self._asked_reading.model_copy(update={"holdout": of_columns})
        self._balance = balance_keys(self.task, BuildOptions.pick(options).balance)
        self._parsed_layer = needed_layer(self.task, [*self._balance, *self._held_words])
        options = with_parser(options, self._parsed_layer)
        self.options = BuildOptions.pick(options)
        self.parser = parser_for(self.task, options)
        self.splitter = load_splitter(self.options.split, **options)
        refuse_unknown(options, *BUILD_CONFIGS, self.task.options, self.parser.Options, self.splitter.Options)
        self.annotating = self.task.options.pick(options)
        self._pair_options = PairOptions.pick(options)
        self._pairs = PairMaker.asked_for(self.task, self._pair_options)
        self._names_split = options.get("split") is not None

    def recorded(self) -> Json:
        """Every option that can change the result, as the manifest holds them."""
        configs = [self.options, self._asked_reading, self.annotating, self.parser.options, self.splitter.options]
        configs += [self._pair_options] if self._pairs else []
        return {name: value for config in configs for name, value in config.recorded().items()}

    def identity(self, *, parsed: bool) -> str:
        """A hash of all that the dataset depends on, other than its sources.

        A build that `parsed` nothing does not depend on the parser, which need not even be installed.
        """
        components = self.task.identity(self.annotating), self.splitter.identity(), parsed and self.parser.identity()
        pairs = [self._pairs.identity()] if self._pairs else []
        return identity_of(components, self.recorded(), READING, GIVEN_TREES, BUILDING, *pairs)

    def jobs(self) -> int | None:
        """The number of processes, or None to leave that to the workers. One feeds a GPU, unless told otherwise."""
        if self.options.scheduler:  # Its workers may have a device that this machine lacks.
            return self.options.jobs
        on_cpu = place(DeviceOptions.among(self.parser.options)).device == "cpu"
        return self.options.jobs or (None if on_cpu else 1)

    def reader(self, sources: Any) -> SourceReader:
        """A reader of the sources for this task."""
        task = self.task
        any_relations = task.annotator.takes is not None and task.annotator.language is None
        pairs = task.schema.constraints.pair
        return SourceReader(sources, self.reading, pairs, wanted=task.annotator.takes, any_relations=any_relations)

    def _prepared(self, examples: Iterable[Example], progress: Progress) -> Iterable[Example]:
        """The examples as the task takes them, with any that it makes."""
        task = self.task
        stream = in_known_languages(examples, task, self.parser, self._parsed_layer, progress)
        return task.annotator.prepare(stream, self.annotating) if task.annotator.prepare else stream

    def chunks(
        self, examples: Iterable[Example], parses: ParseSupply, workers: Workers
    ) -> Iterator[tuple[list[Example], Parses]]:
        """The examples a few hundred at a time, each time with the parses that the task needs."""
        return parses.attach(self.task, _in_chunks(self._prepared(examples, parses.progress)), workers)

    def _keeps_splits(self, reader: SourceReader) -> bool:
        """Whether the sources are a corpus's own splits, which the task keeps unless the user says otherwise."""
        if "split" in self.reading.columns and self._names_split and not self.splitter.follows_source:
            logger.warning("the column %s gives every split, so --split does nothing", self.reading.columns["split"])
        if not self.task.annotator.keeps_splits or self._names_split or "split" in self.reading.columns:
            return False
        named = reader.named_splits()
        splits = set(named.values()) - {None, UNSPLIT}
        unnamed = [name for name, split in named.items() if split is None]
        if unnamed and splits:
            logger.warning("%s is not named for a split, so all the sources are pooled and split anew", unnamed[0])
        return not unnamed and (len(splits) > 1 or "several" in splits)

    def _outcomes_identity(self, parses: ParseSupply, chunk: list[Example]) -> str | None:
        """A hash of what a chunk's outcomes depend on besides its rows, or None if they are not to be kept.

        A user's own code may read anything, so only a built-in task's are kept, and only if they took a parser.
        """
        is_built_in = isinstance(self._named, str) and self._named in TASKS.builtin and is_recasts_own(self.parser)
        if not (is_built_in and self.annotating.cache) or self._pairs:
            return None
        if not any(texts_to_parse(self.task, example) for example in chunk):
            return None
        return identity_of(self._task_identity, parses.identity, self._balance, is_default_parser(self.parser))

    @cached_property
    def _task_identity(self) -> str:
        return self.task.identity(self.annotating)

    def _outcomes(
        self, rows: Iterable[Example], parses: ParseSupply, workers: Workers, forecast: Forecast, progress: Progress
    ) -> Iterator[Outcome]:
        task = self.task
        is_built_in = is_recasts_own(task.annotator.annotate, task.annotator.annotate_batch, task.options)
        is_built_in &= is_recasts_own(self._pairs and self._pairs.rewriting.rewrite)
        annotators = workers if is_built_in else workers.for_users_code()
        work = partial(
            annotate_chunk,
            task,
            self.annotating,
            balance=self._balance,
            is_default_parser=is_default_parser(self.parser),
            rewrite=self._pairs.rewrite if self._pairs else None,
        )

        def annotate(chunks: Iterable[list[Example]]) -> Iterator[list[Outcome]]:
            jobs = ((None, parsed) for parsed in parses.attach(task, chunks, workers))
            return (outcomes for _, outcomes in annotators.in_order(work, jobs))

        kept = KeptOutcomes(partial(self._outcomes_identity, parses))
        for examples, outcomes in kept.of(_in_chunks(rows), annotate):
            for example, outcome in zip(examples, outcomes):
                outcome.example = example if outcome.rejection else None
            forecast.advance(len(outcomes))
            workers.expect(forecast.seconds_left())
            progress("Annotating rows", forecast.done, forecast.total)
            yield from outcomes

    def _surveyed(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Pass on the outcomes of a whole corpus, and then give the task's advice on what it saw there."""
        seen: dict[str, set[str]] = defaultdict(set)
        for outcome in outcomes:
            for name, values in outcome.seen.items():
                seen[name] |= values
            yield outcome
        surveying = self.task.ability(Surveying)
        for advice in surveying.advice(seen) if surveying else ():
            logger.warning("%s", advice)

    def run(self, sources: Any, out: Path, *, force: bool, progress: Progress) -> BuildResult:
        """Build the dataset.

        Args:
            sources: files, folders, Hub names or rows in memory.
            out: its folder.
            force: replace a dataset that is already there.
            progress: is told how far the build is.
        """
        task = self.task
        reader = self.reader(sources)
        recorded = self.recorded()
        splitter = self.splitter
        if self._keeps_splits(reader):
            splitter = load_splitter("source", seed=splitter.options.seed)
            recorded["split"] = "source"
        labelling = Labelling(task.schema, task, task.layer(recorded), balance=self._balance)
        inputs = [source for source in reader.sources if isinstance(source, Path)]
        with ExitStack() as stack:
            writer = stack.enter_context(dataset_writer(out, labelling, force=force, inputs=inputs))
            parse_folder = None
            if not self.annotating.cache:
                parse_folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=writer.folder)))
            parses = ParseSupply(self.parser, parse_folder, progress)
            workers = stack.enter_context(start_workers(self.jobs(), self.options.scheduler))
            filters = Selection.pick(recorded)

            def examples(reader: SourceReader) -> Iterable[Example]:
                return self._prepared(placed(reader, self.reading, own_splits=splitter.follows_source), progress)

            def annotated(rows: Iterable[Example]) -> Iterator[Outcome]:
                return self._outcomes(rows, parses, workers, Forecast(reader, sources), progress)

            rows = examples(reader)
            if self._pairs:
                rows = self._pairs.learning_forms(rows, lambda some: parses.attach(task, _in_chunks(some), workers))
                spool = stack.enter_context(tempfile.TemporaryFile(dir=writer.folder))
                pair_writer = writer.ask_for_pairs(spool, filters, splitter.options.seed)
            scouted = Scouted(task)
            needs_every_row = self._balance or self._held_words
            if self.options.limit and not needs_every_row and can_be_read_again(sources, reader):
                scout = Scout(task, writer, splitter, lambda: examples(self.reader(sources)), annotated)
                scouted = scout.explore(self.options.limit, filters)
            outcomes = watch_crashes(scouted.completed(rows, annotated), self.options.max_crashes)
            outcomes = outcomes if scouted.is_settled else self._surveyed(outcomes)
            writer.write(outcomes, splitter, limit=self.options.limit, filters=filters, held_words=self._held_words)
            made_with = {"models": parses.models | writer.models, "balance": list(self._balance)}
            items = None
            if self._pairs:
                items = pair_writer.write(writer.folder, writer.splits, balance=NO_BALANCE not in self.options.balance)
                items["version"] = self._pairs.identity()
            result = writer.finish(
                items=items,
                sources=reader.described,
                parser=parses.description,
                annotator=note_task(task, self._named).model_copy(update=made_with),
                seed=recorded.pop("seed"),
                options=recorded,
            )
        _advise(task, read_manifest(out)[1])
        return with_leaks(result)


def _advise(task: Task, about: Manifest) -> None:
    for advice in task.annotator.advice(about) if task.annotator.advice else ():
        logger.warning("%s", advice)
    if foreign := about.counts.flags.get("not-english"):
        advice = "--drop-flagged leaves them out" if about.is_english else "name their language with --language"
        logger.warning("%d record(s) do not look like English, and are flagged not-english; %s", foreign, advice)
    has_documents = any(source.get("layout") in ANNOTATED_LAYOUTS for source in about.sources)
    if has_documents and about.options["documents"] and 0 in about.counts.splits.values() and not about.given_splits:
        logger.warning("each document stays in one split; where there are too few, --no-documents splits by sentence")


@takes(*BUILD_CONFIGS)
def build(
    task: str | Path | Task,
    sources: Any,
    out: str | Path,
    *,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> BuildResult:
    """Make a dataset folder from a corpus. The folder appears whole or not at all.

    Besides the options below, it takes those of the task, the parser and the splitter.

    Args:
        task: a task's name, a Task, a .toml or .py file, or a file that `learn` wrote.
        sources: a file, a folder, "hf:NAME", a DataFrame, a `datasets.Dataset`, an iterable of dicts, or several.
        out: the folder to write.
        force: replace a dataset that is already there. Its corrections are kept.
        progress: is told how many rows have been done.

    Returns:
        The dataset's path and manifest.

    Example:
        >>> built = recast.build("monotonicity", [{"text": "No dog barked."}], "out/one", split="none")
        >>> built.counts["records"]
        1
    """
    return Build(task, options).run(sources, Path(out), force=force, progress=progress)


def with_leaks(result: BuildResult) -> BuildResult:
    """The same result, after a warning if splits that the source made share sentences. They are left as they are."""
    leaks = iter_findings(result.path, select=["split-leak"]) if result.manifest["given_splits"] else ()
    by_split = Counter(Path(leak.file).stem for leak in leaks)
    if by_split:
        logger.warning(
            "the given splits leak: records that share text with another split: %s; `recast validate` lists them",
            listed_counts(by_split),
        )
    return result
