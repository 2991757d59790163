"""A labelled sample, on its way back: from the rows of its file to its reviewer's decisions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from pydantic import ValidationError

from recast.annotation.records import END_SPANS, WAITING, Record
from recast.annotation.targets import Target
from recast.core.errors import DataError, describe
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.dataset.decisions import DETAIL_KEYS, RANDOM_QUEUE, Decision, marks_of
from recast.reviewing.deciding import new_decision
from recast.reviewing.ledger import HandedOut, read_ledger
from recast.reviewing.queues import SAMPLE_QUEUES
from recast.reviewing.session import Session
from recast.schemas.marks import Breach, with_fitting_attributes
from recast.schemas.rules import record_breaches, shape_problem


@dataclass(frozen=True)
class Returned:
    """One record as it came back, and its place in its file. `place_of` may know that of the target at fault."""

    where: str
    row: Json
    place_of: Callable[[Breach], str] | None = None


class _Invalid(DataError):
    def __init__(self, breach: Breach) -> None:
        super().__init__(breach.message)
        self.breach = breach


def _letters(text: str) -> str:
    return "".join(text.split())


def _substance(decision: Decision) -> tuple[object, ...]:
    """All that a reviewer said in a decision."""
    details = {
        (one.mark, key, repr(one.info[key])) for one in decision.details for key in DETAIL_KEYS if one.info.get(key)
    }
    return decision.outcome, decision.queue, decision.note, details, (decision.info or {}).get(END_SPANS)


class Returns:
    """Turns the records of a labelled sample into the session's reviewer's decisions."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._handed_out: dict[tuple[str, str], list[HandedOut]] = {}
        for one in read_ledger(session.dataset).records:
            self._handed_out.setdefault((one.id, _letters(one.text)), []).append(one)

    def _origin(self, row: Json) -> tuple[int, HandedOut]:
        """The row's record, and how it was handed out. A record that was not counts as read in the files' order."""
        index = self._session.index
        claimed = row["info"].get("sample")
        claimed = claimed if isinstance(claimed, dict) else {}
        outings = self._handed_out.get((row["id"], _letters(row["text"])), [])
        for outing in reversed(outings):
            if claimed.get("queue", outing.queue) == outing.queue:
                return self._session.locate(outing.key, outing.id), outing
        number = index.number_of_id.get(row["id"])
        if number is None or _letters(index.entries[number].text) != _letters(row["text"]):
            raise DataError(f"the dataset has no record {row['id']!r} with this text; keep each id and text as it was")
        # The sample may have been drawn from a copy of the dataset.
        entry = index.entries[number]
        return number, HandedOut(
            id=entry.id,
            key=entry.key,
            text=entry.text,
            queue=claimed["queue"] if claimed.get("queue") in SAMPLE_QUEUES else "all",
            within=str(claimed.get("within", "")),
            automatic=marks_of(self._session.automatic(number)),
        )

    def _completed(self, target: Json, earlier: dict[str, Json]) -> Json:
        """A target that came back bare keeps what the annotator said of its spans.

        An empty value takes that away, and is kept only where there was something to take away.
        """
        said = earlier.get(str([target.get("span1"), target.get("span2")]), {})
        stated = {
            key: value
            for key, value in target.get("info", {}).items()
            if value or key not in DETAIL_KEYS or key in said
        }
        earlier_target = Target((0, 0), str(target.get("label")), info=said)
        fitting = with_fitting_attributes(earlier_target, self._session.dataset.schema).info
        return target | {"info": fitting | stated}

    def _labelled(self, row: Json, automatic: Record) -> Record:
        """The row as a valid record."""
        schema = self._session.dataset.schema
        info = dict(automatic.info)
        if schema.span_labels and END_SPANS in row["info"]:
            info[END_SPANS] = row["info"][END_SPANS]
        earlier = {
            str([list(target.span1), target.span2 and list(target.span2)]): target.details
            for target in automatic.targets
        }
        completed = row | {"targets": [self._completed(target, earlier) for target in row["targets"]], "info": info}
        whole = completed | {"info": {name: value for name, value in info.items() if name != WAITING}}
        for breach in record_breaches(whole, schema):
            if breach.code in ERRORS:
                raise _Invalid(breach)
        return replace(Record.from_json(completed), info=info)

    def _is_known(self, decision: Decision) -> bool:
        """So that a file can be merged twice."""
        last = self._session.queues.own_decisions(decision.key)[-1:]
        return any(earlier.is_final and _substance(earlier) == _substance(decision) for earlier in last)

    def decision(self, row: Json) -> Decision | None:
        """The decision that a row stands for, or None if it is known already. Raises DataError."""
        rejected = row.get("reject", False)
        if not isinstance(rejected, bool) or not isinstance(row.get("note", ""), str):
            raise DataError("'reject' must be true or false, and 'note' a string")
        row = {"info": {}} | row | ({"targets": []} if rejected else {})
        if problem := shape_problem(row):
            raise DataError(problem)
        session = self._session
        number, outing = self._origin(row)
        automatic = session.automatic(number)
        if not rejected and row["text"].split() != automatic.tokens:
            raise DataError("its tokens are not those that the dataset has now, so its spans would fall on other words")
        earlier_ids = [decision.id for decision in session.queues.own_decisions(outing.key)]
        decision = new_decision(
            "reject" if rejected else "accept",
            automatic if rejected else self._labelled(row, automatic),
            automatic,
            session.task,
            reviewer=session.reviewer,
            task=session.dataset.schema.name,
            queue=outing.queue,
            within=outing.within if outing.queue == RANDOM_QUEUE else "",
            replaces=tuple(dict.fromkeys([*outing.revision, *earlier_ids])),
            note=row.get("note", "").strip(),
            # What the reviewer saw, if a rebuild has come between.
            **({"automatic": outing.automatic} if outing.text == automatic.text else {}),
        )
        return None if self._is_known(decision) else decision

    def decisions(self, records: Iterable[Returned]) -> list[Decision]:
        """Of all the records. The first that is faulty is named in a DataError."""
        decisions: list[Decision] = []
        places: dict[str, Returned] = {}
        for returned in records:
            where = returned.where
            try:
                decision = self.decision(returned.row)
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
        return decisions
