"""The columns that a build keeps, and the split that a row brings with it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.core.errors import InputError, unknown_name
from recast.core.split_names import MAX_SPLITS, UNSPLIT, split_name
from recast.formats.common.layouts import plain
from recast.sources.options import BuildReadOptions

_MOST_VALUES_LISTED = 20


class _Placer:
    """A giver of kept columns and splits to examples, which remembers the columns and values that it has seen."""

    def __init__(self, options: BuildReadOptions, *, own_splits: bool) -> None:
        self._options = options
        self._own_splits = own_splits
        self._held_out = []
        for pair in options.holdout:
            column, _, value = pair.partition("=")
            self._held_out.append((column, value.strip()))
        for _, value in self._held_out:
            if split_name(value) in ("train", "val", UNSPLIT):
                advice = "use --column split=NAME for a corpus's splits"
                raise InputError(f"--holdout {value}: that split is trained on; {advice}")
        named_columns = [*options.keep, *(column for column, _ in self._held_out)]
        self._values_seen: dict[str, Counter[str]] = {column: Counter() for column in named_columns}
        self._columns_seen: dict[str, None] = {}

    def _values(self, example: Example) -> dict[str, str]:
        """The example's value in each column that an option names."""
        if not self._values_seen:
            return {}
        cells = {"id": example.id, "label": example.label or "", **example.fields}
        self._columns_seen |= dict.fromkeys(cells)
        values = {column: str(cells.get(plain(column), "")) for column in self._values_seen}
        for column, value in values.items():
            if value and len(self._values_seen[column]) < MAX_SPLITS:
                self._values_seen[column][value.casefold()] += 1
        return values

    def _held_out_split(self, values: dict[str, str]) -> str | None:
        """The split of the first `--holdout` that these values match."""
        for column, value in self._held_out:
            if values[column].casefold() == value.casefold():
                self._values_seen[column][value.casefold()] += 1  # even if the column's other values filled the count
                return split_name(value)
        return None

    def place(self, example: Example) -> None:
        """Set the example's kept columns and its split."""
        values = self._values(example)
        example.kept = {column: values[column] for column in self._options.keep if values[column]}
        has_split_column = "split" in self._options.columns
        if has_split_column:
            named = example.fields.get("split", "")
            example.split = split_name(named) if named else None
        elif not self._own_splits:
            example.split = None
        if held_out := self._held_out_split(values):
            example.split = held_out
        elif example.split is None and has_split_column:
            example.rejection = example.rejection or Rejection("no-split", "the row's split column is empty")
        elif example.split is None and self._own_splits:
            advice = "name the files or their folders train, dev and test, or use --column split=NAME"
            raise InputError(f"{example.source}: the source does not say which split this is; {advice}")

    def refuse_unseen(self) -> None:
        """A column or value that no row has is an error, lest a typing mistake leave nothing held out."""
        for column, counts in self._values_seen.items():
            if not counts:
                raise unknown_name("column", column, self._columns_seen)
        for column, value in self._held_out:
            counts = self._values_seen[column]
            if value.casefold() not in counts:
                commonest = [name for name, _ in counts.most_common(_MOST_VALUES_LISTED)]
                raise unknown_name(f"value of {column}", value, commonest)


def placed(examples: Iterable[Example], options: BuildReadOptions, *, own_splits: bool) -> Iterator[Example]:
    """Yield the examples with their kept columns and splits.

    Args:
        examples: as their sources give them.
        options: name the columns to keep, and the rows to hold out.
        own_splits: whether each keeps its source's split.
    """
    placer = _Placer(options, own_splits=own_splits)
    for example in examples:
        placer.place(example)
        yield example
    placer.refuse_unseen()
