"""Which tool wrote some files, and reading them all."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from recast.annotation.records import FAULTY
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.core.split_names import split_in
from recast.dataset.manifest import MANIFEST_FILE
from recast.formats.brat.reading import KNOWN_FILE, read_brat
from recast.formats.common.tools.json_items import json_items, read_items
from recast.formats.common.tools.texts import Log, ToolText
from recast.formats.doccano import is_doccano_item, read_doccano_item
from recast.formats.label_studio.reading import is_label_studio_item, read_label_studio_item
from recast.formats.prodigy import is_prodigy_item, read_prodigy_item
from recast.formats.webanno.reading import UNTOUCHED_FILE, read_webanno
from recast.storage.text_files import open_bytes, suffix

BRAT = "brat"
WEBANNO = "webanno"
LABEL_STUDIO = "label-studio"
PRODIGY = "prodigy"
DOCCANO = "doccano"

_READERS: dict[str, Callable[[Path, str, Log], Iterator[ToolText]]] = {
    BRAT: read_brat,
    WEBANNO: read_webanno,
    LABEL_STUDIO: partial(read_items, read_label_studio_item),
    PRODIGY: partial(read_items, read_prodigy_item),
    DOCCANO: partial(read_items, read_doccano_item),
}
_JSON_TOOLS: dict[str, Callable[[Json], bool]] = {
    LABEL_STUDIO: is_label_studio_item,
    PRODIGY: is_prodigy_item,
    DOCCANO: is_doccano_item,
}
_OUR_KEYS = re.compile(r'"(targets|format_version)"\s*:')
_LEFT_BY_TOOLS = ("_input_hash", "Comments")
_HEAD_BYTES = 1 << 16
_SNIFFED_ITEMS = 20


@dataclass(frozen=True)
class ToolFile:
    """One file of annotations. `name` is its path from the folder that holds all the files."""

    tool: str
    path: Path
    name: Path

    @property
    def split(self) -> str | None:
        """The split that its folder names, or for a file of many texts, its own name."""
        names = self.name.parts[:-1] if self.tool in (BRAT, WEBANNO) else self.name.parts
        folders = (name for name in names if name == self.name.name or not Path(name).suffix)
        return next(filter(None, map(split_in, folders)), None)


def _head(file: Path, encoding: str) -> str:
    with open_bytes(file, encoding) as stream:
        raw = stream.read(_HEAD_BYTES)
        if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # So that the error names the encoding, and not the format.
            raw[:2].decode(encoding)
    return raw.decode(encoding, errors="replace").lstrip("\ufeff \t\r\n")


def _is_a_record(item: Json) -> bool:
    """One that went through Prodigy or doccano still has its targets, but they are no longer its labels."""
    return "targets" in item and item.keys().isdisjoint(_LEFT_BY_TOOLS)


def _json_tool(file: Path, encoding: str) -> str | None:
    """A file of records may be large or damaged, so it is known by its first lines alone."""
    head = _head(file, encoding)
    if _OUR_KEYS.search(head) and not any(f'"{key}"' in head for key in (*_LEFT_BY_TOOLS, "annotations")):
        return None
    with suppress(ValueError, RecursionError, TypeError, AttributeError):
        if _is_a_record(json.loads(head.partition("\n")[0])):
            return None
    items = [item for _, item in islice(json_items(file, encoding, Log()), _SNIFFED_ITEMS)]
    if not items and re.search(r'"data"\s*:\s*\{', head):  # A damaged export, whose fault the reader will place.
        return LABEL_STUDIO
    if any(map(_is_a_record, items)):
        return None
    return next((tool for tool, is_its_item in _JSON_TOOLS.items() if any(map(is_its_item, items))), None)


def _tool_of(file: Path, encoding: str) -> str | None:
    kind = suffix(file)
    if kind == ".ann":
        return BRAT
    if kind in (".tsv", ".tsv3"):
        return WEBANNO if "#FORMAT=WebAnno" in _head(file, encoding)[:1000] else None
    is_json = kind in (".json", ".jsonl", ".ndjson") or file.name.isdigit()  # Cloud storage names files by number.
    return _json_tool(file, encoding) if is_json and file.name != KNOWN_FILE else None


def _candidates(path: Path) -> list[Path]:
    if path.is_file():
        annotations = path.with_suffix(".ann")
        return [annotations if path.suffix == ".txt" and annotations.is_file() else path]
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    if (path / MANIFEST_FILE).is_file() and b'"format_version"' in (path / MANIFEST_FILE).read_bytes():
        return []
    files = (file for file in sorted(path.rglob("*")) if file.is_file() and file.stem != UNTOUCHED_FILE)
    return [
        file for file in files if not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(path).parts)
    ]


def _common_folder(paths: Sequence[Path]) -> Path:
    folders = [path.absolute() if path.is_dir() else path.absolute().parent for path in paths]
    return next(
        one for one in (folders[0], *folders[0].parents) if all(folder.is_relative_to(one) for folder in folders)
    )


def tool_files(paths: Iterable[str | Path], encoding: str) -> list[ToolFile]:
    """The annotation tools' files among these files and below these folders. There are none in a dataset."""
    given = list(map(Path, paths))
    candidates = dict.fromkeys(file for path in given for file in _candidates(path))
    root = _common_folder(given)
    tools = {file: _tool_of(file, encoding) for file in candidates}
    files = [ToolFile(tool, file, file.absolute().relative_to(root)) for file, tool in tools.items() if tool]
    strays = [path for path in given if files and path.is_file() and not tools[_candidates(path)[0]]]
    strays = [path for path in strays if path.suffix != ".conf"]
    if strays:
        raise InputError(f"{strays[0]}: is not a file of an annotation tool, as {files[0].path} is; name them apart")
    return files


def read_texts(files: Sequence[ToolFile], encoding: str, log: Log) -> Iterator[tuple[ToolFile, ToolText]]:
    """Every version of every text, with its file."""
    for file in files:
        faults = len(log.findings)
        for text in _READERS[file.tool](file.path, encoding, log):
            is_whole_file = file.tool in (BRAT, WEBANNO)
            if any(is_whole_file or finding.line >= text.line for finding in log.findings[faults:]):
                text.flags.append(FAULTY)
            faults = len(log.findings)
            text.stand_in = (file.name.parent if is_whole_file else file.name.with_suffix("")).as_posix()
            yield file, text
