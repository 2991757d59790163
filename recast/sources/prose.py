"""Telling prose from the other things that a text file can hold."""

import re
from itertools import islice
from pathlib import Path

from recast.core.errors import InputError
from recast.sources.text import read_lines

SAMPLE_LINES = 200
_TAG = r"(?:[A-Z$]{1,5}|[BI]-[A-Za-z]+|[_*.,:-]|\d+)"
_TABBED = r"\S[ ]*\t+[ ]*\S"
_TABLE = "a table without a header; add a first row such as premise, hypothesis, label, and name the file .tsv or .csv"
# What over half of the lines may match, and what the file then holds.
_SIGNS = {
    r"^\s*</?[A-Za-z][^<>]*>|</[A-Za-z]+>\s*$": "markup; save its sentences one a line, or as a table",
    r'^\s*(\{\s*"|\[\s*[{"\[]|"[^"]+"\s*:|[{}\[\]],?\s*$)': "JSON; name the file .json or .jsonl",
    _TABBED: f"columns: {_TABLE}, or give CoNLL-U with its ten columns",
    r"\S {2,}\S+ {2,}\S+ {2,}\S": "columns lined up with spaces; save them as .tsv with a header, or as CoNLL-U",
    rf"^\s*(\d+ )?\S+( \S+)?( {_TAG})*( (?:[A-Z$]{{1,5}}|[BI]-[A-Za-z]+))( {_TAG})*\s*$": (
        "a word a line with its tags; convert it to CoNLL-U, or join each sentence on one line"
    ),
    r"(\S+[/_][A-Z$]{2,5}\s+){2}": "words with tags attached; remove the tags",
    r'(?i)[,;|]\s*"?(entail\w*|contradict\w*|neutral)"?\s*$|^"?(entail\w*|contradict\w*|neutral)"?\s*[,;|]': _TABLE,
    r'[^\W\d][.?!"]*[,;|]"?[^\W\d].*[,;|]\S|^\w+[,;|]"?[^\W\d]|\w[.?!]"?[,;|]"?\w|\S \|\|?\|? \S': _TABLE,
    r"^\s*_+(\s+_+){2,}\s*$": "words masked as _; restore them from the corpus's licensed text first",
}


def require_prose(path: Path, encoding: str) -> None:
    lines = [
        line[:1000] for line in islice((line for line in read_lines(path, encoding) if line.strip()), SAMPLE_LINES)
    ]
    if len(lines) == 1 and not re.search(r"\t.*\t|\w \w.*\t.*\w \w", lines[0]):
        lines[0] = lines[0].replace("\t", " ")  # One tab, in a lone line that is not two sentences, is a space.
    causes = [
        cause for sign, cause in _SIGNS.items() if 2 * sum(bool(re.search(sign, line)) for line in lines) > len(lines)
    ]
    if lines and re.match(r"\s*(<(html|\?xml|!doctype)|\\documentclass|\{\\rtf)", lines[0], re.IGNORECASE):
        causes.insert(0, next(iter(_SIGNS.values())))
    if causes:
        raise InputError(
            f"{path}: is not prose, but holds {causes[0]}. If each line really is a text, pass --plain-text"
        )
