"""The names and the escapes on which the reader and the writer must agree."""

import re

KNOWN_FILE = "recast-records.json"  # In a folder that recast wrote: which records each text holds.
KNOWN_VERSION = 2
SET = "true"  # The value of an attribute that is merely on or off.


def escaped(name: str) -> str:
    """A label or a value in the letters that brat allows. Any other is written as its code, as in nsubj_x3A_pass."""
    return re.sub(r"[^A-Za-z0-9_-]|_(?=x[0-9A-F]{2})|^-", lambda sign: f"_x{ord(sign[0]):02X}_", name)


def unescaped(name: str) -> str:
    """The name that `escaped` wrote."""
    return re.sub(r"_x((?!D[89A-F]..)[0-9A-F]{2,5})_", lambda code: chr(int(code[1], 16)), name)


def unnumbered(role: str) -> str:
    """An event's role without the number that brat adds to tell two apart, as in Theme2. That of ARG0 is its name."""
    stem = role.rstrip("0123456789")
    return role if stem.upper() in ("", "A", "ARG") else stem
