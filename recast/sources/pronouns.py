"""Tables of pronouns that say where their words stand: WSC, GAP and the like.

A place is passed on as the number of letters before it, in the fields `pronoun_at`, `answer_at` and `candidates_at`.
That holds however the text is later spaced and divided. A place that is no number is passed on as `UNREADABLE`.
"""

from collections.abc import Mapping

from recast.core.json_rows import Json
from recast.formats.common.layouts import plain

_TRUE = ("true", "1", "yes")
_OFFSET_ENDINGS = ("offset", "loc", "start")
_NO_VALUE = ("", "nan", "na", "n/a", "null", "none")
UNREADABLE = "?"


def _count(cell: str) -> int | None:
    """The whole number that a cell holds, such as 12, 12.0 or 1.2E+1. None for anything else, or a negative one."""
    try:
        number = float(cell)
    except ValueError:
        return None
    return int(number) if number.is_integer() and number >= 0 else None


def _letters_before(text: str, fields: Json, role: str, column: str) -> str:
    """The number of letters before the words that a column holds, or "" if the row does not say.

    A companion column gives the offset of their first character, or the index of their first word.
    """
    stem = plain(column).removesuffix("text")
    offsets = [f"{role}_offset", *(stem + ending for ending in _OFFSET_ENDINGS)]
    for name in (*offsets, f"{role}_index", f"{stem}index"):
        if fields.get(name, "").lower() in _NO_VALUE:
            continue
        count = _count(fields[name])
        if count is None:
            return UNREADABLE
        before = text[:count].split() if name in offsets else text.split()[:count]
        return str(len("".join(before)))
    return ""


def _from_gap(text: str, fields: Json) -> Json:
    """The fields of a row of GAP, which has two names, A and B, each with its own verdict."""
    named = {"candidates": f"{fields['a']}|{fields['b']}", "judged": "yes"}
    named["candidates_at"] = "|".join(_letters_before(text, fields, name, name) for name in "ab")
    for name in "ab":
        if fields[f"{name}coref"].lower() in _TRUE:
            named |= {"answer": fields[name], "answer_at": _letters_before(text, fields, name, name)}
    return named


def pronoun_fields(text: str, fields: Json, columns: Mapping[str, str]) -> Json:
    """Further fields for a row about a pronoun.

    `claimed` is set where the answer is only a claim, which the row's label says is true or false. `judged` is set
    where the candidates are known not to be the referent, even if the row has no answer.

    Args:
        text: the row's.
        fields: its other cells.
        columns: the column from which each role was read.
    """
    found: Json = {}
    columns = dict(columns)
    for prefix in ("", "target"):
        if f"{prefix}span1text" in fields and f"{prefix}span2text" in fields:
            columns = {"answer": f"{prefix}span1text", "pronoun": f"{prefix}span2text"} | columns
            found |= {role: fields[columns[role]] for role in ("answer", "pronoun") if role not in fields}
    if "pronoun" not in columns:
        return {}
    if plain(columns.get("answer", "")).endswith(("span1text", "span2text")):
        found["claimed"] = "yes"
    for role in columns.keys() & {"pronoun", "answer"}:
        found[f"{role}_at"] = _letters_before(text, fields, role, columns[role])
    if fields.keys() >= {"a", "b", "acoref", "bcoref"}:
        found |= _from_gap(text, fields)
    return {name: value for name, value in sorted(found.items()) if value}
