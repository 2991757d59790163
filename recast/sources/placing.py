"""The columns that a build keeps, and the split that a row brings with it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from recast.core.errors import InputError, unknown_name
from recast.core.examples import Example
from recast.core.records import Rejection
from recast.core.split_names import MAX_SPLITS, SPLITS, UNSPLIT, split_name
from recast.sources.layouts import plain
from recast.sources.options import BuildReadOptions


def placed(examples: Iterable[Example], options: BuildReadOptions, *, own_splits: bool) -> Iterator[Example]:
    """A column or value that no row has is an error, lest a typing mistake leave nothing held out."""
    held = [(column, value.strip()) for column, _, value in (pair.partition("=") for pair in options.holdout)]
    for _, value in held:
        if split_name(value) in (*SPLITS[:2], UNSPLIT):
            raise InputError(
                f"--holdout {value}: that split is trained on; use --column split=NAME for a corpus's splits"
            )
    seen: dict[str, Counter[str]] = {column: Counter() for column in (*options.keep, *(c for c, _ in held))}
    columns: dict[str, None] = {}
    for example in examples:
        cells = {"id": example.id, "label": example.label or "", **example.fields} if seen else {}
        columns |= dict.fromkeys(cells)
        values = {column: str(cells.get(plain(column), "")) for column in seen}
        for column, value in values.items():
            if value and len(seen[column]) < MAX_SPLITS:
                seen[column][value.casefold()] += 1
        example.kept = {column: values[column] for column in options.keep if values[column]}
        if "split" in options.columns:
            example.split = split_name(value) if (value := example.fields.get("split", "")) else None
        elif not own_splits:
            example.split = None
        if matching := [value for column, value in held if values[column].casefold() == value.casefold()]:
            example.split = split_name(matching[0])
            seen[next(c for c, v in held if v == matching[0])][matching[0].casefold()] += 1
        elif example.split is None and "split" in options.columns:
            example.rejection = example.rejection or Rejection("no-split", "the row's split column is empty")
        elif example.split is None and own_splits:
            cure = "name the files or their folders train, dev and test, or use --column split=NAME"
            raise InputError(f"{example.source}: the source does not say which split this is; {cure}")
        yield example
    for column, counts in seen.items():
        if not counts:
            raise unknown_name("column", column, columns)
    for column, value in held:
        if value.casefold() not in seen[column]:
            raise unknown_name(f"value of {column}", value, [name for name, _ in seen[column].most_common(20)])
