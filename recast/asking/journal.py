"""`asked/` in a dataset's folder: each reply just as it came, so that none is paid for twice, and the guidelines."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pydantic_core import from_json

from recast.core.errors import require_version
from recast.core.json_rows import json_line
from recast.dataset.answering import ASKED_FOLDER, guidelines_file
from recast.decisions.log_file import append_lines, locked
from recast.formats.common.replies import Reply
from recast.storage.files import write_text
from recast.storage.reading import numbered_lines

REPLIES_VERSION = 1


class Journal:
    """The replies to a dataset's requests, sound or faulty. Several threads may add to it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / ASKED_FOLDER / "replies.jsonl"
        self._adding = threading.Lock()
        self._replies: dict[str, list[tuple[str, Reply]]] = defaultdict(list)
        for number, line in numbered_lines(self._file) if self._file.exists() else ():
            with suppress(ValueError, LookupError, TypeError):  # A kill may have cut it short.
                row = from_json(line)
                require_version(row["format_version"], REPLIES_VERSION, f"{self._file}:{number}")
                self._replies[row["request"]].append((row["author"], Reply(**row["reply"])))

    def replies(self, request: str, model: str | None) -> list[Reply]:
        """A model's replies to a request, oldest first. With no `model`, those of any."""
        return [reply for author, reply in self._replies.get(request, ()) if model in (None, author)]

    def add(self, entries: Iterable[tuple[str, str, Reply]]) -> None:
        """Add replies, each with its request's id and its model's name. It returns once they are on disk."""
        lines = []
        with self._adding:
            for request, model, reply in entries:
                self._replies[request].append((model, reply))
                stored = {name: value for name, value in asdict(reply).items() if value}
                row = {"format_version": REPLIES_VERSION, "request": request, "author": model, "reply": stored}
                lines.append(json_line(row))
            self._file.parent.mkdir(exist_ok=True)
            with locked(self._file):
                append_lines(self._file, lines)

    def keep_guidelines(self, identity: str, instructions: str) -> None:
        """Keep the instructions of a prompt, so that the hash in a decision can be read."""
        write_text(guidelines_file(self._folder, identity), instructions + "\n")
