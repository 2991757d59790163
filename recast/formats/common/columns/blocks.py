"""What the formats with a word a line have in common."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from recast.annotation.examples import Example
from recast.annotation.given import Given, Layer
from recast.annotation.records import Rejection
from recast.annotation.sentence import Role
from recast.core.errors import InputError
from recast.formats.common.input_file import InputFile

CONLL_SUFFIXES = (
    ".conllu", ".conllup", ".conll", ".conll09", ".gold_conll", ".auto_conll", ".v4_gold_conll", ".v4_auto_conll",
    ".v9_gold_conll",
)  # fmt: skip
HEAD_LINES = 200  # Comments among so many lines may tell a file's format.
EMPTY = frozenset({"", "_", "-"})
_MASKS = frozenset({"_", "[WORD]"})
_NO_ARGUMENT = re.compile(r"([RC]-)?V|LINK-.*|[_-]?")  # These mark the predicate itself, or a link to a trace.
_LEAST_MASKED = 3  # A shorter sentence may really be underscores.


@dataclass
class Block:
    """The lines of one sentence and the comments before it, each with its number."""

    lines: list[tuple[int, str]] = field(default_factory=list)
    comments: list[tuple[int, str]] = field(default_factory=list)

    @property
    def start(self) -> int:
        """The number of its first word's line."""
        return self.lines[0][0]


def blocks(file: InputFile) -> Iterator[Block]:
    """The file's sentences, which blank lines divide."""
    block = Block()
    for number, line in enumerate(chain(file.lines(), ["\n"]), 1):
        is_blank = not line.strip()
        if block.lines and (is_blank or line.startswith("#end document")):
            yield block
            block = Block()
        elif not is_blank:
            kept = block.comments if line[0] == "#" else block.lines
            kept.append((number, line.rstrip("\n")))


def _is_masked(forms: Sequence[str]) -> bool:
    is_long_enough = len(forms) >= _LEAST_MASKED or (len(forms) > 1 and "[WORD]" in forms)
    return is_long_enough and set(forms) <= _MASKS


def propbank_arguments(roles: Iterable[Role]) -> list[Role]:
    """The roles whose labels are PropBank's."""
    return [role for role in roles if "ARG" in role.label]


def example_of(given: Given, forms: Sequence[str], name: str, file: InputFile, line: int) -> Example:
    """A sentence as an example. Masked words are an error, and roles that cannot be placed reject it.

    Args:
        given: its annotation.
        forms: its words, as the file has them.
        name: its id.
        file, line: where it stands.
    """
    if _is_masked(forms):
        advice = "restore them from the corpus's licensed text first"
        raise InputError(f"{file.path}:{line}: the words are masked as {forms[0]}; {advice}")
    if given.roles:
        kept = propbank_arguments(given.roles)
        others = [role for role in given.roles if role not in kept and not _NO_ARGUMENT.fullmatch(role.label)]
        lost: tuple[Layer, ...] = ("roles",)
        given = replace(given, roles=kept, unread=given.unread + lost * len(others))
    example = Example(name, (given.text,), f"{file.path.name}:{line}", roles=given.roles, given=given)
    roles = given.roles or []
    ends = (max(role.predicate + 1, role.argument + 1, *(role.span or ())) for role in roles)
    has_spaces = "dependencies" not in given.layers and len(given.text.split()) != len(forms)
    if roles and (max(ends) > len(forms) or has_spaces):
        example.rejection = Rejection("bad-tree", "a role lies outside the words, or a word holds a space")
    return example
