"""Finding and reading files of records: jiant's, our own exports', and those of other packages' formats."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from recast.annotation.records import Record, Rejection
from recast.building.outcomes import Outcome
from recast.core.errors import InputError
from recast.core.split_names import NOT_SPLITS, UNSPLIT, split_in
from recast.dataset.folder import split_files
from recast.formats import record_format, suffixes_for
from recast.formats.common.format import Format, Use
from recast.formats.common.input_file import InputFile
from recast.formats.jiant.reading import record_from
from recast.storage.text_files import suffix

logger = logging.getLogger(__name__)


def files_by_split(path: Path, encoding: str, file_format: Format | None = None) -> dict[str, InputFile]:
    """A file as the one split, or the files of a folder that are named for splits or hold records.

    Args:
        path, encoding: of the file or the folder.
        file_format: theirs, if the user named it. Their suffixes then do not matter.
    """
    if path.is_file():
        return {UNSPLIT: InputFile(path, encoding)}
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    files: dict[str, Path] = {}
    further = {file: name for name, file in split_files(path, ())[0].items()}
    suffixes = suffixes_for(Use.RECORDS)
    for file in sorted(path.iterdir()):
        if not (file_format or suffix(file) in suffixes) or not file.is_file():
            continue
        named = split_in(file.name) or further.get(file)
        if not named:
            if suffix(file) == ".jsonl" and file.stem not in NOT_SPLITS:
                logger.warning("%s is not imported: it neither is named for a split nor holds recast's records", file)
        elif files.setdefault(named, file) != file:
            raise InputError(f"{path}: {files[named].name} and {file.name} are both {named} files; move one away")
    if not files:
        raise InputError(
            f"{path}: holds no annotation tool's files, and no file named train, val, dev or test that ends in "
            f"{', '.join(suffixes)}; name one file instead"
        )
    return {split: InputFile(file, encoding) for split, file in files.items()}


def read_records(
    files: dict[str, InputFile], changes: Counter[str], file_format: Format | None = None
) -> Iterator[tuple[str, Record] | Outcome]:
    """Yield each record with its split, or the rejection of a line that is none.

    Args:
        files: that of each split.
        changes: counts what was respelt.
        file_format: theirs. By default each file's is recognised.
    """
    for split, file in files.items():
        for number, row in (file_format or record_format(file)).read_records(file):
            try:
                yield split, record_from(row, str(number), changes)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                text = str(row.get("text", "")).encode(errors="replace").decode()
                yield Outcome.rejected(str(number), f"{file.path.name}:{number}", text, Rejection("not-a-record", why))


def records_only(files: dict[str, InputFile], file_format: Format | None = None) -> Iterator[Record]:
    """The records, without their splits and without the lines that are none."""
    return (item[1] for item in read_records(files, Counter(), file_format) if isinstance(item, tuple))
