"""`build --pairs`: gathering the pairs of a build's records, and writing those that the selection keeps."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pydantic_core import from_json

from recast.annotation.records import Record
from recast.building.outcomes import Outcome
from recast.building.pair_balancing import Candidate, balanced, candidate
from recast.building.selecting import Selected
from recast.core.errors import InputError
from recast.core.json_rows import Json, json_line
from recast.core.text import listed_counts
from recast.dataset.groups import Groups
from recast.dataset.items import ITEMS_VERSION, standing_items
from recast.dataset.pairs import PAIRS_FOLDER, left_out_file, pair_schema
from recast.dataset.selection import Selection
from recast.decisions.log import Corrections
from recast.evaluation.pair_cues import texts_of
from recast.storage.first_seen import FirstSeen

logger = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    """A record's pairs: its number among the build's records, and where each pair's line waits."""

    number: int
    offsets: list[int]
    candidates: list[Candidate]


class PairWriter:
    """The writer of a build's pairs. Pass the outcomes through `gathering`, `place` each record, and then `write`.

    Args:
        spool: where the pairs wait meanwhile.
        corrections: the decisions on the dataset's records.
        filters: a record that these refuse gives no pairs.
        seed: of the choice of pairs.
    """

    def __init__(self, spool: IO[bytes], corrections: Corrections, filters: Selection, seed: int) -> None:
        self._spool = spool
        self._corrections = corrections
        self._filters = filters
        self._seed = seed
        self._groups = Groups()
        self._met = FirstSeen()
        self._waiting: dict[str, _Waiting] = {}
        self._splits: dict[str, str] = {}
        self._decided: dict[str, Record | None] = {}
        self._kinds: set[str] = set()
        self._skipped: Counter[str] = Counter()

    def _add(self, number: int, row: Json) -> None:
        self._kinds.add("NLI" if "label" in row else "minimal")
        if len(self._kinds) > 1:
            raise InputError("the task makes both minimal pairs and NLI pairs; give each kind a task of its own")
        if self._met.add("\n".join(texts_of(row))) is not None:
            self._skipped["an earlier pair is the same"] += 1
            return
        waiting = self._waiting.setdefault(row["record"], _Waiting(number, [], []))
        waiting.offsets.append(self._spool.tell())
        waiting.candidates.append(candidate(row, self._seed))
        self._spool.write(json_line(row).encode())

    def gathering(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """The same outcomes. Their pairs stay here."""
        for number, outcome in enumerate(outcomes):
            self._groups.add(outcome.keys)
            if outcome.pairs:
                self._skipped += outcome.pairs.skipped
                for row in outcome.pairs.rows:
                    self._add(number, row)
            outcome.pairs = None
            yield outcome

    def place(self, selected: Selected, split: str) -> None:
        """Note a record's split. Its pairs go there too, even if the balancing of the labels has left it out."""
        name = selected.row["id"]
        if name not in self._waiting:
            return
        if self._corrections.keys or self._filters != Selection():
            automatic = Record.from_json(from_json(selected.annotation) if selected.annotation else selected.row)
            self._decided[name] = self._corrections.apply(automatic)
            if self._filters.refusal(self._decided[name] or automatic):
                self._skipped["a filter leaves the record out"] += len(self._waiting[name].offsets)
                return
        if selected.held_out:
            self._keep_held_out(selected)
        self._splits[name] = split

    def _keep_held_out(self, selected: Selected) -> None:
        """In a split that is held out by a word, a pair about another word's target would not be held out."""
        waiting = self._waiting[selected.row["id"]]
        held = [] if selected.rejection else [target["span1"] for target in selected.row["targets"]]
        for place in reversed(range(len(waiting.offsets))):
            span = self._row(waiting.offsets[place]).get("span1")
            if span and span not in map(list, held):
                del waiting.offsets[place], waiting.candidates[place]
                self._skipped["its record is held out, and its target does not stand there"] += 1

    def _row(self, offset: int) -> Json:
        self._spool.seek(offset)
        return from_json(self._spool.readline())

    def _selected(self, *, balance: bool) -> tuple[dict[str, list[Json]], int]:
        """The pairs to keep in each split, and how many there were to choose from."""
        placed = [(self._waiting[name], split) for name, split in self._splits.items()]
        places = [(one.number, offset, split) for one, split in placed for offset in one.offsets]
        candidates = [candidate for one, _ in placed for candidate in one.candidates]
        twins = (
            balanced(candidates, [split for _, _, split in places]) if balance else dict.fromkeys(range(len(places)))
        )
        rows = {number: self._row(places[number][1]) for number in sorted(twins)}
        groups = self._groups.of_items()
        by_split = defaultdict(list)
        for number, row in rows.items():
            record_number, _, split = places[number]
            twin = twins[number]
            row |= {} if twin is None else {"twin": rows[twin]["id"]}
            row |= {"split": split, "group": f"{self._groups.content_key(groups[record_number]):014x}"}
            by_split[split].append(row)
        return by_split, len(places)

    def write(self, folder: Path, splits: Iterable[str], *, balance: bool) -> Json:
        """Write each split's pairs, and return what the manifest says of them."""
        by_split, made = self._selected(balance=balance)
        judgements = self._corrections.of_pairs(pair_schema(self._corrections.schema.name))
        (folder / PAIRS_FOLDER).mkdir()
        counts = {}
        for split in splits:
            standing = standing_items(by_split[split], self._decided, judgements)
            _write_rows(folder / PAIRS_FOLDER / f"{split}.jsonl", standing)
            counts[split] = len(standing)
            names = {row["id"] for row in standing}
            if others := [{"left_out": "decided"} | row for row in by_split[split] if row["id"] not in names]:
                _write_rows(left_out_file(folder, split), others)
        kept = sum(map(len, by_split.values()))
        described = {"format_version": ITEMS_VERSION, "name": PAIRS_FOLDER, "kind": min(self._kinds, default="minimal")}
        described |= {"counts": counts, "made": made, "kept": kept, "balanced": balance}
        described["skipped"] = dict(self._skipped.most_common())
        if made and not kept:
            logger.warning(
                "no pair was kept, because length, word frequency or the direction of the edit gives each one away; "
                "add a rewrite that goes the other way, or keep them all with --balance none"
            )
        return described | {"summary": _summary(described)}


def _write_rows(file: Path, rows: Iterable[Json]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(map(json_line, rows))


def _summary(described: Json) -> str:
    written = sum(described["counts"].values())
    line = f"  {PAIRS_FOLDER}/: {written:,} {described['kind']} pairs ({listed_counts(described['counts'])})"
    left_out = {"balancing": described["made"] - described["kept"], "decisions": described["kept"] - written}
    line += "".join(f"; {cause} left out {count:,}" for cause, count in left_out.items() if count)
    return "\n".join([line, *(f"    {count:,} skipped: {reason}" for reason, count in described["skipped"].items())])
