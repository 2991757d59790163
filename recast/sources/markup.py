"""The XML of RTE and FraCaS."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from recast.core.errors import InputError, first_line
from recast.core.examples import CONTRADICTION, NEUTRAL, NOT_ENTAILED
from recast.core.records import Json
from recast.sources.layouts import Layout
from recast.sources.text import open_bytes, suffix

_XML_START = re.compile(
    rb"^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!DOCTYPE|!--|entailment-corpus|fracas-problems)", re.IGNORECASE
)
_PAIR = {"id": "id", "premise": "premise", "hypothesis": "hypothesis", "label": "label"}
_RTE, _FRACAS = Layout("rte", _PAIR), Layout("fracas", _PAIR)


def is_xml(path: Path) -> bool:
    with open_bytes(path, "utf-8") as stream:
        return suffix(path) == ".xml" or bool(_XML_START.match(stream.read(200).replace(b"\0", b"")))


def _problems(path: Path) -> Iterator[Element]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    try:
        with open_bytes(path, "utf-8") as stream:
            for _, element in iterparse(stream):
                element.tag = element.tag.rpartition("}")[2].lower()
                if element.tag in ("pair", "problem"):
                    yield element
                    element.clear()
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise InputError(f"{path}: markup that is not well-formed, plain XML ({first_line(error)}); {_CURE}") from error


_CURE = "recast reads the XML of RTE and FraCaS; save other data as a table, or as one sentence a line"


def _answer(problem: Element) -> str:
    named = {name.lower(): value for name, value in problem.attrib.items()}
    return next((named[name] for name in ("entailment", "value", "fracas_answer") if name in named), "").strip().lower()


def xml_rows(path: Path) -> Iterator[tuple[int, Json, Layout]]:
    """Where a file has the answer "unknown", its "no" is a contradiction; elsewhere it is only no entailment."""
    three_way, number = any(_answer(problem) == "unknown" for problem in _problems(path)), 0
    for number, problem in enumerate(_problems(path), 1):
        premises, hypotheses = (
            [" ".join("".join(e.itertext()).split()) for e in problem if e.tag in tags] for tags in (("t", "p"), ("h",))
        )
        fracas = problem.tag == "problem"
        names = {"unknown": NEUTRAL, "undef": "", "no": CONTRADICTION if three_way or fracas else NOT_ENTAILED}
        others = {
            name: value
            for name, value in problem.attrib.items()
            if name.lower() not in ("entailment", "value", "fracas_answer")
        }
        row = others | {
            "premise": " ".join(premises),
            "hypothesis": " ".join(hypotheses),
            "label": names.get(_answer(problem), _answer(problem)),
        }
        yield number, row, _FRACAS if fracas else _RTE
    if not number:
        raise InputError(f"{path}: markup with no <pair> or <problem>; {_CURE}")
