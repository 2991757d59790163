"""Gives each chunk of rows its parses. Only this process touches the cache, so workers need no shared disk."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

from recast.annotation.examples import Example
from recast.building.executors import Workers, is_recasts_own
from recast.building.outcomes import Parses, parse_chunk, texts_to_parse
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.parsing.parser import Parser
from recast.storage.cache import CheckedStore, cache_entry
from recast.tasks.task import Task


class ParseSupply:
    """Parses from the cache, or from the workers. With `folder`, that stands in for the cache."""

    def __init__(self, parser: Parser, folder: Path | None, progress: Progress) -> None:
        self._parser = parser
        self._folder = folder
        self.progress = progress
        self.description: Json | None = None

    @property
    def models(self) -> dict[str, Json]:
        """The pretrained transformers that had a hand in the trees, by name."""
        return self._parser.models() if self.description else {}

    @cached_property
    def identity(self) -> str:
        """The parser's. It is asked for late, because CoNLL-U and trees need no model."""
        self._parser.prepare(self.progress)
        self.description = self._parser.describe()
        return self._parser.identity()

    @cached_property
    def _store(self) -> CheckedStore:
        name = f"{self.identity}.sqlite"
        return CheckedStore(self._folder / name if self._folder else cache_entry("parses", name))

    def _cached(self, texts: Collection[str]) -> Parses:
        return {text: entry.decode() for text, entry in self._store.get(texts).items()} if texts else {}

    def attach(
        self, task: Task, chunks: Iterable[list[Example]], workers: Workers
    ) -> Iterator[tuple[list[Example], Parses]]:
        """Each chunk, with the parses of its texts."""
        workers = workers if is_recasts_own(self._parser) else workers.for_users_code()
        in_flight: set[str] = set()

        def jobs() -> Iterator[tuple[tuple[list[Example], Parses, list[str]], list[str]]]:
            for chunk in chunks:
                texts = dict.fromkeys(text for example in chunk for text in texts_to_parse(task, example))
                known = self._cached(texts)
                awaited = [text for text in texts if text not in known and text in in_flight]
                missing = [text for text in texts if text not in known and text not in in_flight]
                in_flight.update(missing)
                yield (chunk, known, awaited), missing

        for (chunk, known, awaited), parsed in workers.in_order(partial(parse_chunk, self._parser), jobs()):
            if parsed:
                self._store.put({text: parse.encode() for text, parse in parsed.items() if isinstance(parse, str)})
            in_flight.difference_update(parsed)
            arrived = self._cached(awaited)
            crashed_before = [text for text in awaited if text not in arrived]
            yield chunk, known | parsed | arrived | parse_chunk(self._parser, crashed_before)
