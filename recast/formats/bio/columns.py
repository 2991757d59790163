"""Which columns hold the word, the tags and the sentence: as the user names them, as a header does, or by content."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

from recast.annotation.sentence import Phrase
from recast.core.errors import InputError
from recast.formats.bio.rows import DOCUMENT_START, WordRow
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import plain
from recast.formats.common.tags import BLANK, is_tag, is_typed, tagged_phrases
from recast.formats.common.words import UNIVERSAL_TAGS
from recast.formats.csv.reading import MAX_TITLE_LINES
from recast.formats.plain_text import ATTACHED_TAG, mostly

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 5000
# For each role, what headers call its column.
_HEADER_NAMES = {
    "word": "word words token tokens form text",
    "tags": "nertag nertags ner ne netag entity bio biotag iob iobtag tag tags label labels",
    "sentence": "sentence sentenceid sentid sent sentenceidx sentenceno sentencenumber",
    "pos": "pos postag postags upos xpos",
    "group": "doc docid dockey docname document documentid documentkey documentname",
}
ROLES = tuple(_HEADER_NAMES)
ADVICE = "name the columns, by header or by number, as in --column word=1 --column tags=2"
_CHUNK_TYPES = frozenset({"NP", "VP", "PP", "NC", "VC", "PC", "ADJP", "ADVP", "SBAR"})
_NUMBERING = re.compile(r"\D{0,9}\d[\d._:-]*")
# What a column of such a layer has, with spaces between its cells. Unlike words' numbers, heads do not count up from 0.
_SIGN_OF_LAYER = {
    "dependencies": re.compile(r"^(?=[\d ]+$).*\b[1-9]\d* 0 (?![01]\b)\d"),
    "features": re.compile(r"\b[A-Z][a-z]\w*+=[A-Z0-9]"),
    "roles": re.compile(r"(?:\b[BI]-|\(|\bO |_ )(?:ARG[0-5M]|A[01])\b"),
}
_OUTSIDE = BLANK | {"O"}
_LEAST_UNTAGGED = 3  # words, for a file that marks no phrase to be taken for columns
_LEAST_OUTSIDE = 1 / 3  # the share of O, for a column of plain labels such as PER
Cells = Sequence[str]


@dataclass(frozen=True)
class Columns:
    """Which of a file's `width` columns hold what, counted from 0.

    Further columns of `names` hold nested ones. `types` has their labels, where the first has only B, I and O.
    """

    header: WordRow | None
    width: int
    word: int
    names: tuple[int, ...]
    types: int | None
    chunks: int | None
    sentence: int | None
    document: int | None
    pos: int | None
    has_universal_tags: bool

    @property
    def tagged(self) -> tuple[int, ...]:
        """The columns of tags such as B-PER."""
        return self.names if self.chunks is None else (*self.names, self.chunks)


def named_columns(header: Cells) -> dict[str, int]:
    """The column of each role that a header names."""
    names = list(map(plain, header))
    found = {}
    for role, known in _HEADER_NAMES.items():
        if present := [name for name in known.split() if name in names]:
            found[role] = names.index(present[0])
    return found


def _header(rows: Sequence[WordRow], mapped: Mapping[str, str]) -> WordRow | None:
    """The row that names the columns. Any title stands above it, and no tag does."""
    wanted = {plain(name) for name in mapped.values() if not re.fullmatch(r"[\d,]+", name)}
    filled = [row for row in rows[:MAX_TITLE_LINES] if row.cells and not row.text.startswith("# ")]
    above_tags = takewhile(lambda row: not any(map(is_tag, row.cells)), filled)
    headers = [row for row in above_tags if wanted <= set(map(plain, row.cells))]
    best = max(headers, key=lambda row: len(named_columns(row.cells)), default=None)
    if best and (wanted or len(named_columns(best.cells).keys() - {"group"}) > (best is not filled[0])):
        return best
    return None


def _body(rows: Sequence[WordRow], header: WordRow | None) -> list[WordRow]:
    """The rows of words, and the blank ones between them."""
    below = (row for row in rows if not header or (row.number > header.number and row.cells != header.cells))
    return [row for row in below if not row.text.startswith(("#", DOCUMENT_START))]


def _by_column(body: Sequence[WordRow], header: WordRow | None) -> list[Cells]:
    """The cells of each column. A label with a space in it makes a row wider, so rows with an O tell the width."""
    rows = [row.cells for row in body if row.cells]
    widths = Counter(len(cells) for cells in rows if "O" in cells) or Counter(map(len, rows))
    width = len(header.cells) if header else max(sorted(widths), key=widths.__getitem__, default=0)
    return list(zip_longest(*(cells[:width] for cells in rows), fillvalue=""))


def _holds_tags(cells: Cells) -> bool:
    filled = [cell for cell in cells if cell not in BLANK]
    return mostly(map(is_tag, filled)) or filled.count("O") > _LEAST_OUTSIDE * len(filled)


def _holds_parts_of_speech(cells: Cells) -> bool:
    return mostly(cell[:1].isupper() for cell in cells) and not any(re.fullmatch(r"[a-z]\w*", cell) for cell in cells)


def _holds_single_words(cells: Cells) -> bool:
    return mostly(len(cell.split()) <= 1 and not cell.startswith(("['", '["')) for cell in cells)


def _runs_on(cells: Cells) -> bool:
    """Whether most cells are empty or repeat the one above, as a sentence's id does."""
    return len(cells) > _LEAST_UNTAGGED and mostly(not later or later == earlier for earlier, later in pairwise(cells))


def _numbers_rows(cells: Cells) -> bool:
    return mostly(map(_NUMBERING.fullmatch, cells)) or _runs_on(cells)


def has_words_and_tags(rows: Sequence[WordRow]) -> bool:
    """Whether some rows are beyond doubt words with their tags. Lines of prose may all have "I" in one place."""
    header = _header(rows, {})
    body = _body(rows, header)
    columns = _by_column(body, header)
    for cells in filter(_holds_tags, columns):
        distinct = set(cells) - BLANK
        is_clear = sum(map(is_typed, distinct)) > 1 or ("O" in distinct and len(distinct) > 1)
        if is_clear or (distinct == {"O"} and len(cells) >= _LEAST_UNTAGGED) or (header and distinct - {"B", "I"}):
            others = [other for other in columns if other is not cells and not _numbers_rows(other)]
            word = named_columns(header.cells).get("word") if header else None
            return bool(others) and all(map(_holds_single_words, others if word is None else [columns[word]]))
    return False


def _mapped(name: str, header: WordRow | None, width: int, file: InputFile) -> int:
    """The column that the user named, by its header or by its number."""
    names = list(map(plain, header.cells)) if header else []
    if plain(name) in names:
        return names.index(plain(name))
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    present = f"its header has {header.cells[:20]}" if header else f"it has {width}, and no header with that name"
    raise InputError(f"{file.path}: no column {name!r}; {present}")


def _phrases(cells: Cells) -> set[Phrase]:
    """Those of a column whose tags are sound. Any other is refused when it is read, at the line of the fault."""
    try:
        return set(tagged_phrases(cells))
    except InputError:
        return set()


def _is_nested(inner: set[Phrase], outer: set[Phrase]) -> bool:
    """Whether a further column holds names inside those of the first, and not the same ones in another scheme."""
    spans = {phrase.span for phrase in outer}
    covered = set().union(*(range(*span) for span in spans))
    return not inner or mostly(one.span not in spans and covered.issuperset(range(*one.span)) for one in inner)


def _names_and_chunks(tagged: list[int], columns: list[Cells], file: InputFile) -> tuple[list[int], int | None]:
    phrases = {number: _phrases(columns[number]) for number in tagged}
    chunks = [number for number in tagged if mostly(one.label in _CHUNK_TYPES for one in phrases[number])]
    names = [number for number in tagged if number not in chunks]
    for number in names[1:]:
        if not _is_nested(phrases[number], phrases[names[0]]):
            names.remove(number)
            if file.wanted == "names":
                problem = f"column {number + 1} is another annotation of names, and is not read"
                logger.warning("%s: %s; to read it instead, pass --column tags=%d", file.path, problem, number + 1)
    return names, next(iter(chunks), None)


def _types_of(tags: int, columns: list[Cells]) -> int | None:
    """For a column of bare B, I and O, the one that is filled on just the words in a phrase, as spaCy has them."""
    if not set(columns[tags]) & set("BSU") or any(len(cell) > 1 for cell in columns[tags]):
        return None
    inside = [cell not in _OUTSIDE for cell in columns[tags]]
    for number, cells in enumerate(columns):
        if number > tags and [cell not in _OUTSIDE for cell in cells] == inside and not all(inside):
            return number
    return None


def _tag_columns(columns: list[Cells], roles: dict[str, int], file: InputFile) -> tuple[list[int], int | None]:
    """The columns of names, and that of chunks, where the user has named none."""
    taken = {number for role, number in roles.items() if role != "tags"}
    tagged = [number for number, cells in enumerate(columns) if number not in taken and _holds_tags(cells)]
    types = [_types_of(number, columns) for number in tagged]
    tagged = [number for number in tagged if number not in types]
    if roles.get("tags") in tagged:
        tagged.sort(key=lambda number: number != roles["tags"])
    if tagged or (file.wanted == "tags" and "pos" in roles):
        return _names_and_chunks(tagged, columns, file)
    if "tags" not in roles and len(columns) - 1 in taken:
        raise InputError(f"{file.path}: has a word on each row, and no column of tags such as B-PER and O; {ADVICE}")
    return [roles.get("tags", len(columns) - 1)], None  # Reading it will quote the first tag that is none.


def _first(numbers: Sequence[int], columns: list[Cells], test: Callable[[Cells], bool]) -> int | None:
    return next((number for number in numbers if test(columns[number])), None)


def _divides_sentences(cells: Cells) -> bool:
    """Whether a column seems to say where sentences start: by their ids, or by counting their words anew."""
    starts_anew = _numbers_rows(cells) and cells.count(cells[0]) > 1
    return len(set(cells) - BLANK) > 1 and (_runs_on(cells) or starts_anew)


def _word_column(free: Sequence[int], columns: list[Cells]) -> int | None:
    """The first that does not number the rows, unless it has so few values beside a later one that it may be tags."""
    filled = [number for number in free if len(free) == 1 or not _numbers_rows(columns[number])]
    variety = [len(set(columns[number])) for number in filled]
    return filled[0] if filled and 2 * variety[0] >= max(variety) else None


def _is_double_spaced(body: Sequence[WordRow], tags: Cells) -> bool:
    """Whether every word stands alone, though a name goes on over several."""
    stand_alone = not any(row.cells and later.cells for row, later in pairwise(body))
    return stand_alone and len(tags) > _LEAST_UNTAGGED and any(one.end - one.start > 1 for one in _phrases(tags))


def _refuse_other_layouts(body: Sequence[WordRow], width: int, file: InputFile) -> None:
    cells = [cell for row in body for cell in row.cells]
    if mostly(map(ATTACHED_TAG.fullmatch, cells)):
        advice = "put each word on a line of its own, with a tab before its tag"
        raise InputError(f"{file.path}: its tags are attached to the words, as in {cells[0]!r}; {advice}")
    if not cells:
        raise InputError(f"{file.path}: holds no words")
    if width <= 1:
        raise InputError(f"{file.path}: has no column of tags beside its words; for a text a line, pass --plain-text")


def _refuse_unread_layer(columns: list[Cells], file: InputFile) -> None:
    """Refuse a file that seems to hold the layer that the task takes, if only another format's reader knows that."""
    sign = _SIGN_OF_LAYER.get(file.wanted or "")
    for number, cells in enumerate(columns if sign else (), 1):
        if sign and sign.search(" ".join(cells)):
            problem = f"column {number} seems to hold {file.wanted}, which the parser's guesses would replace"
            raise InputError(f"{file.path}: {problem}; convert the file to CoNLL-U, or remove that column")


def _roles(header: WordRow | None, columns: list[Cells], file: InputFile) -> tuple[dict[str, int], list[int]]:
    """The column of each role that the user or the header names, and all those that the user names as tags."""
    named = {}
    for role in file.columns.keys() & ROLES:
        named[role] = [_mapped(name, header, len(columns), file) for name in file.columns[role].split(",")]
    taken = set().union(*named.values())
    in_header = named_columns(header.cells if header else ())
    roles = {role: number for role, number in in_header.items() if number not in taken}
    roles |= {role: numbers[0] for role, numbers in named.items()}
    if file.wanted == "tags" and "tags" in roles and not _holds_tags(columns[roles["tags"]]):
        roles.setdefault("pos", roles.pop("tags"))  # To the task `pos`, they are the parts of speech.
        return roles, []
    return roles, named.get("tags", [])


def find_columns(rows: Sequence[WordRow], file: InputFile) -> Columns:
    """The columns of a file that starts with these rows. Whatever leaves doubt is refused, with the option to pass."""
    header = _header(rows, {role: name for role, name in file.columns.items() if role in ROLES})
    body = _body(rows, header)
    columns = _by_column(body, header)
    _refuse_other_layouts(body, len(columns), file)
    _refuse_unread_layer(columns, file)
    roles, names = _roles(header, columns, file)
    chunks = names.pop(0) if names and file.wanted == "constituents" else None
    if not names and chunks is None:
        names, chunks = _tag_columns(columns, roles, file)
    types = _types_of(names[0], columns) if names else None
    free = [number for number in range(len(columns)) if number not in (*roles.values(), *names, types, chunks)]
    free = [number for number in free if not _holds_tags(columns[number]) and set(columns[number]) - BLANK]
    word = roles.get("word", _word_column(free, columns))
    if word is None or word in names:
        raise InputError(f"{file.path}: no column plainly holds the words, beside one of tags such as B-PER; {ADVICE}")
    pos = roles.get("pos", _first([number for number in free if number > word], columns, _holds_parts_of_speech))
    unused = [number for number in free if number not in (word, pos)]
    if pos is None and file.wanted == "tags" and (unused or not any(map(_holds_tags, columns))):
        raise InputError(f"{file.path}: name the column of the parts of speech, as in --column pos=2")
    has_breaks = "sentence" in roles or any(later.cells and not row.cells for row, later in pairwise(body[1:]))
    divider = roles.get("group", _first(unused, columns, _divides_sentences))
    if not has_breaks and divider is not None:
        advice = f"add them, or if column {divider + 1} names each sentence, pass --column sentence={divider + 1}"
        raise InputError(f"{file.path}: no blank lines divide its sentences; {advice}")
    if names and "sentence" not in roles and _is_double_spaced(body, columns[names[0]]):
        raise InputError(f"{file.path}: a blank line follows every word; keep only those between sentences")
    is_universal = pos is not None and set(columns[pos]) - BLANK <= UNIVERSAL_TAGS
    sentence, document = roles.get("sentence"), roles.get("group")
    return Columns(header, len(columns), word, tuple(names), types, chunks, sentence, document, pos, is_universal)
