"""The CoNLL family: CoNLL-U and its Plus form, Universal Propositions, CoNLL-2009, and CoNLL-2012 (OntoNotes)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from recast.core.errors import InputError
from recast.core.examples import Example
from recast.core.records import Rejection
from recast.core.sentence import UNKNOWN_HEAD, Role
from recast.sources.text import read_lines
from recast.sources.trees import BRACKET_WORDS
from recast.storage.word_lists import word_lists

UD_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
# Relations of Stanford Dependencies, UD 1 and the CoNLL shared tasks, which the rules would pass over.
_OLDER_LABELS = word_lists(__file__, "conll")["relations"]["older"]
_WORD_ID = re.compile(r"[0-9]{1,6}([-.][0-9]+)?")
_SENSE = re.compile(r"\S+\.(\d\d|[A-Za-z]{2})")
_2009_COLUMNS, _2012_COLUMNS = 14, 12
Rows = list[list[str]]


def looks_like_conll(first: str, comments: Sequence[str]) -> bool:
    """From a file's first line that is no comment, and the comments before it."""
    declared = any(re.match(r"#\s*(global\.columns|begin document)", comment) for comment in comments)
    return declared or bool(re.match(r"1(-\d+)?(\t[^\t]*){9}", first)) or _is_2012(first.split())


def _is_2012(cells: Sequence[str]) -> bool:
    return len(cells) >= _2012_COLUMNS and cells[1].isdigit() and cells[2].isdigit() and "*" in cells[5]


def _is_2009(cells: Sequence[str]) -> bool:
    return len(cells) >= _2009_COLUMNS and cells[8].isdigit() and cells[12] in ("Y", "_") and not cells[6].isdigit()


def _propbank(label: str) -> str:
    """A0, AM-TMP and R-A1 in PropBank's own spelling."""
    return re.sub(r"(^|-)A(?=[0-5AM]\b)", r"\1ARG", label.strip(), count=1)


def _column_roles(rows: Rows, sense: int) -> list[Role]:
    """A column of rolesets, and then a column of labels for each predicate."""
    predicates = [n for n, row in enumerate(rows) if sense < len(row) and row[sense].strip() not in ("_", "")]
    return [
        Role(predicate, argument, label, "propbank").detailed(None, rows[predicate][sense].strip())
        for column, predicate in enumerate(predicates, sense + 1)
        for argument, row in enumerate(rows)
        if column < len(row)
        for label in map(_propbank, row[column].split("|")[:1])
        if "ARG" in label
    ]


def column_roles(rows: Rows) -> list[Role] | None:
    """Of Universal Propositions 1: after the ten columns of CoNLL-U, or with a Y and the roleset in the last two."""
    if any(len(row) > 9 and row[8] == "Y" and _SENSE.fullmatch(row[9]) for row in rows):
        return _column_roles(rows, 9)
    senses = [row[10] if len(row) > 10 else "" for row in rows]
    return None if not any(senses) or "-" in senses else _column_roles(rows, 10)


def _listed_roles(named: Sequence[Mapping[str, str]]) -> list[Role]:
    """Of Universal Propositions 2, as in A0:2|A1:5 and A0:1-2|A1:4-5."""
    roles = []
    for predicate, row in enumerate(named):
        heads, spans = (
            re.findall(r"([^|:]+):([0-9]{1,6})(?:-([0-9]{1,6}))?", row.get(column, ""))
            for column in ("UP:ARGHEADS", "UP:ARGSPANS")
        )
        for label, head, _ in heads:
            own = (
                (int(a) - 1, int(b or a))
                for name, a, b in spans
                if name == label and int(a) <= int(head) <= int(b or a)
            )
            roles.append(
                Role(predicate, int(head) - 1, _propbank(label), "propbank").detailed(
                    next(own, None), row.get("UP:PRED")
                )
            )
    return [role for role in roles if "ARG" in role.label]


def _bracketed_roles(rows: Rows) -> list[Role]:
    """Of CoNLL-2012. A span's head is not given, and is found later from the parse."""
    roles = []
    for column in range(11, len(rows[0]) - 1):
        spans, opened = [], []
        for number, row in enumerate(rows):
            opened += [(label, number) for label in re.findall(r"\(([^()*]+)", row[column])]
            spans += [(*opened.pop(), number + 1) for _ in range(row[column].count(")"))]
        if opened:
            raise IndexError
        for _, start, end in [span for span in spans if span[0] == "V"][:1]:
            verb = next((n for n in range(start, end) if rows[n][7] != "-"), start)
            roleset = f"{rows[verb][6]}.{rows[verb][7]}" if rows[verb][7] != "-" else None
            roles += [
                Role(verb, UNKNOWN_HEAD, label, "propbank").detailed((a, b), roleset)
                for label, a, b in spans
                if "ARG" in label
            ]
    return roles


def _with_tree(rows: Rows, where: str) -> str:
    if older := sorted({row[7].lower() for row in rows} & _OLDER_LABELS):
        cure = "convert the trees to Universal Dependencies 2, or give the sentences as plain text"
        raise InputError(
            f"{where}: has older Stanford or CoNLL labels ({', '.join(older)}), which would be misread; {cure}"
        )
    return "\n".join("\t".join(row) for row in rows)


def _example(lines: list[tuple[int, str]], declared: Sequence[str], name: str, path: Path) -> Example:
    where, source = f"{path}:{lines[0][0]}", f"{path.name}:{lines[0][0]}"
    rows = [line.split("\t") if "\t" in line and not _is_2012(line.split()) else line.split() for _, line in lines]
    block, roles = None, None
    if not declared and _is_2012(rows[0]):
        try:
            forms, roles = (
                [BRACKET_WORDS.get(row[3], row[3].removeprefix("/") or "/") for row in rows],
                _bracketed_roles(rows),
            )
        except IndexError as error:
            raise InputError(
                f"{where}: this CoNLL-2012 sentence has a short line, or a role's brackets do not match"
            ) from error
        return _checked(
            Example(name, (" ".join(forms),), source, shares=(f"document:{rows[0][0]}",), roles=roles), forms, where
        )
    place = declared.index("ID") if "ID" in declared else 0
    for (number, line), row in zip(lines, rows):
        if (
            len(row) < (len(declared) or len(UD_COLUMNS))
            or not _WORD_ID.fullmatch(row[place])
            or (not declared and "\t" not in line and not _is_2009(row))
        ):
            expected = (
                f"has the {len(declared)} columns that global.columns names"
                if declared
                else "is a word number and 9 more tab-separated columns"
            )
            raise InputError(f"{path}:{number}: a CoNLL-U line {expected}")
    rows = [row for row in rows if row[place].isdigit()]  # Range lines and empty nodes are no words.
    if declared:
        named = [dict(zip(declared, row)) for row in rows]
        forms, roles = [row["FORM"] for row in named], _listed_roles(named) if "UP:ARGHEADS" in declared else None
        if {"HEAD", "DEPREL", "UPOS"} <= set(declared):
            block = _with_tree([[*(row.get(column, "_") for column in UD_COLUMNS), "_", "_"] for row in named], where)
    else:
        forms = [row[1] for row in rows]
        block, roles = (
            (None, _column_roles(rows, 13)) if rows and _is_2009(rows[0]) else (_with_tree(rows, where), None)
        )
    return _checked(Example(name, (" ".join(forms),), source, conllu=block, roles=roles), forms, where)


def _checked(example: Example, forms: Sequence[str], where: str) -> Example:
    if len(forms) > 1 and set(forms) <= {"_", "[WORD]"} and (len(forms) > 2 or "[WORD]" in forms):
        raise InputError(
            f"{where}: the words are masked as {forms[0]}; restore them from the corpus's licensed text first"
        )
    ends = (max(role.predicate + 1, role.argument + 1, *(role.span or ())) for role in example.roles or ())
    if max(ends, default=0) > len(forms) or (
        example.roles and not example.conllu and any(len(form.split()) != 1 for form in forms)
    ):
        example.rejection = Rejection("bad-tree", "a role lies outside the words, or a word holds a space")
    return example


def conll_examples(path: Path, encoding: str) -> Iterator[Example]:
    lines: list[tuple[int, str]] = []
    declared: list[str] = []
    name, count = None, 0
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        if lines and (not line.strip() or line.startswith("#end document")):
            count += 1
            yield _example(lines, declared, name or str(count), path)
            lines, name = [], None
        elif named := re.match(r"#\s*sent_id\s*=\s*(\S.*)", line):
            name = named[1].strip()
        elif columns := re.match(r"#\s*global\.columns\s*=(.*)", line):
            if not {"ID", "FORM"} <= set(declared := columns[1].upper().split()):
                raise InputError(
                    f"{path}:{number}: global.columns names no ID or no FORM; "
                    "merge the file with the treebank that has its words"
                )
        elif line.strip() and not line.startswith("#"):
            lines.append((number, line.rstrip("\n")))
