"""A labelled sample, on its way back: from the rows of its file to its author's decisions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import ValidationError

from recast.annotation.records import END_SPANS, SILENT, UNKNOWN, WAITING, Record
from recast.annotation.targets import Target
from recast.core.errors import DataError, describe
from recast.core.findings import ERRORS
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.decisions.decision import Author, Decision, MergedFrom
from recast.decisions.ledger import HandedOut
from recast.reviewing.blind import BLIND_SIGHT, with_negatives
from recast.reviewing.deciding import new_decision, sight_of
from recast.reviewing.queues import SAMPLE_QUEUES
from recast.reviewing.repetition import Repetition, SampleFile
from recast.reviewing.session import Session
from recast.schemas.marks import Breach, with_fitting_attributes
from recast.schemas.rules import record_breaches, shape_problem

_KEYS = ("id", "text", "targets", "info", "reject", "note")


@dataclass(frozen=True)
class Returned:
    """One record as it came back, and its place in its file. `place_of` may know that of the target at fault."""

    where: str
    row: Json
    file: SampleFile
    place_of: Callable[[Breach], str] | None = None


class _Invalid(DataError):
    def __init__(self, breach: Breach) -> None:
        super().__init__(breach.message)
        self.breach = breach


def _letters(text: str) -> str:
    return "".join(text.split())


def _checked(row: Json) -> Json:
    """The row, with its info and its targets. A key that nothing would read may hold a verdict, and so is refused."""
    for key in (key for key in row if key not in _KEYS):
        closest = get_close_matches(key.lower(), _KEYS, n=1)
        hint = f"did you mean {closest[0]!r}?" if closest else "put keys of your own under 'info'"
        raise DataError(f"the key {key!r} is not one of {', '.join(_KEYS)}; {hint}")
    rejected = row.get("reject", False)
    if not isinstance(rejected, bool) or not isinstance(row.get("note", ""), str):
        raise DataError("'reject' must be true or false, and 'note' a string")
    defaults: Json = {"info": {}, "reject": False, "note": ""}
    row = defaults | row | ({"targets": []} if rejected else {})
    if problem := shape_problem(row):
        raise DataError(problem)
    for key in (key for key in row["info"] if key.lower() in ("reject", "rejected")):
        raise DataError(f'info.{key} would not be read; to reject the record, put "reject": true beside its id')
    return row


def _claimed(row: Json) -> Json:
    """What a row says of the sample that it is from."""
    claimed = row["info"].get("sample")
    return claimed if isinstance(claimed, dict) else {}


class Returns:
    """Turns the records of a labelled sample into one author's decisions.

    Attributes:
        repetition: tells the rows that have been merged before.
    """

    def __init__(self, session: Session, author: Author, *, is_named: bool) -> None:
        self._session = session
        self._author = author
        self.repetition = Repetition(session.corrections, author, is_named=is_named)
        self._handed_out: dict[tuple[str, str], list[HandedOut]] = {}
        for one in session.dataset.ledger.samples():
            self._handed_out.setdefault((one.record_id, _letters(one.text)), []).append(one)

    def _outing(self, row: Json) -> HandedOut:
        """How the row's record was handed out. One that was not counts as read in the files' order."""
        claimed = _claimed(row)
        outings = self._handed_out.get((row["id"], _letters(row["text"])), [])
        fitting = [one for one in outings if claimed.get("queue", one.queue) == one.queue]
        named = [one for one in fitting if claimed and one.name == claimed.get("name", "")]
        if fitting:
            return (named or fitting)[-1]
        index = self._session.index
        number = index.number_of_id.get(row["id"])
        if number is None or _letters(index.entries[number].text) != _letters(row["text"]):
            raise DataError(f"the dataset has no record {row['id']!r} with this text; keep each id and text as it was")
        # The sample may have been drawn from a copy of the dataset.
        queue = claimed["queue"] if claimed.get("queue") in SAMPLE_QUEUES else "all"
        automatic = self._session.automatic(number)
        return HandedOut(**dict(sight_of(self._session.dataset, automatic, queue, str(claimed.get("within", "")))))

    def _labelled(self, row: Json, automatic: Record, *, partial: bool) -> Record:
        """The row as a valid record. A target that came back bare keeps what the annotator said of its spans."""
        schema = self._session.dataset.schema
        info = automatic.without_info(WAITING, SILENT, UNKNOWN).info
        if schema.span_labels and END_SPANS in row["info"]:
            info[END_SPANS] = row["info"][END_SPANS]
        earlier = {str([*map(list, target.spans)]): target for target in automatic.targets}
        targets = []
        for given in row["targets"]:
            same_place = earlier.get(str([given[key] for key in ("span1", "span2") if key in given]))
            bare = Target((0, 0), str(given.get("label")), info=same_place.details if same_place else {})
            targets.append(given | {"info": with_fitting_attributes(bare, schema).info | given.get("info", {})})
        completed = row | {"targets": targets, "info": info}
        checked = completed | {"info": info | {UNKNOWN: {"rest": True}}} if partial else completed
        for breach in record_breaches(checked, schema):
            if breach.code in ERRORS:
                raise _Invalid(breach)
        return Record.from_json(completed)

    def _automatic(self, outing: HandedOut) -> Record:
        """The annotator's record now; or as it went out, if a rebuild has left it out since."""
        dataset = self._session.dataset
        if not outing.is_about(dataset.schema.name, dataset.about.layer):
            advice = outing.advice_on_merging(dataset.about.layer)
            raise DataError(f"it was handed out for {outing.layer_name}; {advice}")
        number = self._session.index.find(outing.key, outing.record_id)
        return outing.seen if number is None else self._session.automatic(number)

    def decision(self, returned: Returned) -> Decision | None:
        """The decision that a row stands for, or None if it is known already. Raises DataError."""
        row = _checked(returned.row)
        outing = self._outing(row)
        said = [row[key] for key in ("targets", "reject", "note")], row["info"].get(END_SPANS)
        line = identity_of(said, outing.queue, _claimed(row).get("name"))[:16]
        merged = MergedFrom(path=returned.file.path, content=returned.file.content, line=line)
        if self.repetition.has_line(outing.key, merged):
            return None
        automatic = self._automatic(outing)
        if not row["reject"] and row["text"].split() != automatic.tokens:
            raise DataError("its tokens are not those that the dataset has now, so its spans would fall on other words")
        # What the author saw is what went out, even if a rebuild has come between.
        now = sight_of(self._session.dataset, automatic, outing.queue, outing.within)
        sight = outing.in_layer(now.layer) if outing.text == automatic.text else now
        if outing.blind or _claimed(row).get("blind") is True:
            sight = sight.model_copy(update=BLIND_SIGHT)
        shown = outing.revision if self._author.kind == "person" else ()
        result = automatic if row["reject"] else self._labelled(row, automatic, partial=sight.partial)
        decision = new_decision(
            self._author,
            "reject" if row["reject"] else "accept",
            sight,
            with_negatives(result, automatic, self._session.corrections) if sight.blind else result,
            automatic,
            self._session.task,
            replaces=tuple(dict.fromkeys([*shown, *self.repetition.own_standing(outing.key, merged)])),
            note=row["note"].strip(),
            merged=merged,
        )
        return None if self.repetition.has_decision(decision, merged, is_traceable=bool(outing.name)) else decision

    def decisions(self, records: Iterable[Returned]) -> list[Decision]:
        """Of all the records. The first that is faulty is named in a DataError."""
        decisions: list[Decision] = []
        places: dict[str, Returned] = {}
        for returned in records:
            where = returned.where
            try:
                decision = self.decision(returned)
            except DataError as error:
                if isinstance(error, _Invalid) and returned.place_of:
                    where = returned.place_of(error.breach)
                raise DataError(f"{where}: {error}; nothing was merged") from error
            except ValidationError as error:
                raise DataError(f"{where}: {describe(error)}; nothing was merged") from error
            name = returned.row["id"]
            first = places.setdefault(name, returned)
            if first.where != where:
                raise DataError(f"{where}: record {name!r} is also at {first.where}; nothing was merged")
            decisions += [decision] if decision else []
        return self.repetition.new_among(decisions)
