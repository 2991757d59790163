"""Plain text, and telling prose from the other things that a text file can hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from typing_extensions import override

from recast.annotation.examples import Example
from recast.core.errors import InputError
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile

SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1000  # of each line
_ENOUGH_STEPS = 5  # So many numbers in rising order are no accident.
_TAG = r"(?:[A-Z$]{1,5}|[BI]-[A-Za-z]+|[_*.,:-]|\d+)"
_TABBED = r"\S[ ]*\t+[ ]*\S"
_TABLE = "a table without a header; add a first row such as premise, hypothesis, label, and name the file .tsv or .csv"
# As in <e1>cook</e1>, [The cook], {she}, *she* and __she__. A citation such as [3] is none.
_INLINE_MARK = re.compile(
    r"<([A-Za-z][\w:-]*)[^<>]*>[^<>]+</\1>|\[+ ?[^\W\d][^\[\]]*\]|\{+ ?[^\W\d][^{}]*\}"
    r"|(?<![\w*])(\*+|_+)[^\W_][^*_]*(?<! )\2(?![\w*])"
)
_MARKS = "inline marks such as [...] or <e1>; remove them, or give the marked words in columns of a table"
_LINE_NUMBER = re.compile(r"\s*[(\[#]?([0-9]{1,7})[a-z]?(?:[.):\]|]+\s*|\s+)(?![0-9])\S")
_NUMBERS = "a number before each line; remove the numbers, or make them the column id of a table"
_MARKUP = "markup; save its sentences one a line, or as a table"
_MARKUP_START = re.compile(r"\s*(<(html|\?xml|!doctype)|\\documentclass|\{\\rtf)", re.IGNORECASE)
# What over half of the lines may match, and what the file then holds.
_SIGNS = {
    r"^\s*</?[A-Za-z][^<>]*>|</[A-Za-z]+>\s*$": _MARKUP,
    r'^\s*(\{\s*"|\[\s*[{"\[]|"[^"]+"\s*:|[{}\[\]],?\s*$)': "JSON; name the file .json or .jsonl",
    _TABBED: f"columns: {_TABLE}, or give CoNLL-U with its ten columns",
    r"\S {2,}\S+ {2,}\S+ {2,}\S": "columns lined up with spaces; save them as .tsv with a header, or as CoNLL-U",
    rf"^\s*(\d+ )?\S+( \S+)?( {_TAG})*( (?:[A-Z$]{{1,5}}|[BI]-[A-Za-z]+))( {_TAG})*\s*$": (
        "a word a line with tags, none of them such as B-PER; convert it to CoNLL-U, or join each sentence on one line"
    ),
    r"(\S+[/_][A-Z$]{2,5}\s+){2}": "words with tags attached; remove the tags",
    r'(?i)[,;|]\s*"?(entail\w*|contradict\w*|neutral)"?\s*$|^"?(entail\w*|contradict\w*|neutral)"?\s*[,;|]': _TABLE,
    r'[^\W\d][.?!"]*[,;|]"?[^\W\d].*[,;|]\S|^\w+[,;|]"?[^\W\d]|\w[.?!]"?[,;|]"?\w|\S \|\|?\|? \S': _TABLE,
    r"^\s*_+(\s+_+){2,}\s*$": "words masked as _; restore them from the corpus's licensed text first",
}


def has_inline_marks(text: str) -> bool:
    """Whether some of its words are marked with tags, brackets or asterisks."""
    return bool(_INLINE_MARK.search(text[:_SAMPLE_CHARACTERS]))


def mostly(tests: Iterable[object]) -> bool:
    """Whether over half of the values are true."""
    outcomes = list(map(bool, tests))
    return 2 * sum(outcomes) > len(outcomes)


def _is_numbered(lines: list[str]) -> bool:
    """Whether the lines start with numbers that count up. Sentences may start with numbers too, but theirs do not."""
    matches = [_LINE_NUMBER.match(line) for line in lines]
    numbers = [int(found[1]) for found in matches if found]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    is_rising = len(steps) >= _ENOUGH_STEPS and min(steps) >= 0 and max(steps) > 0
    return mostly(matches) and (is_rising or mostly(step == 1 for step in steps))


def _other_content(lines: list[str]) -> str | None:
    """What the lines hold instead of prose, and what to do about it."""
    if lines and _MARKUP_START.match(lines[0]):
        return _MARKUP
    for sign, content in _SIGNS.items():
        if mostly(re.search(sign, line) for line in lines):
            return content
    if mostly(map(has_inline_marks, lines)):
        return _MARKS
    return _NUMBERS if _is_numbered(lines) else None


def _require_prose(file: InputFile) -> None:
    """Refuse a file that plainly holds something else, with the cause."""
    filled = (line for line in file.lines() if line.strip())
    lines = [line[:_SAMPLE_CHARACTERS] for line in islice(filled, SAMPLE_LINES)]
    if len(lines) == 1 and not re.search(r"\t.*\t|\w \w.*\t.*\w \w", lines[0]):
        lines[0] = lines[0].replace("\t", " ")  # One tab, in a lone line that is not two sentences, is a space.
    if content := _other_content(lines):
        advice = "If each line really is a text, pass --plain-text"
        raise InputError(f"{file.path}: is not prose, but holds {content}. {advice}")


class PlainText(Format):
    """A text on each line."""

    turn = LAST_TURN

    @override
    def recognises(self, file: InputFile) -> bool:
        _require_prose(file)  # No other format is left, so a file that is not this one is refused with the cause.
        return True

    @override
    def read_examples(self, file: InputFile) -> Iterator[Example]:
        filled = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
        for count, (number, line) in enumerate(filled, 1):
            yield Example(str(count), (line,), f"{file.path.name}:{number}")


FORMAT = PlainText
