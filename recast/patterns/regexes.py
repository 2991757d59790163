"""Regular expressions that cannot hang. RE2 matches in linear time, and so has no backreferences or lookarounds."""

import re
from typing import Any

from recast.patterns.request import Place, mistake

# The pieces of an expression in OCaml's Str, which Grew's re"..." is: a set, an escape, or any other character.
_STR_PIECE = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.DOTALL)
_STR_OPERATORS = {r"\(": "(", r"\)": ")", r"\|": "|", r"\b": r"\b", **{sign: sign for sign in ".*+?^$["}}
_MEANT_AS_OPERATORS = frozenset({"(", ")", "|", "{", r"\d", r"\w", r"\s"})


def _compiled(expression: str, place: Place, *, ignore_case: bool = False) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    options.never_capture = True
    try:
        return re2.compile(expression, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        left_out = "; backreferences and lookarounds are not supported" if re.search(r"\\\d|\(\?<?[=!]", why) else ""
        raise mistake(place, f"this regular expression cannot be used ({why[:100]}){left_out}") from error


def pcre_regex(written: str, place: Place) -> Any:
    """Compile an expression that is written /.../ or /.../i."""
    return _compiled(written[1 : written.rindex("/")], place, ignore_case=written.endswith("i"))


def _translated(piece: str, place: Place) -> str:
    if piece in _STR_OPERATORS:
        return _STR_OPERATORS[piece]
    if piece[0] == "[":  # In a set, a backslash is itself.
        return "[" + piece[1:].replace("\\", "\\\\").replace("[", "\\[")
    if piece[0] == "\\" and piece[1:].isdigit():
        raise mistake(place, "backreferences are not supported in a regular expression")
    return re.escape(piece[-1])


def str_regex(content: str, place: Place) -> tuple[Any, str | None]:
    """Compile the content of a re"...". It comes with a caution if it seems to be in the more usual syntax."""
    pieces = _STR_PIECE.findall(content)
    regex = _compiled("".join(_translated(piece, place) for piece in pieces), place)
    plain = next((piece for piece in pieces if piece in _MEANT_AS_OPERATORS), None)
    caution = f'{place}: in re"...", as in Grew, {plain} is only a character; for its usual meaning, write /.../'
    return regex, caution if plain else None
