"""Opening a text file, gzipped or not, with errors that say where."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.core.text import is_text

MAX_WHOLE_BYTES = 50 * MAX_LINE_LENGTH  # of a file that is held in memory
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")


def suffix(path: Path) -> str:
    """A file's suffix in lower case, not counting a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _opened(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def open_bytes(path: Path, encoding: str) -> Iterator[BinaryIO]:
    """Open a file, gzipped or not, as bytes. A failure to read or decode it becomes an `InputError`."""
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16, cp1252 or latin-1") from error
    try:
        with _opened(path) as stream:
            yield stream
    except UnicodeError as error:
        raise InputError(f"{path}: {_not_text(path, encoding)}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error})") from error


def _not_text(path: Path, encoding: str) -> str:
    """Why a file cannot be decoded. No encoding helps with one that is not text at all."""
    start = b""
    with suppress(OSError, EOFError, zlib.error), _opened(path) as stream:
        start = stream.read(1000)
    if _CONTROL_BYTE.search(start) and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "holds binary data, and no text; unpack it or save it as text, or name its format with --format"
    return f"not {encoding.removesuffix('-sig')} text; name its encoding with --encoding, such as cp1252 or utf-16"


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a text file's lines, each ending in a bare newline, whatever the file's convention."""
    with open_bytes(path, encoding) as raw, io.TextIOWrapper(raw, encoding, errors="surrogateescape") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(f"{path}:{number}: longer than the limit of {MAX_LINE_LENGTH:,} characters a line")
            if number > 1 and "\0" in line and is_text(line):  # In UTF-16, the first line would have had one too.
                raise InputError(f"{path}:{number}: has a NUL character, which no text holds; remove it")
            if "\0" in line or not is_text(line):
                raise InputError(f"{path}:{number}: {_not_text(path, encoding)}")
            yield line.removeprefix("\ufeff") if number == 1 else line


def refuse_oversize(path: Path, size: int | None = None) -> None:
    """Refuse a file that is too large to hold in memory. Without a `size`, the one that it states decides."""
    if size is None:
        size = path.stat().st_size
        if path.suffix.lower() == ".gz":  # Its last four bytes give its size when unpacked.
            with path.open("rb") as packed:
                packed.seek(max(0, size - 4))
                size = max(size, int.from_bytes(packed.read(), "little"))
    if size > MAX_WHOLE_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_WHOLE_BYTES:,} bytes; export it in parts")


def read_whole(path: Path, encoding: str) -> str:
    """All of a text file, with its line ends as they are. One past the limit is refused before it is read."""
    with open_bytes(path, encoding) as stream:
        refuse_oversize(path)
        raw = stream.read(MAX_WHOLE_BYTES + 1)
        refuse_oversize(path, len(raw))
        return raw.decode(encoding)
