"""Line-parallel files of premises, hypotheses and labels."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from recast.core.errors import InputError
from recast.core.split_names import split_in
from recast.sources.in_memory import Rows
from recast.sources.options import ReadOptions
from recast.sources.structured import Row
from recast.sources.text import read_lines


def _joined(files: Sequence[Path], encoding: str) -> Iterator[Row]:
    for number, lines in enumerate(zip_longest(*(read_lines(file, encoding) for file in files)), 1):
        if not any(line and line.strip() for line in lines):
            continue
        if None in lines:
            raise InputError(f"{files[lines.index(None)]}: ends before line {number}, but its parallel files go on")
        yield number, {role: line.strip() for role, line in zip(("premise", "hypothesis", "label"), lines)}


def parallel_rows(sources: Sequence[object], options: ReadOptions) -> Iterator[tuple[list[Path], Rows]]:
    """Three files at a time, or two where there are no labels."""
    files = [source for source in sources if isinstance(source, Path)]
    size = 2 if options.label or len(files) == 2 else 3
    if len(files) < len(sources) or len(files) % size:
        raise InputError("--parallel takes files in threes: premises, hypotheses, labels; with --label, in twos")
    for start in range(0, len(files), size):
        own = files[start : start + size]
        yield (
            own,
            Rows(own[0].name, _joined(own, options.encoding), split_in(own[0].name) or split_in(own[0].parent.name)),
        )
