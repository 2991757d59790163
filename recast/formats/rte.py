"""The XML of RTE and FraCaS."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from typing_extensions import override

from recast.annotation.examples import CONTRADICTION, NEUTRAL, NOT_ENTAILED
from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.formats.common.format import Format
from recast.formats.common.input_file import USUAL_ENCODING, InputFile
from recast.formats.common.layouts import LaidOut, plain, recognise, unrecognised
from recast.storage.text_files import open_bytes

_XML_START = re.compile(
    rb"^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!DOCTYPE|!--|entailment-corpus|fracas-problems)", re.IGNORECASE
)
_ANSWERS = ("entailment", "value", "fracas_answer")
_CURE = "recast reads the XML of RTE and FraCaS; save other data as a table, or as one sentence a line"


def _problems(path: Path, encoding: str) -> Iterator[Element]:
    """Yield each <pair> or <problem>. The file is read in the encoding that it declares, unless the user names one."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    try:
        with open_bytes(path, encoding) as raw:
            stream = raw if encoding == USUAL_ENCODING else io.TextIOWrapper(raw, encoding)
            for _, element in iterparse(stream):
                element.tag = element.tag.rpartition("}")[2].lower()
                if element.tag in ("pair", "problem"):
                    yield element
                    element.clear()
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        hint = "if it is not UTF-8, name its encoding with --encoding; " if "invalid token" in str(error) else ""
        problem = f"markup that is not well-formed, plain XML ({first_line(error)})"
        raise InputError(f"{path}: {problem}; {hint}{_CURE}") from error


def _answer(problem: Element) -> str | None:
    named = {name.lower(): value for name, value in problem.attrib.items()}
    return next((named[name].strip().lower() for name in _ANSWERS if name in named), None)


def _text(problem: Element, *tags: str) -> str:
    texts = ("".join(child.itertext()) for child in problem if child.tag in tags)
    return " ".join(" ".join(texts).split())


def _row(problem: Element, meaning_of_no: str, file: InputFile) -> Json:
    """A problem's attributes, pair and label. Its other elements are there too, if an option names them."""
    labels = {"unknown": NEUTRAL, "undef": "", "no": meaning_of_no}
    named = set(map(plain, [*file.columns.values(), *file.further_columns]))
    row = {child.tag: _text(problem, child.tag) for child in problem if plain(child.tag) in named}
    for name, value in problem.attrib.items():
        if name.lower() not in _ANSWERS:
            row[name] = value
        elif plain(name) in named:
            row[name] = labels.get(value.strip().lower(), value)
    row |= {"premise": _text(problem, "t", "p"), "hypothesis": _text(problem, "h")}
    answer = _answer(problem)
    return row if answer is None else row | {"label": labels.get(answer, answer)}


class Rte(Format):
    """The XML of RTE and FraCaS."""

    suffixes = (".xml",)
    turn = 10

    @override
    def recognises(self, file: InputFile) -> bool:
        with open_bytes(file.path, "utf-8") as stream:
            start = stream.read(200).replace(b"\0", b"")  # In UTF-16 every other byte is zero.
        return file.suffix in self.suffixes or bool(_XML_START.match(start))

    @override
    def read_table(self, file: InputFile) -> Iterator[LaidOut]:
        # Where a file has the answer "unknown", its "no" is a contradiction; elsewhere it is only no entailment.
        three_way = any(_answer(problem) == "unknown" for problem in _problems(file.path, file.encoding))
        number = 0
        layout = None
        for number, problem in enumerate(_problems(file.path, file.encoding), 1):
            is_fracas = problem.tag == "problem"
            row = _row(problem, CONTRADICTION if three_way or is_fracas else NOT_ENTAILED, file)
            layout = recognise(row, file.columns) or layout
            if layout is None:
                raise unrecognised(f"{file.path}:{number}", row, file.columns)
            yield number, row, replace(layout, name="fracas" if is_fracas else "rte")
        if not number:
            raise InputError(f"{file.path}: markup with no <pair> or <problem>; {_CURE}")


FORMAT = Rte
