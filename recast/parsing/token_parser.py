"""Trees for texts that are already divided into tokens, as a dataset's are."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from recast.annotation.sentence import Sentence
from recast.core.progress import Progress, silent
from recast.parsing.normalising import parse_normalised
from recast.parsing.parser import Parser, load_parser
from recast.storage.cache import CheckedStore, cache_entry

TEXTS_A_CHUNK = 128


class TokenParser:
    """The default parser, behind the cache of builds with --pretokenized. It loads nothing until it must."""

    def __init__(self, progress: Progress = silent, *, cache: bool = True, **options: Any) -> None:
        self._progress = progress
        self._caches = cache
        self._options = options

    @cached_property
    def _parser(self) -> Parser:
        parser = load_parser(pretokenized=True, **self._options)
        parser.prepare(self._progress)
        return parser

    @cached_property
    def _file_name(self) -> str:
        return f"{self._parser.identity()}.sqlite"

    def parse(self, texts: Iterable[str]) -> dict[str, Sentence]:
        """The tree of each text."""
        texts = list(dict.fromkeys(texts))
        if not texts:
            return {}
        store = CheckedStore(cache_entry("parses", self._file_name)) if self._caches else None
        found = store.get(texts) if store else {}
        missing = [text for text in texts if text not in found]
        for start in range(0, len(missing), TEXTS_A_CHUNK):
            self._progress("Parsing", start, len(missing))
            chunk = missing[start : start + TEXTS_A_CHUNK]
            made = {text: parse.dumps().encode() for text, parse in zip(chunk, parse_normalised(self._parser, chunk))}
            found |= made
            if store:
                store.put(made)
        return {text: Sentence.loads(entry.decode()) for text, entry in found.items()}
