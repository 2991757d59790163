"""The errors that recast raises on purpose, and the limits past which it refuses input."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

MAX_LINE_LENGTH = 10_000_000
MAX_SENTENCE_CHARACTERS = 20_000
MAX_SENTENCE_WORDS = 2_000
MAX_TREE_DEPTH = 200
_LONGEST_QUOTATION = 300  # characters


class RecastError(Exception):
    """Any error that recast raises on purpose. Its message is one line, fit to show a user."""


class InputError(RecastError):
    """A bad call or an unreadable input. The command exits 2."""


class DataError(RecastError):
    """The data was read, but failed a validation or a check. The command exits 1."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the `known` ones. It suggests the closest."""
    names = list(known)
    closest = get_close_matches(name, names, n=1)
    hint = f" (did you mean {closest[0]!r}?)" if closest else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from: {', '.join(names)}")


def first_line(error: BaseException) -> str:
    """The start of another library's message, short enough to go into one of ours."""
    message = str(error).strip() or type(error).__name__
    return message.splitlines()[0][:_LONGEST_QUOTATION]


def describe(error: ValidationError) -> str:
    """Pydantic's findings on one line."""
    problems = []
    for found in error.errors():
        where = ".".join(map(str, found["loc"]))
        what = found["msg"].removeprefix("Value error, ")
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)


def require_version(found: object, supported: int | tuple[int, ...], where: object) -> None:
    """Refuse a stored file whose format this release does not read."""
    versions = supported if isinstance(supported, tuple) else (supported,)
    if found not in versions:
        readable = f"{versions[0]} to {versions[-1]}" if len(versions) > 1 else versions[0]
        raise InputError(f"{where}: format version {found!r}, but this recast reads {readable}; upgrade recast")
