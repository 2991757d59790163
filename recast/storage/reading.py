"""Reading the files that recast itself keeps."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path

from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.core.json_rows import Json


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines of a file that are not blank, undecoded, so that a bad byte spoils one line only."""
    with path.open("rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH + 1), b""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(f"{path}:{number}: the line is longer than the limit of {MAX_LINE_LENGTH:,} bytes")
            if line.strip():
                yield number, line


def read_settings(path: Path) -> Json:
    """A TOML or JSON file, by its ending."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected a table of settings")
    return settings
