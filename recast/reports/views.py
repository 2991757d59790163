"""A record as the pages draw it."""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from recast.annotation.records import SENTENCE_STARTS, Record
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.reports.table import Number
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Drawing

ASSETS = Path(__file__).with_name("assets")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)


def direction_of(text: str) -> str:
    """The direction in which most of the text's letters run: ltr or rtl."""
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _target_view(target: Target, drawing: Drawing) -> Json:
    view = {"spans": target.spans, "label": target.label, "rule": target.rule}
    words = [value for value in target.details.values() if isinstance(value, str)]
    gloss = drawing.gloss(target) if drawing.gloss else None
    if gloss:
        words.append(f"{target.label}: {gloss}")
    extras = {"phrase": target.phrase, "roleset": target.roleset, "about": ", ".join(words)}
    return view | {name: value for name, value in extras.items() if value}


def record_view(record: Record, schema: TaskSchema, drawing: Drawing) -> Json:
    """All that `draw.js` needs to draw a record."""
    described = {target.label: schema.labels.get(target.label) for target in record.targets}
    return {
        "id": record.id,
        "tokens": record.tokens,
        "boundary": record.boundary,
        "starts": record.info.get(SENTENCE_STARTS, []),
        "kind": schema.kind,
        "chains": schema.constraints.chains,
        "spans": not schema.constraints.every_token and schema.constraints.max_width != 1,
        "direction": direction_of(record.text),
        "labels": list(schema.labels),
        "meanings": {name: label.description for name, label in described.items() if label and label.description},
        "background": drawing.background,
        "symbols": dict(drawing.symbols),
        "inverses": {name: label.inverse for name, label in schema.labels.items() if label.inverse},
        "targets": [_target_view(target, drawing) for target in record.targets],
        "flags": record.flags,
        "nli": record.nli_label,
        "trees": drawing.trees(record) if drawing.trees else [],
    }


def _inline(name: str, met: set[str]) -> str:
    """An asset's text. A script comes after the modules that it imports, so that a page needs no other file."""
    if name in met:
        return ""
    met.add(name)
    text = (ASSETS / name).read_text(encoding="utf-8")
    imported = [_inline(module, met) for module in _IMPORT.findall(text)]
    return "".join([*imported, _IMPORT.sub("", text)])


def render(template: str, **values: Any) -> str:
    """Fill a template of `assets/`. In it, `asset(name)` gives a stylesheet or a script to put inline."""
    from jinja2 import Environment, FileSystemLoader
    from markupsafe import Markup

    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals["asset"] = lambda name: Markup(_inline(name, set()))
    environment.tests["figure"] = lambda cell: isinstance(cell, Number)
    return environment.get_template(template).render(**values)
