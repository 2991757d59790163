"""Line-parallel files of premises, hypotheses and labels."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from recast.core.errors import InputError
from recast.core.json_rows import Row
from recast.formats.common.layouts import LABEL_OF_SPELLING, plain
from recast.sources.finding import files_in
from recast.sources.in_memory import Rows
from recast.sources.options import ReadOptions
from recast.storage.text_files import read_lines

logger = logging.getLogger(__name__)

ROLES = ("premise", "hypothesis", "label")
_ROLE_WORDS = (
    r"premises?|prem|(s|sent|sentences?|text)[_-]?[1a]|source|src|context",
    r"hypothes[ie]s|hypos?|hyp|(s|sent|sentences?|text)[_-]?[2b]|target|tgt|targ",
    r"(gold[_-]?)?labels?|lbls?|gold",
)
_ROLE_IN_NAME = [re.compile(rf"(?<![a-z])({words})(?![a-z0-9])") for words in _ROLE_WORDS]
_SAMPLE_LINES = 50
_ORDER = "--parallel takes files in threes: premises, hypotheses, labels; with --label, in twos"


def joined_rows(files: Sequence[Path], encoding: str) -> Iterator[Row]:
    """A row for each line of the files, which stand in the order of ROLES."""
    for number, lines in enumerate(zip_longest(*(read_lines(file, encoding) for file in files)), 1):
        if not any(line and line.strip() for line in lines):
            continue
        if None in lines:
            raise InputError(f"{files[lines.index(None)]}: ends before line {number}, but its parallel files go on")
        yield number, {role: line.strip() for role, line in zip(ROLES, lines)}


def _by_names(files: Sequence[Path]) -> list[list[Path]] | None:
    """The sets of files, if every name tells its file's role and the rest of the name tells its set."""
    sets: dict[tuple[Path, str], list[tuple[int, Path]]] = defaultdict(list)
    for file in files:
        roles = [number for number, pattern in enumerate(_ROLE_IN_NAME) if pattern.search(file.name.lower())]
        if len(roles) != 1:
            return None
        rest = _ROLE_IN_NAME[roles[0]].sub("", file.name.lower()).replace(".txt", "")
        sets[file.parent, plain(rest)].append((roles[0], file))
    in_order = []
    for members in sets.values():
        its_roles, its_files = zip(*sorted(members))
        if its_roles not in ((0, 1), (0, 1, 2)):
            return None
        in_order.append(list(its_files))
    return in_order


def _holds_labels(file: Path, encoding: str) -> bool:
    lines = [plain(line) for line in islice(read_lines(file, encoding), _SAMPLE_LINES) if line.strip()]
    return bool(lines) and all(line in LABEL_OF_SPELLING or line.isdigit() or not line for line in lines)


def _in_order(files: Sequence[Path], options: ReadOptions) -> list[list[Path]] | None:
    """The sets of files as they were given, unless that would make texts of labels."""
    has_labels = not options.label and len(files) >= len(ROLES)
    size = len(ROLES) if has_labels else len(ROLES) - 1
    sets = [list(files[start : start + size]) for start in range(0, len(files), size)]
    texts = chain.from_iterable(members[:2] for members in sets)
    if len(files) % size or any(_holds_labels(file, options.encoding) for file in texts):
        return None
    return sets


def parallel_sets(sources: Sequence[str | Path | Rows], options: ReadOptions) -> list[list[Path]]:
    """Sets of files of premises, hypotheses and perhaps labels. The files of a folder are known by their names."""
    paths = [Path(source) for source in sources if not isinstance(source, Rows)]
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    files = []
    for path in paths:
        files += files_in(path) if path.is_dir() else [path]
    if len(paths) < len(sources) or not files:
        raise InputError(_ORDER)
    named = _by_names(files)
    ordered = _in_order(files, options)
    from_folder = any(path.is_dir() for path in paths)
    if named and (from_folder or not ordered):
        return named
    if from_folder or not ordered:
        raise InputError(f"{_ORDER}; give them in that order, or name them so, as in train.premise and train.label")
    if named and sorted(named) != sorted(ordered):
        logger.warning(
            "the premises are read from %s, which was given first, although its name says otherwise", files[0]
        )
    return ordered
