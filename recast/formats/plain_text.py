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

_LETTER = r"[^\W\d]"
_SEPARATOR = r"[,;|]"
_WORD_TAG = r"(?: [A-Z$]{1,5} | [BI]-[A-Za-z]+ )"  # NN, PRP$ or B-PER
_TAG_OR_FILLER = rf"(?: {_WORD_TAG} | [_*.,:-] | \d+ )"
_NLI_LABEL = r"""(?i: "? (?: entail\w* | contradict\w* | neutral ) "? )"""

_ADDRESS = re.compile(
    r"""
      (?: [a-z][a-z0-9+-]*:// | \.{0,2}/\w | [A-Z]:\\ )          # a URL, or a path from the top,
      (?: \S+ | [^\n]{1,200} \. (?:txt|html?|pdf|docx?|md) )     # in which a file's name may hold spaces
    | [\w./-]+ \. (?:txt|html?|pdf|docx?|md)
    """,
    re.VERBOSE,
)
_INLINE_MARK = re.compile(
    rf"""
      < (?P<tag> [A-Za-z][\w:-]* ) [^<>]* > [^<>]+ </ (?P=tag) >   # <e1>cook</e1>
    | \[+ [ ]? {_LETTER} [^\[\]]* \]                               # [The cook], but no citation such as [3]
    | \{{+ [ ]? {_LETTER} [^{{}}]* \}}                             # a word in braces
    | (?<![\w*]) (?P<stress> \*+ | _+ ) [^\W_] [^*_]* (?<![ ]) (?P=stress) (?![\w*])   # *she* and __she__
    """,
    re.VERBOSE,
)
_LINE_NUMBER = re.compile(
    r"""
    \s* [(\[\#]? (?P<number> [0-9]{1,7} ) [a-z]?   # 12, (12 or 12a
    (?: [.):\]|]+ \s* | \s+ )                      # what sets it off
    (?![0-9]) \S                                   # a text, and not the rest of 3.14
    """,
    re.VERBOSE,
)
_MARKUP_START = re.compile(r"\s* (?: <html | <\?xml | <!doctype | \\documentclass | \{\\rtf )", re.VERBOSE | re.I)
_SEVERAL_CELLS = re.compile(
    r"""
      \t .* \t                      # three cells
    | \w[ ]\w .* \t .* \w[ ]\w      # two, each of several words
    """,
    re.VERBOSE,
)

# Signs that a line is no prose. Each is searched for in verbose mode.
_MARKUP_LINE = r"""
      ^ \s* </? [A-Za-z] [^<>]* >   # starts with a tag
    | </ [A-Za-z]+ > \s* $          # ends with a closing one
"""
_JSON_LINE = r"""
    ^ \s* (?:
          \{ \s* "                  # an object starts
        | \[ \s* [{"\[]             # a list starts
        | "[^"]+" \s* :             # a key
        | [{}\[\]] ,? \s* $         # a bracket alone
    )
"""
_TABBED_CELLS = r"\S [ ]* \t+ [ ]* \S"
_LINED_UP_CELLS = r"\S (?: [ ]{2,} \S+ ){2} [ ]{2,} \S"
_WORD_AND_TAGS = rf"""
    ^ \s* (?: \d+ [ ] )?            # perhaps its number
    \S+ (?: [ ] \S+ )?              # a word, and perhaps its lemma
    (?: [ ] {_TAG_OR_FILLER} )* [ ] {_WORD_TAG} (?: [ ] {_TAG_OR_FILLER} )* \s* $
"""
ATTACHED_TAG = re.compile(r"[^\s/_|]++(?:[/_|](?:[A-Z$]{2,5}|O|[BI]-\w++))+")  # cook/NN, Oslo|B-LOC
_ATTACHED_TAGS = rf"(?<!\S) (?: {ATTACHED_TAG.pattern} \s+ ){{2}}"
_LABEL_CELL = rf"""
      {_SEPARATOR} \s* {_NLI_LABEL} \s* $   # in the last cell
    | ^ {_NLI_LABEL} \s* {_SEPARATOR}       # in the first
"""
_UNSPACED_CELLS = rf"""
      {_LETTER} [.?!"]* {_SEPARATOR} "? {_LETTER} .* {_SEPARATOR} \S   # two separators, with no space after either
    | ^ \w+ {_SEPARATOR} "? {_LETTER}                                  # one after an id
    | \w [.?!] "? {_SEPARATOR} "? \w                                   # one after a sentence
    | \S [ ] \|{{1,3}} [ ] \S                                          # bars, as in premise ||| hypothesis
"""
_MASKED_WORDS = r"^ \s* _+ (?: \s+ _+ ){2,} \s* $"

_TABLE = "a table without a header; add a first row that names its columns, and name the file .tsv or .csv"
_WORDS = "pass --column word=NUMBER, with tags=NUMBER or pos=NUMBER"
_MARKS = "inline marks such as [...] or <e1>; remove them, or give the marked words in columns of a table"
_NUMBERS = "a number before each line; remove the numbers, or make them the column id of a table"
_MARKUP = "markup; save its sentences one a line, or as a table"
# What a file holds if over half of its lines show the sign, and what to do about it.
_CONTENT_BY_SIGN = {
    _MARKUP_LINE: _MARKUP,
    _JSON_LINE: "JSON; pass --format json or --format jsonl",
    _TABBED_CELLS: f"columns: {_TABLE}; or with a word on each line, {_WORDS}",
    _LINED_UP_CELLS: "columns lined up with spaces; save them as .tsv with a header, or as CoNLL-U",
    _WORD_AND_TAGS: f"a word a line with tags, none of them such as B-PER; {_WORDS}",
    _ATTACHED_TAGS: "words with tags attached; remove the tags",
    _LABEL_CELL: _TABLE,
    _UNSPACED_CELLS: _TABLE,
    _MASKED_WORDS: "words masked as _; restore them from the corpus's licensed text first",
}


def has_inline_marks(text: str) -> bool:
    """Whether some of its words are marked with tags, brackets or asterisks."""
    return bool(_INLINE_MARK.search(text[:_SAMPLE_CHARACTERS]))


def is_address(text: str) -> bool:
    """Whether a text is nothing but a URL or a file's path."""
    return bool(_ADDRESS.fullmatch(text.strip()))


def mostly(tests: Iterable[object]) -> bool:
    """Whether over half of the values are true."""
    outcomes = list(map(bool, tests))
    return 2 * sum(outcomes) > len(outcomes)


def _is_numbered(lines: list[str]) -> bool:
    """Whether the lines start with numbers that count up. Sentences may start with numbers too, but theirs do not."""
    matches = [_LINE_NUMBER.match(line) for line in lines]
    numbers = [int(found["number"]) for found in matches if found]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    is_rising = len(steps) >= _ENOUGH_STEPS and min(steps) >= 0 and max(steps) > 0
    return mostly(matches) and (is_rising or mostly(step == 1 for step in steps))


def _other_content(lines: list[str]) -> str | None:
    """What the lines hold instead of prose, and what to do about it."""
    if lines and _MARKUP_START.match(lines[0]):
        return _MARKUP
    for sign, content in _CONTENT_BY_SIGN.items():
        if mostly(re.search(sign, line, re.VERBOSE) for line in lines):
            return content
    if mostly(map(has_inline_marks, lines)):
        return _MARKS
    return _NUMBERS if _is_numbered(lines) else None


def _require_prose(file: InputFile) -> None:
    """Refuse a file that plainly holds something else, with the cause."""
    filled = (line for line in file.lines() if line.strip())
    lines = [line[:_SAMPLE_CHARACTERS] for line in islice(filled, SAMPLE_LINES)]
    if len(lines) == 1 and not _SEVERAL_CELLS.search(lines[0]):
        lines[0] = lines[0].replace("\t", " ")  # One tab, in a lone line that is not two sentences, is a space.
    if content := _other_content(lines):
        advice = f"It starts with {lines[0].strip()[:40]!r}. If each line really is a text, pass --plain-text"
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
