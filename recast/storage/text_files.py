"""Opening a text file, gzipped or not, with errors that say where."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.core.text import is_text


def suffix(path: Path) -> str:
    """A file's suffix in lower case, not counting a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path, encoding: str) -> Iterator[BinaryIO]:
    """Open a file, gzipped or not, as bytes. A failure to read or decode it becomes an `InputError`."""
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16, cp1252 or latin-1") from error
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(BinaryIO, stream)
    except UnicodeError as error:
        raise InputError(f"{path}: {_not_text(encoding)}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error})") from error


def _not_text(encoding: str) -> str:
    return f"not {encoding.removesuffix('-sig')} text; name its encoding with --encoding, such as cp1252 or utf-16"


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a text file's lines, each ending in a bare newline, whatever the file's convention."""
    with open_bytes(path, encoding) as raw, io.TextIOWrapper(raw, encoding, errors="surrogateescape") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(f"{path}:{number}: longer than the limit of {MAX_LINE_LENGTH:,} characters a line")
            if "\0" in line or not is_text(line):
                raise InputError(f"{path}:{number}: {_not_text(encoding)}")
            yield line.removeprefix("\ufeff") if number == 1 else line
