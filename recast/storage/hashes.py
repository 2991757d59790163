"""Hashes of files, folders and code, for identities."""

from functools import cache
from hashlib import file_digest
from pathlib import Path

from recast.core.identity import identity_of

_PACKAGE = Path(__file__).parent.parent


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def folder_hash(folder: Path) -> str:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    return identity_of([(file.relative_to(folder).as_posix(), file_hash(file)) for file in files])


@cache
def code_hash(*parts: str) -> str:
    """Of recast's own packages or files, with the data and weights in them."""
    return identity_of([folder_hash(p) if p.is_dir() else file_hash(p) for p in map(_PACKAGE.joinpath, parts)])
