"""From the sources that a user names to files, Hub datasets and rows in memory."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recast.core.errors import InputError
from recast.core.split_names import split_in
from recast.formats import formats_for, recognised, suffixes_for
from recast.formats.common.format import Format, Use
from recast.formats.common.input_file import InputFile
from recast.sources.in_memory import Rows
from recast.storage.text_files import suffix

Source = str | Path
_SPLIT_SUFFIXES = (".train", ".dev", ".test", ".testa", ".testb")  # As in eng.testa.
_NOT_READ = (".xlsx", ".xls", ".ods", ".zip", ".docx", ".pdf")
_NOT_DATA = re.compile(r"readme|licen[cs]e|copying|changelog", re.IGNORECASE)
_UD_FILE = re.compile(r".+-ud-(train|dev|test)\S*\.conllu(\.gz)?")


def visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder in order, but for hidden ones."""
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
        if file.is_file() and not is_hidden:
            yield file


def files_in(folder: Path) -> list[Path]:
    """All the files under a folder, but for hidden ones and such as README."""
    return [file for file in visible_files(folder) if not _NOT_DATA.match(file.name)]


def _data_files(folder: Path, *, any_suffix: bool) -> list[Path]:
    suffixes = [*suffixes_for(Use.SOURCE), ".txt"]
    files = [file for file in files_in(folder) if suffix(file) in (*suffixes, *_SPLIT_SUFFIXES)]
    if not files and any_suffix:
        files = files_in(folder)
    if not files:
        raise InputError(f"{folder}: holds no file that ends in {', '.join(suffixes)}")
    treebanks = {file.parent for file in files if _UD_FILE.fullmatch(file.name)}
    return [file for file in files if not _is_beside_treebank(file, treebanks)]


def _is_beside_treebank(file: Path, treebanks: set[Path]) -> bool:
    """Whether a file is raw text, statistics or a working copy in a release of Universal Dependencies."""
    if file.parent in treebanks:
        return file.name == "stats.xml" or (suffix(file) == ".txt" and "-ud-" in file.name)
    return any(file.is_relative_to(folder / "not-to-release") for folder in treebanks)


def _nltk_treebank(name: str) -> list[Path]:
    """The files of `nltk:NAME`."""
    import nltk

    try:
        root = nltk.data.find(f"corpora/{name}")
    except (LookupError, ValueError) as error:
        raise InputError(f"nltk:{name}: not installed, or zipped; run `python -m nltk.downloader {name}`") from error
    return sorted(Path(str(root)).rglob("*.mrg"))


def found_in(sources: Iterable[str | Path | Rows], *, any_suffix: bool = False) -> dict[Source | Rows, str | None]:
    """Each file, `hf:` name and set of rows, with folders opened, and the split that a file's path gives it.

    With `any_suffix`, a folder in which no file has a known suffix stands for all its files.
    """
    found: dict[Source | Rows, str | None] = {}
    for source in sources:
        if isinstance(source, Rows):
            found[source] = source.split
        elif str(source).startswith("hf:"):
            found[str(source)] = None
        elif str(source).startswith("nltk:"):
            found |= dict.fromkeys(_nltk_treebank(str(source).removeprefix("nltk:")))
        elif Path(source).is_dir():
            files = _data_files(Path(source), any_suffix=any_suffix)
            found |= {file: _split_of(file, Path(source)) for file in files}
        elif Path(source).is_file():
            found[Path(source)] = _split_of(Path(source), Path(source).parent)
        else:
            raise InputError(f"{source}: no such file or folder")
    return found


def _split_of(file: Path, folder: Path) -> str | None:
    """The split in the file's name, or else in that of the nearest folder above it, up to the one that was named."""
    names = [folder.name, *file.relative_to(folder).parts]
    return next(filter(None, map(split_in, reversed(names))), None)


def source_format(file: InputFile) -> Format:
    """The format of a source: one of those that list its suffix, or if none does, any that knows its content."""
    formats = formats_for(Use.SOURCE)
    candidates = [one for one in formats if file.suffix in one.suffixes]
    if not candidates and file.suffix in _NOT_READ:
        raise InputError(f"{file.path}: {file.suffix} files are not read; save or unpack the data as CSV or plain text")
    # If none of those recognises it, the first one's reader says what is wrong. Plain text takes or refuses any file.
    return recognised(file, candidates or formats) or candidates[0]
