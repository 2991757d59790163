"""CoNLL-U, with CorefUD's mentions and Universal Propositions' roles; its Plus form; and CoNLL-2009."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from recast.annotation.examples import Example
from recast.annotation.given import Given, Layer
from recast.annotation.sentence import Phrase, Role
from recast.core.errors import InputError
from recast.formats.common.columns.blocks import HEAD_LINES, Block, blocks, example_of
from recast.formats.common.columns.comments import Comments
from recast.formats.common.columns.mentions import Mentions, has_types, read_mentions
from recast.formats.common.columns.roles import NamedRoleColumns, column_roles, head_roles
from recast.formats.common.documents import DocumentStart, in_documents
from recast.formats.common.escapes import with_brackets
from recast.formats.common.input_file import InputFile
from recast.formats.common.tags import TagColumn
from recast.formats.common.words import Rows, tokens_of
from recast.formats.conllu.names import by_key, key_of_names, read_names
from recast.storage.word_lists import word_lists

logger = logging.getLogger(__name__)

COLUMN_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")
UD_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(len(UD_COLUMNS))
_OLDER_NAMES = {"UPOSTAG": "UPOS", "XPOSTAG": "XPOS"}
# Relations of Stanford Dependencies, UD 1 and the CoNLL shared tasks, which the rules would pass over.
_OLDER_LABELS = word_lists(__file__)["relations"]["older"]
_FIRST_WORD = re.compile(r"1(-\d+)?(\t[^\t]*){9}")
_WORD_ID = re.compile(r"[0-9]{1,6}([-.][0-9]{1,6})?")
_ENTITY_FIELDS = re.compile(r"#\s*global\.Entity\s*=(.*)")
_ENTITY = re.compile(r"(?:^|\|)Entity=([^|]*)")
_SPLIT_ANTECEDENT = re.compile(r"(?:^|\|)Split(?:Ante)?=([^|]*)")
_SAMPLE_LINES = 2000
# Keys of MISC that an export writes. The first names the columns in which a word has a value only because UD wants one.
PLACEHOLDER_KEY = "Placeholder"
ROLE_KEYS = {"sense": "Roleset", "heads": "ArgHeads", "spans": "ArgSpans"}
# Columns of CoNLL-2009.
_2009_TAG = 4
_2009_FEATURES = 6
_2009_HEAD = 8
_2009_RELATION = 10
_2009_FLAG = 12
_2009_SENSE = 13


def _is_2009(cells: list[str]) -> bool:
    if len(cells) <= _2009_SENSE or cells[_2009_FLAG] not in ("Y", "_", ""):
        return False
    return cells[_2009_HEAD].isdigit() and not cells[HEAD].isdigit()


def _from_2009(row: list[str]) -> list[str]:
    """A row of CoNLL-2009 as one of CoNLL-U. It takes the gold columns, and not the predicted one after each."""
    return [*row[:UPOS], "_", row[_2009_TAG], row[_2009_FEATURES], row[_2009_HEAD], row[_2009_RELATION], "_", "_"]


def _misc_value(row: list[str], key: str) -> str:
    parts = row[MISC].split("|") if key in row[MISC] else ()
    return next((part.removeprefix(f"{key}=") for part in parts if part.startswith(f"{key}=")), "")


def _split_antecedents(rows: Rows) -> tuple[tuple[str, str], ...]:
    """From values such as e1<e3,e2<e3: each entity that is a part of another, with that other."""
    values = ",".join(found[1] for row in rows if (found := _SPLIT_ANTECEDENT.search(row[MISC])))
    return tuple(re.findall(r"([^<,]+)<([^<,:]+)", values))


class _Reader:
    """A reader of one file, which keeps what its comments have declared so far."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._comments = Comments(file.path.name)
        self._declared: list[str] = []
        self._tags = TagColumn(file.label_names)
        self._entity_fields: list[str] | None = None  # Set once the file is seen to have mentions.

    def sentences(self) -> Iterator[tuple[Example, DocumentStart | None]]:
        for count, block in enumerate(blocks(self._file), 1):
            self._read_comments(block)
            example = self._example(block, self._comments.sentence or str(count))
            if self._entity_fields is not None and not self._comments.document:
                self._comments.document = DocumentStart(self._file.path.name, block.start)
            yield example, self._comments.document

    def _read_comments(self, block: Block) -> None:
        self._comments.read(block.comments)
        for number, comment in block.comments:
            if found := _ENTITY_FIELDS.match(comment):
                self._entity_fields = found[1].strip().split("-")
            elif found := COLUMN_NAMES.match(comment):
                self._declared = [_OLDER_NAMES.get(name, name) for name in found[1].upper().split()]
                if not {"ID", "FORM"} <= set(self._declared):
                    advice = "merge the file with the treebank that has its words"
                    if "FORM" in self._declared:
                        advice = "for a word and its tag on each line, pass --format bio"
                    raise InputError(f"{self._file.path}:{number}: global.columns names no ID or no FORM; {advice}")

    def _cells(self, number: int, line: str) -> list[str]:
        cells = line.split("\t") if "\t" in line else line.split()
        if self._declared:
            # An editor may have cut the tabs before empty cells at the end.
            if len(cells) > self._last_needed:
                cells += ["_"] * (len(self._declared) - len(cells))
            fits = len(cells) >= len(self._declared) and bool(_WORD_ID.fullmatch(cells[self._declared.index("ID")]))
            expected = f"has the {len(self._declared)} columns that global.columns names"
        else:
            is_whole = len(cells) > DEPREL or (len(cells) > FORM and not cells[ID].isdigit())
            fits = is_whole and bool(_WORD_ID.fullmatch(cells[ID])) and ("\t" in line or _is_2009(cells))
            expected = "is a word number and 9 more tab-separated columns; for a word and its tag, pass --format bio"
        if not fits:
            raise InputError(f"{self._file.path}:{number}: a CoNLL-U line {expected}")
        return cells

    @property
    def _last_needed(self) -> int:
        return max(number for number, name in enumerate(self._declared) if name in ("ID", "FORM", "HEAD", "DEPREL"))

    def _example(self, block: Block, name: str) -> Example:
        cells = [self._cells(number, line) for number, line in block.lines]
        place = self._declared.index("ID") if self._declared else ID
        word_cells = [row for row in cells if row[place].isdigit()]  # Range lines and empty nodes are no words.
        is_2009 = not self._declared and _is_2009(cells[0])
        if is_2009 and min(map(len, cells)) <= _2009_RELATION:
            raise InputError(f"{self._file.path}:{block.start}: this CoNLL-2009 sentence has a short line")
        rows = [self._usual_row(_from_2009(row) if is_2009 else row) for row in cells]
        words = [row for row in rows if row[ID].isdigit()]
        roles = head_roles(word_cells, _2009_SENSE) if is_2009 else self._roles(word_cells, words, block)
        lines = [number for (number, _), row in zip(block.lines, cells) if row[place].isdigit()]
        names = self._tagged_names(word_cells, lines)
        heads = {row[HEAD] for row in words} - {"_"}
        # Heads without relations are a tree too, whose edges `dep` must count as left out, and not ask the parser for.
        has_tree = bool(heads) and any(row[DEPREL] != "_" for row in words)
        has_tree |= self._file.any_relations and bool(heads - {"0"})
        if has_tree and not self._file.any_relations:
            # The rules read tags too, and no tree of CoNLL-2009 is in Universal Dependencies.
            has_tree = not is_2009 and any(row[UPOS] != "_" for row in words)
            if has_tree:
                self._refuse_older_labels(words, block)
        given = self._given(rows, words, roles, names, has_tree=has_tree)
        example = example_of(given, [row[FORM] for row in words], name, self._file, block.start)
        if has_tree:
            example.conllu = given.columns if len(words) == len(rows) else "\n".join(map("\t".join, words))
        return example

    def _usual_row(self, cells: list[str]) -> list[str]:
        """The ten columns of CoNLL-U. Those of CoNLL-U Plus join MISC, under their own names."""
        if self._declared:
            named = dict(zip(self._declared, cells))
            cells = [named.pop(column, "_") for column in UD_COLUMNS]
            further = [f"{name}={cell.replace('|', ',')}" for name, cell in named.items() if cell.strip(" _*")]
            cells[MISC] = "|".join(part for part in (cells[MISC], *further) if part.strip(" _"))
        row = [cell.strip() or "_" for cell in cells[: len(UD_COLUMNS)]] + ["_"] * (len(UD_COLUMNS) - len(cells))
        row[FORM] = with_brackets(row[FORM])
        for column in _misc_value(row, PLACEHOLDER_KEY).split(","):
            if column in ("UPOS", "DEPREL"):
                row[UD_COLUMNS.index(column)] = "_"
        return row

    def _refuse_older_labels(self, words: Rows, block: Block) -> None:
        if older := sorted({row[DEPREL].lower() for row in words} & _OLDER_LABELS):
            problem = f"has older Stanford or CoNLL labels ({', '.join(older)}), which would be misread"
            advice = "convert the trees to Universal Dependencies 2, or give the sentences as plain text"
            raise InputError(f"{self._file.path}:{block.start}: {problem}; {advice}")

    def _given(
        self, rows: Rows, words: Rows, roles: list[Role] | None, names: list[Phrase] | None, *, has_tree: bool
    ) -> Given:
        found = tokens_of(rows)
        mentions = self._mentions(rows)
        if names is None and mentions and has_types(self._entity_fields or ()):
            names = mentions.typed
        has_tags = any(row[UPOS] != "_" or row[XPOS] != "_" for row in words)
        present: dict[Layer, bool] = {
            "tags": has_tags,
            "features": has_tags or any(row[FEATS] != "_" for row in words),
            "dependencies": has_tree,
            "roles": has_tree and roles is not None,
            "names": names is not None,
            "mentions": mentions is not None,
        }
        given = Given(
            text=" ".join(found.tokens),
            columns="\n".join(map("\t".join, rows)),
            layers=tuple(layer for layer, is_present in present.items() if is_present),
            names=found.phrases(names),
            mentions=found.phrases(mentions.chains if mentions else None),
            roles=roles,
            meta=self._comments.values,
            parts_of_entities=_split_antecedents(rows) if mentions else (),
        )
        if mentions and mentions.unread:
            lost: tuple[Layer, ...] = ("mentions", "names") if names is mentions.typed else ("mentions",)
            return replace(given, unread=lost * mentions.unread)
        return given

    def _mentions(self, rows: Rows) -> Mentions | None:
        if self._entity_fields is None:
            if not any(_ENTITY.search(row[MISC]) for row in rows if row[MISC] != "_"):
                return None
            self._entity_fields = []
        cells = ((_ENTITY.search(row[MISC]), row[ID].isdigit()) for row in rows if "-" not in row[ID])
        return read_mentions(((found[1] if found else "", is_word) for found, is_word in cells), self._entity_fields)

    def _tagged_names(self, word_cells: Rows, lines: list[int]) -> list[Phrase] | None:
        """A sentence without names may have no tag at all, so the whole file says whether it has them."""
        try:
            if key := self._key_of_names:
                values = (by_key(cells, self._declared or UD_COLUMNS).get(key, "") for cells in word_cells)
                places = (f"{self._file.path}:{line}" for line in lines)
                return read_names(key, list(zip(places, values)), self._tags)
        except InputError:
            if self._file.wanted == "names":
                raise
            self._key_of_names = None  # To any other task they are no loss.
        return None

    @cached_property
    def _key_of_names(self) -> str | None:
        columns = self._declared or UD_COLUMNS
        lines = islice(self._file.lines(), None if self._file.wanted == "names" else _SAMPLE_LINES)
        values = (by_key(line.split("\t" if "\t" in line else None), columns) for line in lines if line[0] != "#")
        named = self._file.columns.get("tags")
        if named and named.isdecimal() and 0 < int(named) <= len(columns):
            named = columns[int(named) - 1]
        return key_of_names(values, named, self._file.path)

    @cached_property
    def _further_values(self) -> dict[tuple[int, str], set[str]]:
        """The distinct cells of each column of CoNLL-U Plus that is not one of the ten, over the whole file."""
        further = [(number, name) for number, name in enumerate(self._declared) if name not in UD_COLUMNS]
        values: dict[tuple[int, str], set[str]] = defaultdict(set)
        if not further:
            return values
        for line in self._file.lines():
            separator = "\t" if "\t" in line else None
            cells = [] if line[0] == "#" else line.split(separator)
            for number, name in further:
                values[number, name].update(map(str.strip, cells[number : number + 1]))
        return values

    @cached_property
    def _role_columns(self) -> NamedRoleColumns:
        columns = NamedRoleColumns.among(self._further_values)
        if columns.unread and not columns.shapes.keys() - {"sense"}:
            problem = (
                f"{self._file.path}: the column {columns.unread[0]} seems to hold roles, in a form that is not read; "
                "write PropBank's labels on the predicate's line, as in A0:2|A1:5"
            )
            if self._file.wanted == "roles":
                raise InputError(problem)
            logger.warning("%s", problem)
        return columns

    def _roles(self, word_cells: Rows, words: Rows, block: Block) -> list[Role] | None:
        try:
            if ROLE_KEYS["heads"] in self._comments.values.get("labels", ""):  # as an export says
                listed = [[_misc_value(row, key).replace(",", "|") for key in ROLE_KEYS.values()] for row in words]
                return NamedRoleColumns({shape: number for number, shape in enumerate(ROLE_KEYS)}).roles(listed)
            return self._role_columns.roles(word_cells) if self._declared else column_roles(word_cells)
        except (ValueError, IndexError) as error:
            raise InputError(f"{self._file.path}:{block.start}: a role does not fit this sentence ({error})") from error


def is_conllu(file: InputFile) -> bool:
    """Whether the file declares its columns, or its first word has the usual ten."""
    declares_columns = any(map(COLUMN_NAMES.match, islice(file.lines(), HEAD_LINES)))
    return declares_columns or bool(_FIRST_WORD.match(file.first_line()))


def read_sentences(file: InputFile) -> Iterator[Example]:
    """Each sentence, with all that its columns give."""
    return in_documents(_Reader(file).sentences())
