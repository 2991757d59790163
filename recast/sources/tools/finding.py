"""Which tool wrote some files, and reading them all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from recast.annotation.records import FAULTY
from recast.core.errors import InputError
from recast.core.split_names import split_in
from recast.dataset.manifest import MANIFEST_FILE
from recast.formats import formats_for, load_format, recognised
from recast.formats.common.format import Format, Use
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.texts import Log, ToolText
from recast.sources.finding import visible_files
from recast.storage.text_files import refuse_oversize, suffix


@dataclass(frozen=True)
class ToolFile:
    """One file of annotations. `name` is its path from the folder that holds all the files."""

    tool: ToolFormat
    path: Path
    name: Path

    @property
    def split(self) -> str | None:
        """The split that its folder names, or for a file of many texts, its own name."""
        names = self.name.parts[:-1] if self.tool.one_text_a_file else self.name.parts
        folders = (name for name in names if name == self.name.name or not Path(name).suffix)
        return next(filter(None, map(split_in, folders)), None)

    def cannot_hold(self, kind: str) -> str:
        """A message that says that it has no room for a kind of annotation, and which export has."""
        advice = f"; to keep them, export the project as {self.tool.full_export}" if self.tool.full_export else ""
        return f"{self.path}: an export in this layout holds no {kind}{advice}"


def _tools() -> list[ToolFormat]:
    return [one for one in formats_for(Use.TOOL) if isinstance(one, ToolFormat)]


def _tool_of(file: Path, encoding: str, name: str | None) -> ToolFormat | None:
    """Another package's format of records is asked too, since a tool might take its JSON for its own."""
    if name:
        found: Format | None = load_format(name, Use.TOOL, Use.RECORDS)
    else:
        found = recognised(InputFile(file, encoding), formats_for(Use.TOOL, Use.RECORDS))
    return found if isinstance(found, ToolFormat) else None


def _annotations_of(file: Path) -> Path:
    """The file itself, or for a text, the file of annotations beside it."""
    for tool in _tools():
        if tool.text_suffix and file.suffix == tool.text_suffix and file.with_suffix(tool.suffixes[0]).is_file():
            return file.with_suffix(tool.suffixes[0])
    return file


def _candidates(path: Path, suffixes: Sequence[str]) -> list[Path]:
    if path.is_file():
        return [_annotations_of(path)]
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    if (path / MANIFEST_FILE).is_file() and b'"format_version"' in (path / MANIFEST_FILE).read_bytes():
        return []
    passed_over = set().union(*(tool.passed_over for tool in _tools()))
    files = [file for file in visible_files(path) if file.stem not in passed_over]
    return [file for file in files if suffix(file) in suffixes] or files


def _common_folder(paths: Sequence[Path]) -> Path:
    folders = [path.absolute() if path.is_dir() else path.absolute().parent for path in paths]
    common = folders[0]
    while not all(folder.is_relative_to(common) for folder in folders) and common != common.parent:
        common = common.parent
    return common


def tool_files(paths: Iterable[str | Path], encoding: str, name: str | None = None) -> list[ToolFile]:
    """The annotation tools' files among some files and below some folders. There are none in a dataset.

    Args:
        paths: the files and folders.
        encoding: theirs.
        name: that of their format, if the user gave it. In a folder, it takes the files with its suffixes, if any.
    """
    given = list(map(Path, paths))
    suffixes = load_format(name, Use.TOOL, Use.RECORDS).suffixes if name else ()
    candidates = dict.fromkeys(chain.from_iterable(_candidates(path, suffixes) for path in given))
    root = _common_folder(given)
    tools = {file: _tool_of(file, encoding, name) for file in candidates}
    files = [ToolFile(tool, file, file.absolute().relative_to(root)) for file, tool in tools.items() if tool]
    strays = [path for path in given if files and path.is_file() and not tools[_annotations_of(path)]]
    strays = [path for path in strays if path.suffix != ".conf"]
    if strays:
        raise InputError(f"{strays[0]}: is not a file of an annotation tool, as {files[0].path} is; name them apart")
    return files


def read_texts(files: Sequence[ToolFile], encoding: str, log: Log) -> Iterator[tuple[ToolFile, ToolText]]:
    """Every version of every text, with its file."""
    for file in files:
        refuse_oversize(file.path)
        faults = len(log.findings)
        for text in file.tool.read_texts(InputFile(file.path, encoding), log):
            is_whole_file = file.tool.one_text_a_file
            if any(is_whole_file or finding.line >= text.line for finding in log.findings[faults:]):
                text.flags.append(FAULTY)
            faults = len(log.findings)
            text.stand_in = (file.name.parent if is_whole_file else file.name.with_suffix("")).as_posix()
            yield file, text
