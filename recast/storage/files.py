"""Files and folders that appear whole or not at all."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from recast.core.errors import InputError
from recast.core.json_rows import Json

_SIGNATURE_BYTES = 4096


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add `path` to an OSError that names no file, as one about a full disk does not."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def refuse_other_kind(path: Path, kind: str, signature: bytes) -> None:
    """Raise InputError if `path` holds something other than a `kind`, known by a pattern in its first bytes."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as stream:
            if not re.search(signature, stream.read(_SIGNATURE_BYTES), re.DOTALL):
                raise InputError(f"{path}: exists and is not {kind}, so recast will not replace it; name another file")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a path to write, which replaces `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        yield Path(scratch) / path.name
        os.replace(Path(scratch) / path.name, path)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, whole or not at all."""
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Json) -> None:
    """Write indented JSON, whole or not at all."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def whole_folder(path: Path, *, force: bool, marker: str, owns: Callable[[str], bool]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `path` only if the block ends well.

    Args:
        path: the folder's final place.
        force: replace a folder that is there, if it holds `marker`.
        marker: the name of a file by which recast knows its own folders.
        owns: says which old entries may go. The others, such as corrections and a user's notes, carry over,
            unless the block wrote them anew.
    """
    path = path.resolve()
    draft, retired, lock = (path.with_name(f".{path.name}.{role}") for role in ("draft", "retired", "lock"))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock, timeout=0).acquire()
    except TimeoutError as error:
        raise InputError(f"{path}: another recast is writing this folder; wait for it to end") from error
    with held, naming(path):
        try:
            if retired.exists() and not path.exists():  # A kill fell between the two renames below.
                retired.rename(path)
            _refuse_to_replace(path, force, marker)
            for leftover in (draft, retired):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            yield draft
            if path.exists():
                _carry_over(path, draft, owns)
                path.rename(retired)
            draft.rename(path)
        finally:
            if retired.exists() and not path.exists():
                retired.rename(path)
            for leftover in (draft, retired):
                shutil.rmtree(leftover, ignore_errors=True)
            # Elsewhere the lock must go while it is held, or two others could each lock a file of their own.
            with suppress(PermissionError):  # Windows deletes no open file; there filelock does it on release.
                lock.unlink(missing_ok=True)


def _refuse_to_replace(path: Path, force: bool, marker: str) -> None:
    if path.is_file():
        raise InputError(f"{path}: is a file; name a folder to write")
    if path.exists() and any(path.iterdir()):
        if not (path / marker).is_file() or b'"format_version"' not in (path / marker).read_bytes():
            raise InputError(
                f"{path}: is not empty and has no {marker} of recast's, so it is not replaced; name another"
            )
        if not force:
            raise InputError(f"{path}: already exists; pass --force to replace it")


def _carry_over(old: Path, new: Path, owns: Callable[[str], bool]) -> None:
    for entry in old.iterdir():
        if not owns(entry.name) and not (new / entry.name).exists():
            if entry.is_dir() and not entry.is_symlink():
                shutil.copytree(entry, new / entry.name, symlinks=True)
            else:
                shutil.copy2(entry, new / entry.name, follow_symlinks=False)
