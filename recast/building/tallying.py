"""What a build counts, and what its manifest concludes from that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH
from recast.dataset.manifest import UNKNOWN_LANGUAGE, UNSTATED, Counts, OriginNote
from recast.sources.reader import ANNOTATED_LAYOUTS


class Tallies:
    """The counts of the records that are kept, and of the rows that are not.

    Args:
        keys: those of a record's `info` whose values the task wants counted.
        origins: what the task says of its labels' origins.
    """

    def __init__(self, keys: Sequence[str], origins: OriginNote | None) -> None:
        self._keys = keys
        self._origins = origins or OriginNote()
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._known_origins: dict[tuple[str, str], str] = {}
        self.labels_met: set[str] = set()
        self.has_label_sets = False
        self.first_noted: dict[str, str] = {}  # For each note, the first row that has it.

    def add_notes(self, notes: Mapping[str, int], examples: Mapping[str, str], where: str) -> None:
        """Count what an annotator noted of the row at `where`."""
        self.counts["notes"].update(notes)
        for note in notes:
            self.first_noted.setdefault(note, f"{where}: {examples[note]}" if examples.get(note) else where)

    def _origin_of(self, info: Json) -> str:
        """The origin of a target with this info. Few rules give many targets, so each is looked up once."""
        target = Target((0, 0), "", info=info)
        provenance = target.rule, str(target.origin)
        if provenance not in self._known_origins:
            self._known_origins[provenance] = self._origins.of(target)
        return self._known_origins[provenance]

    def add_record(self, row: Json, split: str) -> None:
        """Count a record that is kept."""
        targets = row["targets"]
        info = row["info"]
        self.counts["splits"][split] += 1
        self.counts["labels"].update([target["label"] for target in targets])
        self.counts["origins"].update([self._origin_of(target.get("info", {})) for target in targets])
        self.counts["flags"].update(info.get("flags", ()))
        self.counts["records"].update(key for key in ("flags", "reviewed") if key in info)
        self.counts["languages"][info.get("language") or "not named"] += 1
        for key in self._keys:
            if key in info:
                self.counts[f"info {key}"][str(info[key])] += 1

    def count_as_generated(self) -> None:
        """Take the labels for a generator's, whatever the task says of its annotator's."""
        origins = self.counts["origins"]
        self.counts["origins"] = Counter(reviewer=origins["reviewer"], generator=origins.total() - origins["reviewer"])

    def note_labels(self, row: Json) -> None:
        """Remember a record's labels, and whether any target has several."""
        self.labels_met.update([target["label"] for target in row["targets"]])
        if not self.has_label_sets:
            spans = {(*target["span1"], *target.get("span2", ())) for target in row["targets"]}
            self.has_label_sets = len(spans) < len(row["targets"])

    def languages(self, sources: Iterable[Json]) -> list[str]:
        """Those that the sources name. The other records are English, unless most of them are flagged as not."""
        named = [source.get("language") for source in sources]
        codes = sorted({code for code in named if code})
        if named and all(named):
            return codes
        is_foreign = 2 * self.counts["flags"]["not-english"] > self.counts["languages"]["not named"]
        return list(dict.fromkeys([*codes, UNKNOWN_LANGUAGE if is_foreign else ENGLISH]))

    def totals(self, default_origin: str) -> Counts:
        """For the manifest. Targets whose origin was not known as they passed have `default_origin`."""
        counts = self.counts
        origins = counts["origins"].copy()
        unknown = origins.pop(UNSTATED, 0)
        origins[default_origin] += unknown
        by_name: Json = {name: dict(counts[name].most_common()) for name in ("labels", "rejections", "flags", "notes")}
        by_name["origins"] = dict((+origins).most_common())
        by_name |= {key: dict(counts[f"info {key}"].most_common()) for key in self._keys}
        return Counts(
            rows=counts["splits"].total() + counts["rejections"].total(),
            records=counts["splits"].total(),
            rejected=counts["rejections"].total(),
            flagged=counts["records"]["flags"],
            reviewed=counts["records"]["reviewed"],
            splits=counts["splits"],
            **by_name,
        )


def undeclared_origins(sources: Iterable[Json], *, asked_models: bool) -> OriginNote:
    """For a task that does not say. Its code is a rule, unless it could have copied a corpus's labels or a model's."""
    could_copy = asked_models or any(source.get("layout") in ANNOTATED_LAYOUTS for source in sources)
    return OriginNote(default=UNSTATED if could_copy else "rule")
